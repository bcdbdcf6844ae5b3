import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf } from "../patterns.ts";
import { type ConfigTable, tableAt, textsAt } from "../project-files/config-files.ts";
import { jsonKey } from "../project-files/config-sections.ts";
import { provideAssets } from "../workspace/assets.ts";
import { detectCompiled } from "./compiled-tests.ts";
import {
  findUse,
  invocationsOf,
  loadedFiles,
  NODE_HOOKS,
  type NodeRunnerCommand,
  splitArguments,
  textsOf,
} from "./node-detection.ts";
import type { DetectedInvocation, Runner } from "./runner.ts";

/** The options that take the next word as their value. */
const VALUED = anyNameOf({
  loading: /r|require|compilers|loader|import|file|n|node-option/,
  settings: /config|opts|package|project|u|ui|globals?/,
  reporting: /R|reporter|O|reporter-options?|s|slow/,
  selection: /g|grep|f|fgrep|extension|ignore|exclude|spec/,
  running: /t|timeouts?|j|jobs|retries|watch-\w+/,
});
/** The options of a project's script that our runs leave out. */
const DROPPED = anyNameOf({
  reporting: /R|reporter|O|reporter-options?|c|colors?|G|growl/,
  selection: /spec|recursive/,
  running: /b|bail|w|watch.*|p|parallel|j|jobs|exit/,
});
const CONFIG = /^\.mocharc\.\w+$/;

export const mocha: Runner = {
  name: "mocha",
  ecosystem: "node",
  sections: [jsonKey("package.json", "mocha")],

  async detect(tree, testFiles) {
    const use = await findUse(tree, testFiles, {
      programs: ["mocha", "_mocha", "ts-mocha"],
      imports: /(from |require\()["']mocha["']/,
    });
    const found = await invocationsOf(tree, use, (commands, folder) =>
      describeCommands(use.manifest, commands, folder),
    );
    return { ...found, evidence: use.evidence };
  },

  async command({ box, invocation, files, request }) {
    const reporter = await provideAssets(box, "node/mocha-reporter.cjs", "node/report.cjs");
    const flags = ["--require", reporter, "--reporter", reporter, "--exit"];
    return {
      argv: [...invocation.program, ...invocation.args, ...flags, ...files.map((file) => `./${file}`)],
      variables: { REPOTRIAL_REQUEST: request },
    };
  },
};

/** A spec is a file, a glob, or a folder whose scripts are all tests. */
function specGlob(tree: Tree, spec: string, recursive: boolean): string {
  const path = posix.normalize(spec).replace(/\/$/, "");
  const isFolder = !/[*{]|\.\w+$/.test(path) && !tree.has(`${path}.js`);
  if (!isFolder) return tree.has(`${path}.js`) ? `${path}.js` : path;
  return `${path}/${recursive ? "**/" : ""}*.{js,cjs,mjs,ts,tsx,coffee}`;
}

/** YAML covers JSON, and most of the JavaScript form: it is nearly always one plain object. */
function readConfig(text: string): ConfigTable {
  const literal = /(?:module\.exports\s*=|export default)\s*(\{[\s\S]*\})/.exec(text)?.[1] ?? text;
  try {
    return tableAt(parseYaml(literal.replace(/(^|\s)\/\/.*/g, ""), { logLevel: "error" }));
  } catch {
    return {};
  }
}

function specsIn(args: string[]): string[] {
  const words = args.filter((word) => word !== "--spec");
  return splitArguments(words, VALUED, DROPPED).operands;
}

async function describeCommands(
  manifest: ConfigTable,
  commands: NodeRunnerCommand[],
  tree: Tree,
): Promise<DetectedInvocation> {
  const { words: [name = "mocha", ...words] = [], nodeFlags = [], variables = {} } = commands[0] ?? {};
  const { options } = splitArguments(words, VALUED, name === "ts-mocha" ? /^(R|reporter|b|bail|w|watch)$/ : DROPPED);
  const named = options.flatMap((word, index) =>
    options[index - 1] === "--config" ? word : (/^--config=(.+)/.exec(word)?.[1] ?? []),
  );
  const configs = named[0] ? [await tree.text(posix.normalize(named[0]))] : await textsOf(tree, CONFIG);
  const config = { ...tableAt(manifest, "mocha"), ...readConfig(configs[0] ?? "") };
  const legacy = (await tree.text("test/mocha.opts")).replace(/^#.*/gm, "").split(/\s+/).filter(Boolean);

  const lines = [...commands.map((command) => command.words.slice(1)), legacy];
  const specsByCommand = commands.map((command) => specsIn(command.words.slice(1)));
  const sharedSpecs = [...specsIn(legacy), ...textsAt(config, "spec")];
  const namesNoSpec = (command: NodeRunnerCommand, index: number) =>
    command.script === commands[0]?.script && specsByCommand[index]?.length === 0;
  const takesDefault = sharedSpecs.length === 0 && (commands.length === 0 || commands.some(namesNoSpec));
  const specs = [...(takesDefault ? ["test"] : []), ...specsByCommand.flat(), ...sharedSpecs];
  const recursive = config.recursive === true || lines.flat().includes("--recursive");
  const include = specs.map((spec) => specGlob(tree, spec, recursive));
  return {
    runner: "mocha",
    program: [name === "ts-mocha" ? name : "mocha"],
    args: [...nodeFlags, ...options],
    variables,
    include,
    exclude: [...textsAt(config, "ignore"), ...textsAt(config, "exclude")],
    hooks: [
      ...NODE_HOOKS,
      "**/.mocharc.*",
      ...(await loadedFiles(tree, [...options, ...legacy], [JSON.stringify(config, null, 1)])),
    ],
    ...(await detectCompiled(tree, include)),
  };
}
