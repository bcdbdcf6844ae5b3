import { basename } from "node:path";
import picomatch from "picomatch";
import { inFolder } from "../../common/folders.ts";
import { type ConfigTable, tableAt, textAt } from "../project-files/config-files.ts";
import type { ScriptFiles } from "../project-files/script-files.ts";
import { assign, type PlacedCommand, placedCommands, type SimpleCommand } from "../project-files/shell-commands.ts";

/** Programs that only start another one. */
const WRAPPERS = new Set(["cross-env", "env", "npx", "pnpx", "exec", "dotenv", "--"]);
const COVERAGE_TOOLS = new Set(["nyc", "c8", "istanbul"]);
const STARTED = /^(_?mocha|ts-mocha|jest|vitest|node|tsx|npm|yarn|pnpm|run-[sp]|npm-run-all2?)$/;
const RUNS_SCRIPTS = /^(npm-run-all2?|run-[sp])$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
/** With one of these options, a package manager runs another package's script. */
const OTHER_PACKAGE = /^(--(prefix|workspaces?|filter|recursive|dir|cwd)|-(C|r|F|ws))(=|$)/;

export interface ScriptCommand extends PlacedCommand {
  /** The script that leads to it. */
  script: string;
}

/** The commands that a project's test scripts expand to, those of `npm test` first. */
export function testCommands(
  manifest: ConfigTable,
  files: ScriptFiles,
  isPackage: (folder: string) => boolean,
): ScriptCommand[] {
  const names = Object.keys(tableAt(manifest, "scripts"));

  const expandScript = (name: string, outer: SimpleCommand, callers: string[]): PlacedCommand[] => {
    if (callers.includes(name)) return [];
    const expand = (script: string, words: string[]) =>
      expandLine(textAt(manifest, "scripts", script) ?? "", { ...outer, words, folder: "" }, [...callers, name]);
    // The script's own commands come first, since the first of all gives its tests their plain ids.
    return [...expand(name, outer.words), ...expand(`pre${name}`, []), ...expand(`post${name}`, [])];
  };

  const expandLine = (line: string, outer: PlacedCommand, callers: string[]): PlacedCommand[] => {
    const commands = placedCommands(line, outer.variables);
    commands.at(-1)?.words.push(...outer.words);
    return commands.flatMap((command) =>
      expandCommand({ ...unwrapped(command), folder: inFolder(outer.folder, command.folder) }, callers),
    );
  };

  const expandCommand = (written: PlacedCommand, callers: string[]): PlacedCommand[] => {
    const { variables, folder } = written;
    const text = files.textRunBy(written);
    if (text !== undefined)
      return callers.includes(text) ? [] : expandLine(text, { variables, folder, words: [] }, [...callers, text]);

    const command = withBareName(written);
    const [program = "", ...rest] = command.words;
    const operands = rest.filter((word) => !word.startsWith("-"));
    const inShell = (line: string) => expandLine(line, { variables, folder, words: [] }, callers);
    const call = (script: string, words: string[]) =>
      folder !== "" && isPackage(folder) ? [] : expandScript(script, { variables, words }, callers);
    const callMatching = (task: string) => {
      const [pattern = "", ...args] = task.split(/\s+/).filter((word) => word !== "--");
      return scriptsMatching(pattern, names).flatMap((script) => call(script, args));
    };

    if (RUNS_SCRIPTS.test(program)) return operands.flatMap(callMatching);
    if (/^(concurrently|conc)$/.test(program)) {
      return operands.flatMap((task) => {
        const pattern = /^(?:npm|pnpm|yarn|bun|node):(.*)/.exec(task)?.[1];
        return pattern ? callMatching(pattern.replace("*", "**")) : inShell(task);
      });
    }
    if (program === "cross-env-shell") return expandCrossEnvShell(command, callers);
    if (/^(ba)?sh$/.test(program) && /^-\w*c$/.test(rest[0] ?? "")) return inShell(rest[1] ?? "");
    if (!PACKAGE_MANAGER.test(program) && !(program === "node" && rest[0] === "--run")) return [command];

    const start = rest.findIndex((word) => !/^(run(-script)?$|-)/.test(word));
    const [script = "", ...args] = rest.slice(start).filter((word) => word !== "--");
    const regex = /^\/(.+)\/$/.exec(script)?.[1];
    if (regex) return names.filter((name) => matchesRegex(name, regex)).flatMap((name) => call(name, args));
    if (!names.includes(script))
      return [withBareName({ ...unwrapped({ variables, words: [script, ...args] }), folder })];
    // npm reads its options anywhere before `--`. The others read theirs only before the script's name.
    let end = program === "npm" ? rest.length : start;
    if (rest.includes("--")) end = rest.indexOf("--");
    const isForOtherPackage = rest.slice(0, end).some((word) => OTHER_PACKAGE.test(word));
    return isForOtherPackage ? [] : call(script, args);
  };

  const expandCrossEnvShell = (command: PlacedCommand, callers: string[]): PlacedCommand[] => {
    const outer = { ...command, variables: { ...command.variables }, words: [] };
    const words = command.words.slice(1);
    while (assign(outer, words[0] ?? "")) words.shift();
    return expandLine(words.join(" "), outer, callers);
  };

  const scripts = [
    "test",
    ...names.filter((name) => /^(test.|unit|spec|jest|mocha|vitest)/.test(name) && !/watch/.test(name)),
  ];
  return scripts.flatMap((script) =>
    expandScript(script, { variables: {}, words: [] }, []).map((command) => ({ ...command, script })),
  );
}

/** In a pattern of npm-run-all, the colon separates parts as the slash does in a glob. */
function scriptsMatching(pattern: string, names: string[]): string[] {
  if (!/[*{]/.test(pattern)) return names.filter((name) => name === pattern);
  const matches = picomatch(pattern.replaceAll(":", "/"));
  return names.filter((name) => matches(name.replaceAll(":", "/")));
}

function matchesRegex(name: string, source: string): boolean {
  try {
    return new RegExp(source).test(name);
  } catch {
    return false;
  }
}

/** The command without the wrappers in front. */
function unwrapped({ variables, words }: SimpleCommand): SimpleCommand {
  const command = { variables: { ...variables }, words: [...words] };
  for (;;) {
    const first = command.words[0] ?? "";
    const wrapperLength = projectWrapperLength(command.words);
    if (WRAPPERS.has(bareName(first)) || assign(command, first)) command.words.shift();
    else if (COVERAGE_TOOLS.has(bareName(first))) {
      const start = command.words.findIndex((word) => STARTED.test(bareName(word)));
      command.words = start < 0 ? [] : command.words.slice(start).filter((word) => word !== "--");
    } else if (wrapperLength > 0) command.words.splice(0, wrapperLength);
    else return command;
  }
}

function withBareName(command: PlacedCommand): PlacedCommand {
  const [program = "", ...args] = command.words;
  return { ...command, words: [bareName(program), ...args] };
}

/** If the command starts a project's own script that wraps another command, the number of words before that command. */
function projectWrapperLength(words: string[]): number {
  const scriptIndex = /^(node|tsx|(ba)?sh)$/.test(words[0] ?? "") ? 1 : 0;
  const [script = "", next = ""] = words.slice(scriptIndex);
  const isProjectScript = /^[^-].*(\/|\.\w+$)/.test(script) && !script.includes("node_modules/");
  const wrapsCommand = next !== "--" && (STARTED.test(next) || WRAPPERS.has(next) || COVERAGE_TOOLS.has(next));
  return isProjectScript && wrapsCommand ? scriptIndex + 1 : 0;
}

export function bareName(program: string): string {
  return basename(program).replace(/\.[cm]?js$/, "");
}
