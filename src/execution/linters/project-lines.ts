/** Reads the shell lines that a project's scripts, task runners, git hooks and CI files hold. Nothing is run. */
import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import { isFields } from "../../common/json.ts";
import { shellWord } from "../../common/shell-word.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf } from "../patterns.ts";
import { readIni, readJson, readToml, tableAt, textAt, textsAt } from "../project-files/config-files.ts";
import { linesOfMake } from "../project-files/makefile.ts";

export interface ProjectLine {
  source: string;
  /** The name of its script, target or environment, if it has one. */
  entry: string;
  line: string;
  folder: string;
}

type Line = Pick<ProjectLine, "line"> & Partial<ProjectLine>;

const YAML_FILE = anyNameOf({
  github: /\.github\/workflows\/[^/]+\.ya?ml/,
  otherCi: /(\.gitlab-ci|\.travis|\.circleci\/config|azure-pipelines|bitbucket-pipelines)\.ya?ml/,
  tasks: /(\.?lefthook|Taskfile)\.ya?ml/,
});
const SCRIPT_FILE = anyNameOf({
  hooks: /\.(husky|githooks)\/pre-(commit|push)/,
  scripts: /((scripts?|bin|hack|tools|\.?ci)\/)?[\w-]*(lint|format|fmt|check|style|vet)[\w-]*(\.(ba)?sh)?/,
  just: /\.?[jJ]ustfile/,
});

const READERS: [RegExp, (text: string) => Line[]][] = [
  [/^package\.json$/, packageLines],
  [/^(GNUmakefile|[mM]akefile)$/, makeLines],
  [/^(tox\.ini|setup\.cfg)$/, toxIniLines],
  [/^(pyproject|tox)\.toml$/, tomlLines],
  [/^noxfile\.py$/, noxLines],
  [/^\.lintstagedrc(\.json|\.ya?ml)?$/, (text) => stagedLines(readYaml(text))],
  [YAML_FILE, (text) => yamlLines(readYaml(text), "")],
  [SCRIPT_FILE, (text) => joinedLines(text).map((line) => ({ line: line.replace(/^\s*[@-]/, "") }))],
];

/** `tree` is the folder of one project. The folders of the result are relative to it. */
export async function projectLines(tree: Tree): Promise<ProjectLine[]> {
  const files = READERS.flatMap(([name, read]) =>
    tree.paths.filter((path) => name.test(path)).map((source) => ({ source, read })),
  );
  const texts = await tree.texts(files.map(({ source }) => source));
  return files.flatMap(({ source, read }, index) =>
    read(texts[index] ?? "").map((line) => ({ source, entry: "", folder: "", ...line })),
  );
}

export function readYaml(text: string): unknown {
  try {
    return parseYaml(text, { logLevel: "silent", merge: true });
  } catch {
    return undefined;
  }
}

function joinedLines(text: string): string[] {
  return text.replace(/\\\r?\n/g, " ").split(/\r?\n/);
}

function packageLines(text: string): Line[] {
  const manifest = readJson(text);
  const named = (table: object) => Object.entries(table).map(([entry, line]) => ({ entry, line: String(line) }));
  const hooks = [tableAt(manifest, "husky", "hooks"), tableAt(manifest, "simple-git-hooks")];
  return [...named(tableAt(manifest, "scripts")), ...hooks.flatMap(named), ...stagedLines(manifest["lint-staged"])];
}

/** lint-staged gives each command the files that match a glob. One without a slash matches in any folder. */
function stagedLines(config: unknown): Line[] {
  return Object.entries(tableAt(config)).flatMap(([glob, commands]) => {
    const files = shellWord(glob.includes("/") ? glob : `**/${glob}`);
    return textsAt(commands).map((command) => ({ line: `${command} ${files}` }));
  });
}

function makeLines(text: string): Line[] {
  const targets = new Set(text.match(/^\w[\w./-]*(?=\s*:(?!=))/gm));
  return [...targets].flatMap((entry) => linesOfMake(text, [entry]).map((line) => ({ entry, line })));
}

/** Replaces the placeholders of tox and Hatch by their defaults. */
function withDefaults(line: string): string {
  return line
    .replace(/\{(toxinidir|tox_root|root)\}(\/|\{\/\})?/g, "./")
    .replace(/\{env_?python\}/g, "python")
    .replace(/\{(?:posargs|args|env:\w+)(?::([^{}]*))?\}/g, "$1");
}

function toxIniLines(text: string): Line[] {
  return Object.entries(readIni(text)).flatMap(([section, { commands = "" }]) =>
    joinedLines(commands).map((line) => ({
      entry: section.replace(/^testenv:?/, ""),
      line: withDefaults(line.replace(/^[\w{}!,.-]+:\s+/, "")),
    })),
  );
}

function tomlLines(text: string): Line[] {
  const data = readToml(text);
  const tool = (...path: string[]) => tableAt(data, "tool", ...path);
  const environments = Object.entries({ ...tool("tox", "env"), ...tableAt(data, "env") });
  const toxLines = environments.flatMap(([entry, environment]) =>
    [tableAt(environment).commands ?? []].flat().map((words) => ({
      entry,
      line: textsAt(words).map(withDefaults).filter(Boolean).map(shellWord).join(" "),
    })),
  );
  const hatch = Object.keys(tool("hatch", "envs")).map((name) => tool("hatch", "envs", name, "scripts"));
  const tables = [...hatch, tool("pdm", "scripts"), tool("poe", "tasks"), tool("taskipy", "tasks")];
  const stepsOf = (step: unknown): string[] => {
    if (Array.isArray(step)) return step.flatMap(stepsOf);
    if (!isFields(step)) return textsAt(step);
    if (Array.isArray(step.cmd)) return [textsAt(step.cmd).map(shellWord).join(" ")];
    return stepsOf(step.cmd ?? step.shell ?? step.composite ?? step.sequence);
  };
  const taskLines = tables
    .flatMap((table) => Object.entries(table))
    .flatMap(([entry, script]) => stepsOf(script).map((line) => ({ entry, line: withDefaults(line) })));
  return [...toxLines, ...toxIniLines(textAt(tool("tox"), "legacy_tox_ini") ?? ""), ...taskLines];
}

/** The literal words of each `session.run(...)`. */
function noxLines(text: string): Line[] {
  return [...text.matchAll(/\.run\(([^()]*)\)/g)].map(([, args = ""]) => {
    const words = [...args.replace(/\w+\s*=\s*[{"'].*/s, "").matchAll(/(["'])(.*?)\1/g)];
    return { line: words.map(([, , word = ""]) => shellWord(word)).join(" ") };
  });
}

const COMMAND_KEYS = new Set(["run", "script", "command", "cmd", "cmds", "bash"]);

/** A step that may fail enforces nothing, and is left out. An action becomes the line `uses NAME ARGUMENTS`. */
function yamlLines(node: unknown, outerFolder: string): Line[] {
  if (Array.isArray(node)) return node.flatMap((item) => yamlLines(item, outerFolder));
  if (!isFields(node) || node["continue-on-error"] === true || node.allow_failure === true) return [];
  const folder =
    textAt(node, "working-directory") ?? textAt(node, "defaults", "run", "working-directory") ?? outerFolder;
  const action = textAt(node, "uses")?.replace(/@.*/, "");
  if (action) {
    const args = textAt(node, "with", "args") ?? textAt(node, "with", "options") ?? "";
    return [{ line: `uses ${posix.basename(action)} ${args} ${textAt(node, "with", "src") ?? ""}`, folder }];
  }
  return Object.entries(node).flatMap(([key, value]) => [
    ...(COMMAND_KEYS.has(key) ? textsAt(value).map((line) => ({ line, folder })) : []),
    ...yamlLines(value, folder),
  ]);
}
