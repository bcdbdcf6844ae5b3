import { posix } from "node:path";
import { fromFolder, inFolder, isUnder } from "../../common/folders.ts";
import { globMatcher } from "../../common/globs.ts";
import { groupBy } from "../../common/grouping.ts";
import { shellWord } from "../../common/shell-word.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf } from "../patterns.ts";
import { readIni, readToml, textAt } from "../project-files/config-files.ts";
import { placedCommands } from "../project-files/shell-commands.ts";
import type { CheckCommand, LinterUse } from "./linter.ts";
import { matchesPython, preCommitHooks } from "./pre-commit.ts";
import { type ProjectLine, projectLines } from "./project-lines.ts";
import { linterIn, readUse } from "./read-use.ts";

export interface ProjectLinters {
  uses: LinterUse[];
  /** The project's own scripts that check code, where they start no tool that we know. */
  commands: CheckCommand[];
}

const CHECK_NAME =
  /lint|style|(^|[^a-z])vet\b|typ(e|es|ing)[-_:]?check|check[-_:]?(types|format|fmt)|(format|fmt)[-_:]?check/i;
const CHANGES_FILES = /fix|write|install|staged|commit|watch/i;
const INTERPRETER = /^(node|tsx|python[\d.]*|(ba)?sh)$/;
/** A line with one of these installs something, or hands over to an entry that is read by itself. */
const DELEGATES = anyNameOf({
  node: /npm|npx|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna|lint-staged/,
  other: /make|tox|nox|pre-commit|pip3?|uv|poetry|curl|wget|docker|export|echo|true|exit/,
});
const MOST_PROJECTS = 3;

const isCheckName = (name: string) => CHECK_NAME.test(name) && !CHANGES_FILES.test(name);

/** What the repository runs on its code, by its own files and those of the projects in `folders`. */
export async function findLinters(top: Tree, folders: string[]): Promise<ProjectLinters> {
  const lines: ProjectLine[] = [];
  for (const root of new Set([...folders, ""])) {
    for (const line of await projectLines(top.within(root)))
      lines.push({ ...line, source: inFolder(root, line.source), folder: inFolder(root, line.folder) });
  }
  const hooks = await preCommitHooks(top, (id, words) => {
    const script = ownScriptIn(words, "", top);
    return script !== undefined && (isCheckName(id) || isCheckName(script));
  });

  const usesByLine = new Map(lines.map((line) => [line, usesIn(line, top)]));
  const found = [...hooks.uses, ...[...usesByLine.values()].flat()];
  const knownSources = new Set(found.map(({ source }) => source));
  const commands = lines.flatMap((line) => ownChecksIn(line, top, knownSources));
  const uses = distinctUses([...found, ...(await impliedUses(found, top))]);
  return {
    uses: await Promise.all(uses.map((use) => withoutExcluded(use, top))),
    commands: distinctCommands([...hooks.commands, ...commands]),
  };
}

/** The commands of a line, with those inside `$(...)` and backticks. */
function commandsIn({ line, folder }: ProjectLine) {
  const substitution = /\$\((?:shell )?([^()]*)\)|`([^`]*)`/g;
  const inner = [...line.matchAll(substitution)].map(([, dollar, ticks]) => dollar ?? ticks ?? "");
  const outer = line.replace(substitution, "").replace(/\$\{\{.*?\}\}/g, "");
  const enforced = [outer, ...inner].join("\n").replace(/^.*\|\|\s*true\b.*$/gm, "");
  return placedCommands(enforced, {}).map((command) => ({ ...command, folder: inFolder(folder, command.folder) }));
}

function usesIn(line: ProjectLine, top: Tree): LinterUse[] {
  return commandsIn(line).flatMap(({ words, folder }) => {
    const command = linterIn(words);
    return (command && readUse(command, { source: line.source, folder }, top)) ?? [];
  });
}

/** The path of the repository's own file that a command runs. */
export function ownScriptIn([program = "", ...args]: string[], folder: string, top: Tree): string | undefined {
  const word = INTERPRETER.test(program) ? args.find((arg) => !arg.startsWith("-")) : program;
  const path = inFolder(folder, word ?? "");
  return top.has(path) ? path : undefined;
}

/** `knownSources` are the files in which a known tool was found. A script among them needs no run of its own. */
function ownChecksIn(line: ProjectLine, top: Tree, knownSources: Set<string>): CheckCommand[] {
  // Only make could fill in its functions and its other variables.
  if (/makefile$/i.test(line.source) && /\$[({](shell|[A-Z_]+[)}])/.test(line.line)) return [];
  const commands = commandsIn(line).map((command) => ({
    ...command,
    script: ownScriptIn(command.words, command.folder, top),
  }));
  const checkOf = (name: string, text: string, folder: string): CheckCommand => ({
    name,
    line: text,
    folder,
    covers: (path) => isUnder(path, folder),
  });
  const isCheck = isCheckName(line.entry);
  const isOpaque = commands.every(
    ({ words, script }) =>
      !linterIn(words) && !DELEGATES.test(posix.basename(words[0] ?? "")) && !knownSources.has(script ?? ""),
  );
  if (isCheck && isOpaque && commands.length > 0) return [checkOf(line.entry, line.line, line.folder)];

  return commands.flatMap(({ words, folder, script }) => {
    if (!script || knownSources.has(script) || words.some((word) => CHANGES_FILES.test(word))) return [];
    if (!isCheck && !isCheckName(posix.basename(script))) return [];
    return checkOf(isCheck ? line.entry : posix.basename(script), words.map(shellWord).join(" "), folder);
  });
}

/** golangci-lint is seldom installed. It includes `go vet`, and `gofmt` where its settings say so. */
async function impliedUses(found: LinterUse[], top: Tree): Promise<LinterUse[]> {
  const use = found.find(({ linter }) => linter.name === "golangci-lint");
  if (!use) return [];
  const config = await top.text(top.paths.find((path) => /^\.golangci\.\w+$/.test(path)) ?? "");
  const isVetOff = /disable-all: true|default: none/.test(config) !== /^\s*- govet\b/m.test(config);
  const hasVet = !isVetOff || /\benable:[^:]*- govet\b/.test(config);
  const hasFormatter = /\benable:[^:]*- (gofmt|gofumpt|goimports)\b/.test(config);
  const programs = [...(hasVet ? [["go", "vet"]] : []), ...(hasFormatter ? [["gofmt"]] : [])];
  return programs.flatMap((words) => {
    const command = linterIn(words);
    return (command && readUse(command, use, top)) ?? [];
  });
}

/**
 * A tool that takes files runs once in a folder, with the first options found, on all that any use with those options
 * covers. A compiler runs once for each of the first few projects.
 */
function distinctUses(uses: LinterUse[]): LinterUse[] {
  return [...groupBy(uses, ({ linter, folder }) => `${linter.name} ${folder}`).values()].flatMap((all) => {
    const variants = [...groupBy(all, ({ args }) => args.filter((word) => word !== "--noEmit").join(" ")).values()];
    const most = all[0]?.linter.name === "tsc" ? MOST_PROJECTS : 1;
    return variants.slice(0, most).map((alike) => ({
      ...(alike[0] as LinterUse),
      covers: (path: string) => alike.some((use) => use.covers(path)),
    }));
  });
}

function distinctCommands(commands: CheckCommand[]): CheckCommand[] {
  const byLine = groupBy(commands, ({ line, folder }) => `${folder} ${line.replace(/^\( (.*) \)$/, "$1")}`);
  return [...byLine.values()].flatMap((alike) => alike.slice(0, 1));
}

/** These tools apply the exclusions in their settings only to the files that they find by themselves. */
async function withoutExcluded(use: LinterUse, top: Tree): Promise<LinterUse> {
  const tree = top.within(use.folder);
  let isExcluded = (_path: string) => false;
  if (use.linter.name === "black" && !use.isHook) {
    const pyproject = readToml(await tree.text("pyproject.toml"));
    const patterns = ["exclude", "extend-exclude"].flatMap((key) => textAt(pyproject, "tool", "black", key) ?? []);
    isExcluded = (path) => patterns.some((pattern) => matchesPython(pattern, `/${path}`, pattern.includes("\n")));
  } else if (use.linter.name === "flake8" && !use.isHook) {
    const texts = await Promise.all([".flake8", "setup.cfg", "tox.ini"].map((file) => tree.text(file)));
    const lists = texts.map((text) => readIni(text).flake8).flatMap((ini) => [ini?.exclude, ini?.["extend-exclude"]]);
    const names = lists.flatMap((list) => list?.split(/[\s,]+/) ?? []).filter(Boolean);
    isExcluded = globMatcher(names.map((name) => (name.includes("/") ? name : `**/${name}`)));
  }
  return { ...use, covers: (path) => use.covers(path) && !isExcluded(fromFolder(use.folder, path)) };
}
