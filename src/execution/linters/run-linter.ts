import { stripVTControlCharacters } from "node:util";
import { folderOf, fromFolder, inFolder } from "../../common/folders.ts";
import { errorLine } from "../../common/lines.ts";
import { shellWord } from "../../common/shell-word.ts";
import { shortened } from "../../common/words.ts";
import type { Finding } from "../../domain/assessment.ts";
import { editsIn } from "../../repository/diffs/hunks.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import type { Exit } from "../sandboxes/sandbox.ts";
import { describeExit } from "../sandboxes/supervise.ts";
import { runIn } from "../workspace/shell.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { CheckCommand, LinterUse } from "./linter.ts";

export interface LintRun {
  /**
   * `read`: the findings are all that it found. `failed`: it failed, and the findings are only evidence.
   * `missing`: there is no such program. `stopped`: it reached a limit, or the workspace did not build.
   */
  status: "read" | "failed" | "missing" | "stopped";
  findings: Finding[];
  /** Why it was not read. */
  message: string;
}

const CLEAN: LintRun = { status: "read", findings: [], message: "" };
const VARIABLES = { CI: "true", NO_COLOR: "1", FORCE_COLOR: "0" };

/** Runs a formatter, prints what it rewrote, and undoes that. Its own output goes to standard error. */
const SHOW_REWRITES = `git add --update
"$@" >&2; status=$?
git -c core.quotePath=false diff --text --no-ext-diff --no-color -U0 || exit 125
git checkout --quiet -- :/
exit $status`;

export function argvOf({ linter, args, folder, isHook }: LinterUse, files: string[]): string[] {
  const local = (path: string) => `./${fromFolder(folder, path)}`;
  const start = [...linter.program, ...args, ...(linter.args ?? [])];
  if (linter.takes === "folders") return [...start, ...new Set(files.map((path) => local(folderOf(path))))];
  return linter.takes === "files" || isHook ? [...start, ...files.map(local)] : start;
}

/** `files` are paths from the root. */
export async function runLinter(
  workspace: Workspace,
  use: LinterUse,
  files: string[],
  seconds: number,
): Promise<LintRun> {
  const { linter, folder } = use;
  if (workspace.buildFailure) return { status: "stopped", findings: [], message: workspace.buildFailure };
  const isFormatter = linter.role === "formatter";
  const place = workspace.placeOf(folder, linter.ecosystem);
  const exit = await runIn(workspace, {
    ...place,
    argv: ["/bin/sh", "-c", isFormatter ? SHOW_REWRITES : 'exec "$@"', "sh", ...argvOf(use, files)],
    variables: { ...place.variables, ...VARIABLES, ...linter.variables },
    seconds,
  });
  const stdout = exit.stdout.toString();
  if (isFormatter) {
    const findings = rewritesIn(stdout, files);
    // Some formatters fail whenever they rewrite a file.
    return findings.length > 0 || exit.code === 0 ? { ...CLEAN, findings } : unread(exit, []);
  }
  if (exit.code === 0) return CLEAN;
  const findings = placed(linter.read?.(stdout) ?? findingsIn(exit.output, stdout), workspace, folder);
  if (findings.length === 0 || exit.stopped || linter.breakdowns?.includes(exit.code ?? 0))
    return unread(exit, findings);
  return { ...CLEAN, findings: findings.filter(({ text }) => !linter.ignored?.test(text)) };
}

export async function runCheckCommand(
  workspace: Workspace,
  { line, folder }: CheckCommand,
  files: string[],
  seconds: number,
): Promise<LintRun> {
  if (workspace.buildFailure) return { status: "stopped", findings: [], message: workspace.buildFailure };
  const place = workspace.placeOf(folder, undefined);
  const words = files.map((path) => shellWord(`./${fromFolder(folder, path)}`)).join(" ");
  const exit = await workspace.exec({
    ...place,
    argv: ["/bin/sh", "-c", line.replaceAll("{files}", () => words)],
    variables: { ...place.variables, ...VARIABLES },
    seconds,
  });
  return exit.code === 0 ? CLEAN : unread(exit, placed(findingsIn(exit.output, ""), workspace, folder));
}

function unread(exit: Exit, findings: Finding[]): LintRun {
  const printed = shortened(errorLine(stripVTControlCharacters(exit.output)), 200);
  const message = `It ${describeExit(exit)}${printed ? `: ${printed}` : "."}`;
  if (exit.stopped || exit.killedBy) return { status: "stopped", findings: [], message };
  return { status: exit.code === 127 ? "missing" : "failed", findings, message };
}

/** `a.py:3:1: text`, `a.ts(3,1): text` or `a.py:3:1 - text`. */
const LOCATED = /^\s*(?:vet: )?([^\s:(][^:(\n]*)[:(](\d+)(?:[:,]\d+)*\)?:?\s*(?:- )?(.*)$/;

/** The middle of a long `output` is cut, so what went to standard output is read from there. */
function findingsIn(output: string, stdout: string): Finding[] {
  const read = (text: string) =>
    stripVTControlCharacters(text)
      .split(/\r?\n/)
      .flatMap((line): Finding[] => {
        const [, path, number, message = ""] = LOCATED.exec(line) ?? [];
        return path ? [{ path, startLine: Number(number), endLine: Number(number), text: message }] : [];
      });
  const findings = read(stdout);
  return findings.length > 0 ? findings : read(output);
}

/** Keeps the findings that are in the repository's files, with paths from its root. */
function placed(findings: Finding[], { box, tree }: Workspace, folder: string): Finding[] {
  const root = `${box.inside("repo")}/`;
  return findings.flatMap((finding) => {
    const written = finding.path ?? "";
    const path = written.includes(root)
      ? written.slice(written.indexOf(root) + root.length)
      : inFolder(folder, written);
    return tree.has(path) ? { ...finding, path, text: shortened(finding.text.replaceAll(root, ""), 300) } : [];
  });
}

function rewritesIn(diff: string, files: string[]): Finding[] {
  const rewritten = parseDiff(diff).filter(({ path }) => files.includes(path));
  return rewritten.flatMap(({ path, hunks }) =>
    editsIn(hunks).map(({ oldLine, removed, added }) => ({
      path,
      startLine: oldLine,
      endLine: oldLine + Math.max(0, removed.length - 1),
      text: added.join("").trim()
        ? `It would write: ${shortened(added.join(" "), 160)}`
        : "It would change the layout.",
    })),
  );
}
