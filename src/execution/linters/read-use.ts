import { posix } from "node:path";
import { fromFolder, inFolder, isUnder } from "../../common/folders.ts";
import { globMatcher } from "../../common/globs.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf } from "../patterns.ts";
import { LINTERS } from "./catalogue.ts";
import type { Linter, LinterUse } from "./linter.ts";

/** Programs that only start another one. The tool's name follows them and their options. */
const WRAPPER = anyNameOf({
  node: /npx|pnpx|bunx|npm|pnpm|yarn|cross-env|node/,
  python: /python[\d.]*|uvx?|poetry|pipenv|pipx|pdm|hatch|rye/,
  shell: /env|xargs|find|go/,
});
const INSTALLS = /^(install|add|i|get|ci|sync|remove|update|upgrade|pip)$/;

/** Options whose value follows as a word of its own, and may look like a path. */
const TAKES_PATH = anyNameOf({
  config: /-[cp]|--(config(-file|-path)?|rcfile|project|settings-(path|file)|rulesdir|plugin|manifest-path)/,
  files: /--((extend-|force-)?(exclude|skip)|ignore(-path|-pattern)?|ext|src|application-directories)/,
});
/** Options that choose how a tool reports, or which lines it looks at. They are left out with their value. */
const REPORTING = anyNameOf({
  format: /-[fo]|--((output-|out-)?format|reporter|output-file|msg-template)/,
  other: /--(cache-(dir|location)|new-from-rev)/,
});
/** With one of these, a command enforces nothing or makes no check. */
const NO_CHECK = /^(--(version|help|watch|exit-zero|init|verifytypes|print-config|showConfig|clean)|version|clean)$/;

function programName(word: string): string {
  return posix.basename(word.replace(/(?<=.)(@|==)[^/]*$/, "")).replace(/\.[cm]?js$/, "");
}

/** The tool that a command starts, and its arguments. */
export function linterIn(words: string[]): { linter: Linter; args: string[] } | undefined {
  const names = words.map(programName);
  if (names[0] === "uses") {
    const byArguments = names[1] === "ruff-action" && names[2] ? linterIn(["ruff", ...words.slice(2)]) : undefined;
    const linter = LINTERS.find(({ hooks }) => hooks?.includes(names[1] ?? ""));
    return byArguments ?? (linter && { linter, args: words.slice(2) });
  }
  const lastStart = WRAPPER.test(names[0] ?? "") ? names.length - 1 : 0;
  for (let start = 0; start <= lastStart && !INSTALLS.test(names[start] ?? ""); start++) {
    if (/^--(with|from|group|extra|package)$/.test(words[start - 1] ?? "")) continue;
    for (const linter of LINTERS) {
      const spellings = [linter.program, ...(linter.aliases ?? [])];
      const spelling = spellings.find((program) => program.every((word, at) => names[start + at] === word));
      if (spelling) return { linter, args: words.slice(start + spelling.length) };
    }
  }
  return undefined;
}

/** Splits a command's arguments into the options to keep and the files that it covers. `top` is the whole repository. */
export function readUse(
  { linter, args: written }: { linter: Linter; args: string[] },
  { source, folder }: Pick<LinterUse, "source" | "folder">,
  top: Tree,
): LinterUse | undefined {
  const isWatching = linter.name === "tsc" && written.includes("-w");
  if (isWatching || written.some((word) => NO_CHECK.test(word))) return undefined;
  const isPath = (word: string) =>
    /[*{]|\.\.\.$/.test(word) || top.paths.some((path) => isUnder(path, inFolder(folder, word)));

  const args: string[] = [];
  const operands: string[] = [];
  const words = written.filter((word) => !/^(|\$|\{\}|\+|\{\w*files\})$/.test(word));
  for (const [index, word] of words.entries()) {
    const previous = words[index - 1] ?? "";
    const isReporting = REPORTING.test(word.split("=")[0] ?? "") || REPORTING.test(previous);
    const isLoneSeparator = word === "--" && linter.takes !== "project";
    if (isReporting || isLoneSeparator || linter.dropped?.test(word)) continue;
    const isValue = TAKES_PATH.test(previous) && !linter.dropped?.test(previous);
    if (linter.takes !== "project" && !word.startsWith("-") && !isValue && isPath(word)) operands.push(word);
    else args.push(word);
  }

  const globs = operands.map((word) => inFolder("", word.replace(/\/?\.\.\.$/, "")) || "**");
  const isIncluded = globMatcher(globs.filter((glob) => !glob.startsWith("!")));
  const isExcluded = globMatcher(globs.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])));
  const isGiven = (path: string) => globs.length === 0 || (isIncluded(path) && !isExcluded(path));
  const covers = (path: string) =>
    linter.files.test(path) && isUnder(path, folder) && isGiven(fromFolder(folder, path));
  return { linter, source, folder, args, covers, isHook: false, requirements: [] };
}
