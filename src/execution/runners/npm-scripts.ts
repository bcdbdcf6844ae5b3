import { basename } from "node:path";
import { type Table, tableAt, textAt } from "../config-files.ts";
import { assign, type SimpleCommand, simpleCommands } from "../shell-commands.ts";

/** Programs that only start another one. */
const WRAPPERS = new Set(["cross-env", "env", "npx", "pnpx", "exec", "dotenv", "--"]);
const COVERAGE_TOOLS = new Set(["nyc", "c8", "istanbul"]);
const STARTED = /^(_?mocha|ts-mocha|jest|vitest|node|tsx|npm|yarn|pnpm)$/;

/** The commands that a project's test scripts come down to, those of `npm test` first. */
export function testCommands(manifest: Table): SimpleCommand[] {
  const names = Object.keys(tableAt(manifest, "scripts"));

  const expand = (name: string, outer: SimpleCommand, within: string[]): SimpleCommand[] => {
    if (within.includes(name)) return [];
    const commands = simpleCommands(textAt(manifest, "scripts", name) ?? "");
    commands.at(-1)?.words.push(...outer.words);
    return commands.map(unwrapped).flatMap(({ variables: own, words }) => {
      const variables = { ...outer.variables, ...own };
      const [program = "", ...rest] = words;
      const call = (script: string, args: string[]) => expand(script, { variables, words: args }, [...within, name]);
      if (/^(npm-run-all2?|run-[sp])$/.test(program)) {
        const isNamed = (script: string) =>
          rest.some((one) => one === script || (one.endsWith("*") && script.startsWith(one.replace(/\*+$/, ""))));
        return names.filter(isNamed).flatMap((script) => call(script, []));
      }
      if (!/^(npm|pnpm|yarn|bun)$/.test(program) && !(program === "node" && rest[0] === "--run"))
        return [{ variables, words }];
      const start = rest.findIndex((word) => !/^(run(-script)?$|-)/.test(word));
      const [script = "", ...args] = rest.slice(start).filter((word) => word !== "--");
      return names.includes(script) ? call(script, args) : [unwrapped({ variables, words: [script, ...args] })];
    });
  };

  const scripts = [
    "test",
    ...names.filter((name) => /^(test.|unit|spec|jest|mocha|vitest)/.test(name) && !/watch/.test(name)),
  ];
  return scripts.flatMap((name) => expand(name, { variables: {}, words: [] }, []));
}

/** Without the wrappers in front, and with the program under its bare name. */
function unwrapped({ variables, words }: SimpleCommand): SimpleCommand {
  const command = { variables: { ...variables }, words: [...words] };
  for (;;) {
    const first = command.words[0] ?? "";
    const wrapping = ownWrapperIn(command.words);
    if (WRAPPERS.has(bareName(first)) || assign(command, first)) command.words.shift();
    else if (COVERAGE_TOOLS.has(bareName(first))) {
      const start = command.words.findIndex((word) => STARTED.test(bareName(word)));
      command.words = start < 0 ? [] : command.words.slice(start).filter((word) => word !== "--");
    } else if (wrapping > 0) command.words.splice(0, wrapping);
    else return { ...command, words: [bareName(first), ...command.words.slice(1)] };
  }
}

/** How many words it takes to start a script of the project's whose arguments are the runner's command. */
function ownWrapperIn(words: string[]): number {
  const at = /^(node|tsx|(ba)?sh)$/.test(words[0] ?? "") ? 1 : 0;
  const [script = "", next = ""] = words.slice(at);
  const isOwn = /^[^-].*(\/|\.\w+$)/.test(script) && !script.includes("node_modules/");
  return isOwn && (STARTED.test(next) || WRAPPERS.has(next) || COVERAGE_TOOLS.has(next)) && next !== "--" ? at + 1 : 0;
}

export function bareName(program: string): string {
  return basename(program).replace(/\.[cm]?js$/, "");
}
