import { basename, posix } from "node:path";
import { inFolder } from "../../common/folders.ts";
import { isFields } from "../../common/json.ts";
import { shellWord } from "../../common/shell-word.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf, anyOf } from "../patterns.ts";
import {
  type ConfigTable,
  listAt,
  readIni,
  readToml,
  tableAt,
  textAt,
  textsAt,
  valueAt,
} from "../project-files/config-files.ts";
import { ScriptFiles } from "../project-files/script-files.ts";
import { assign, type PlacedCommand, placedCommands } from "../project-files/shell-commands.ts";

/** One run of pytest that a project's task runner makes. */
export interface PytestCommand {
  variables: Record<string, string>;
  /** The interpreter's flags, such as `-O`. */
  pythonFlags: string[];
  options: string[];
  paths: string[];
}

/** The runs of pytest in tox's default environment, or else in the `test` script of Hatch, PDM, Poe or the Makefile. */
export async function pytestCommands(tree: Tree, selectsByDefault: boolean): Promise<PytestCommand[]> {
  const pyproject = readToml(await tree.text("pyproject.toml"));
  const tasks = scriptTables(pyproject).map((table) => linesOfScript(table, table.test ? "test" : "run", []));
  const scripts = [
    await toxScript(tree, pyproject),
    ...[...tasks, ["make test"]].map((lines) => ({ lines, variables: {} })),
  ];
  for (const { lines, variables } of scripts) {
    const files = await ScriptFiles.namedIn(tree, lines);
    const commands = lines
      .flatMap((line) => expandFiles(line, { variables, folder: "" }, files))
      .flatMap((command) => asPytest(command, tree, selectsByDefault) ?? []);
    if (commands.length > 1) return commands;
  }
  return [];
}

/** The commands of a shell text, with those of each script file that it starts in that file's place. */
function expandFiles(
  text: string,
  outer: Omit<PlacedCommand, "words">,
  files: ScriptFiles,
  callers: string[] = [],
): PlacedCommand[] {
  if (callers.includes(text)) return [];
  return placedCommands(text, outer.variables).flatMap((inner) => {
    const command = { ...inner, folder: inFolder(outer.folder, inner.folder) };
    const script = files.textRunBy(command);
    return script === undefined ? command : expandFiles(script, command, files, [...callers, text]);
  });
}

async function toxScript(tree: Tree, pyproject: ConfigTable) {
  const ini = {
    ...readIni(await tree.text("setup.cfg")),
    ...readIni(textAt(pyproject, "tool", "tox", "legacy_tox_ini") ?? ""),
    ...readIni(await tree.text("tox.ini")),
  };
  const toml = {
    ...tableAt(pyproject, "tool", "tox", "env_run_base"),
    ...tableAt(readToml(await tree.text("tox.toml")), "env_run_base"),
  };
  const iniLines = (key: string) =>
    (ini.testenv?.[key] ?? "")
      .replace(/\{\[([^\]]+)\](\w+)\}/g, (_all, section: string, name: string) => ini[section]?.[name] ?? "")
      .replace(/\\\n/g, " ")
      .split("\n")
      // A line that starts with factors is for some environments only.
      .filter((line) => !/^[\w{}!,.-]+:\s/.test(line));
  const tomlWords = (word: unknown) => (isFields(word) ? textsAt(word, "default") : textsAt(word));
  const tomlLines = listAt(toml, "commands").map((words) =>
    listAt(words).flatMap(tomlWords).map(filledIn).filter(Boolean).map(shellWord).join(" "),
  );

  const variables: Record<string, string> = {};
  const tomlSettings = Object.entries(tableAt(toml, "set_env")).map(([name, value]) => `${name}=${value}`);
  for (const line of [...iniLines("setenv"), ...iniLines("set_env"), ...tomlSettings]) {
    const [, name, value = ""] = /^(\w+)\s*=\s*([^{[]*)$/.exec(line) ?? [];
    if (name) variables[name] = value;
  }
  return {
    lines: [...iniLines("commands").map((line) => filledIn(line).replace(/^[-!]\s*/, "")), ...tomlLines],
    variables,
  };
}

/** Replaces the placeholders of tox and Hatch by their defaults. */
function filledIn(text: string): string {
  return text
    .replace(/\{(toxinidir|tox_root|root)\}(\/|\{\/\})?/g, "./")
    .replace(/\{env_?python\}/g, "python")
    .replace(/\{(?:posargs|args|env:\w+)(?::([^{}]*))?\}/g, "$1");
}

function scriptTables(pyproject: ConfigTable): ConfigTable[] {
  const hatch = ["test", "hatch-test", "default"].map((name) => ["hatch", "envs", name, "scripts"]);
  return [...hatch, ["pdm", "scripts"], ["poe", "tasks"]].map((path) => tableAt(pyproject, "tool", ...path));
}

/** A script is a line, a table that holds one, or a list of such. A line may name another script. */
function linesOfScript(scripts: ConfigTable, name: string, callers: string[]): string[] {
  const linesOf = (step: unknown): string[] => {
    if (Array.isArray(step)) return step.flatMap(linesOf);
    if (typeof step === "string") {
      const [first = "", ...rest] = step.trim().split(/\s+/);
      if (first === name || !Object.hasOwn(scripts, first)) return [filledIn(step)];
      return linesOfScript(scripts, first, [...callers, name]).map((line) =>
        [line, filledIn(rest.join(" "))].join(" "),
      );
    }
    if (!isFields(step)) return [];
    const command = Array.isArray(step.cmd) ? textsAt(step, "cmd").map(shellWord).join(" ") : step.cmd;
    const exports = Object.entries(tableAt(step, "env")).map(
      ([key, value]) => `export ${key}=${shellWord(`${value}`)}; `,
    );
    const lines = linesOf(command ?? step.shell ?? step.composite ?? step.sequence ?? step.ref);
    return lines.map((line) => exports.join("") + line);
  };
  return callers.includes(name) ? [] : linesOf(valueAt(scripts, name));
}

/** The options that take the next word as their value. */
const VALUED = anyNameOf({
  short: /-[kmpocWnr]/,
  selection: /--(ignore|ignore-glob|deselect)/,
  reporting: /--(tb|durations|junit-?xml|cov-\w+|color)/,
  running: /--(maxfail|basetemp|dist)/,
});
/** These options decide what is printed, measured or run in parallel. */
const COSMETIC = anyOf({
  short: /^-([vqxsl]+$|[rn])/,
  printing: /^--(verbose|quiet|tb|color|showlocals)/,
  reports: /^--(durations|junit|(no-)?cov|html)/,
  running: /^--(exitfirst|maxfail|basetemp|dist|numprocesses)/,
});
/** These options pick among the tests that a plain run has anyway. */
const SELECTING = /^(-[km]|--(ignore|deselect))/;

function asPytest(command: PlacedCommand, tree: Tree, selectsByDefault: boolean): PytestCommand | undefined {
  const { words, folder } = command;
  const start = words.findIndex((word) => /^py\.?test$/.test(basename(word)));
  if (start < 0 || words.slice(0, start).includes("install") || folder !== "") return undefined;
  const withAssignments = { words, variables: { ...command.variables } };
  for (const word of words.slice(0, start)) assign(withAssignments, word);
  const python = words.findIndex((word) => /^python[\d.]*$/.test(word));
  const pythonFlags = python >= 0 && python < start ? words.slice(python + 1, words.indexOf("-m", python)) : [];

  const options: string[] = [];
  const paths: string[] = [];
  const rest = words.slice(start + 1);
  const isInTree = (path: string) => path === "." || tree.has(path) || tree.within(path).paths.length > 0;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith("-")) {
      const path = posix.normalize(word.split("::")[0] ?? "").replace(/\/$/, "");
      if (isInTree(path)) paths.push(path);
      continue;
    }
    const next = rest[0] ?? "-";
    const isValue =
      !next.startsWith("-") && (word === "--cov" || !isInTree(posix.normalize(next).replace(/\/$|::.*/, "")));
    const takesNext = VALUED.test(word) || (word.startsWith("--") && !word.includes("=") && isValue);
    const option = takesNext ? [word, rest.shift() ?? ""] : [word];
    const isNeedless = COSMETIC.test(word) || (SELECTING.test(word) && !selectsByDefault);
    if (!isNeedless && !option.join().includes("{")) options.push(...option);
  }
  return { variables: withAssignments.variables, pythonFlags, options, paths };
}
