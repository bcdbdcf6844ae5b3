import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { anyOf } from "../../../common/patterns.ts";
import type { Failure } from "./failure.ts";

const LONGEST_LINE = 400;

/** Compilers' errors, each with the file in its first group. */
const COMPILER_ERRORS = {
  go: /([\w./-]+\.go):\d+:\d+: /,
  rust: /^error(?:\[E\d+\])?: .*\n\s*--> (\S+\.rs):\d+/m,
  maven: /\[ERROR\] (\S+\.(?:java|kt)):\[\d+,\d+\] /,
  typescript: /([\w./-]+\.[cm]?tsx?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS/,
  javacClangEsbuild: /([\w./-]+\.\w+):\d+(?::\d+)?: (?:fatal )?(?:error|ERROR): /,
  ruby: /([\w./-]+\.rb):\d+: syntax error/,
  php: /Parse error: .* in (\S+\.php) on line/,
};

/** Python names no function for a syntax error, and `<module>` for code that fails as it is imported. */
const PYTHON_ERRORS = {
  syntax: /File "([^"\n]+)", line \d+\n(?:.*\n){0,3}?(?:E\s+)?(?:Syntax|Indentation|Tab)Error: /,
  onImport: /File "([^"\n]+)", line \d+, in <module>\n(?: {4}.*\n){0,2}[\w.]+Error\b/,
  onCollection: /^(\S+\.py):\d+: in <module>\n(?: {4}.*\n){0,3}E\s+[\w.]+Error\b/m,
};

const LOAD_ERROR = anyOf(
  [
    /\b(Syntax|Indentation|Import|ModuleNotFound|Name|Reference|Load)Error\b/,
    /Cannot find (module|package)|Failed to (load|resolve)|Transform failed/,
    /\b(build|compilation) (step )?(failed|failure|error)|could not compile/,
  ],
  "i",
);

/**
 * The error that keeps the attempt's code from compiling or loading, if there is one. A hidden test that does not
 * compile only shows that the work is unfinished.
 */
export function buildErrorIn({ key, grade, log, submitted, isTest }: Failure): string | undefined {
  const { fixed = 0, kept = 0, passToPass = key.passToPass.length } = grade.counts;
  if (fixed > 0) return undefined;
  const reasons = grade.checks.flatMap(({ result, reason }) => (result === "missed" ? reason : []));
  const lines = stripVTControlCharacters([log, ...reasons].join("\n")).split(/\r?\n/);
  const shortLines = lines.map((line) => line.slice(0, LONGEST_LINE));
  const text = `${shortLines.join("\n")}\n`;

  const isEdited = (file: string) => submitted.some(({ path }) => file === path || file.endsWith(`/${path}`));
  const inOwnPython = firstError(text, PYTHON_ERRORS, isEdited);
  if (inOwnPython) return inOwnPython;

  // Tests of a compiler or a linter print such errors too, but then other tests pass.
  if (kept > 0 && kept === passToPass) return firstError(text, COMPILER_ERRORS, isEdited);
  const inSource = firstError(text, COMPILER_ERRORS, (file) => !isTest(posix.normalize(file)));
  if (inSource) return inSource;

  const loadError = shortLines.find((line) => LOAD_ERROR.test(line))?.trim();
  if (kept === 0 && passToPass > 0) return loadError;
  return syntaxErrorNear(shortLines, submitted);
}

function firstError(text: string, patterns: Record<string, RegExp>, isWanted: (file: string) => boolean) {
  for (const { source } of Object.values(patterns)) {
    for (const { 0: start, 1: file = "", index } of text.matchAll(new RegExp(source, "gm"))) {
      if (isWanted(file)) return text.slice(index, text.indexOf("\n", index + start.length)).replace(/\s+/g, " ");
    }
  }
  return undefined;
}

/** Node names the file on the line of a syntax error, or a few lines above it. */
function syntaxErrorNear(lines: string[], submitted: Failure["submitted"]): string | undefined {
  const namesEdit = (line: string) => submitted.some(({ path }) => line.includes(`${path}:`));
  const isOwn = (line: string, index: number) =>
    /\bSyntaxError: /.test(line) && lines.slice(Math.max(0, index - 5), index + 1).some(namesEdit);
  return lines.find(isOwn)?.trim();
}
