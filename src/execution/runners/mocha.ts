import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import type { Tree } from "../../repository/trees/tree.ts";
import { type ConfigTable, tableAt, textsAt } from "../project-files/config-files.ts";
import { jsonKey } from "../project-files/config-sections.ts";
import { provideAssets } from "../workspace/assets.ts";
import { detectCompiled } from "./compiled-tests.ts";
import {
  findUse,
  invocationsOf,
  loadedFiles,
  NODE_HOOKS,
  type RunnerCommand,
  splitArguments,
  textsOf,
} from "./node-detection.ts";
import type { DetectedInvocation, Runner } from "./runner.ts";

const VALUED =
  /^(r|require|R|reporter|O|reporter-options?|t|timeouts?|s|slow|u|ui|g|grep|f|fgrep|j|jobs|n|node-option|compilers|config|opts|package|file|extension|ignore|exclude|spec|globals?|retries|loader|import|project|watch-\w+)$/;
const DROPPED =
  /^(R|reporter|O|reporter-options?|b|bail|w|watch.*|p|parallel|j|jobs|c|colors?|G|growl|spec|recursive|exit)$/;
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
    const ours = ["--require", reporter, "--reporter", reporter, "--exit"];
    return {
      argv: [...invocation.program, ...invocation.args, ...ours, ...files.map((file) => `./${file}`)],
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

async function describeCommands(
  manifest: ConfigTable,
  commands: RunnerCommand[],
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
  const operands = lines.map(
    (line) =>
      splitArguments(
        line.filter((word) => word !== "--spec"),
        VALUED,
        DROPPED,
      ).operands,
  );
  const shared = [...(operands.pop() ?? []), ...textsAt(config, "spec")];
  const takesDefault =
    shared.length === 0 &&
    (!operands[0]?.length ||
      operands.some((own, index) => own.length === 0 && commands[index]?.script === commands[0]?.script));
  const specs = [...(takesDefault ? ["test"] : []), ...operands.flat(), ...shared];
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
