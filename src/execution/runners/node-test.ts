import { writeFile } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import { shellWord } from "../../common/shell-word.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf } from "../patterns.ts";
import { provideAssets } from "../workspace/assets.ts";
import { detectCompiled } from "./compiled-tests.ts";
import {
  findUse,
  invocationsOf,
  loadedFiles,
  NODE_HOOKS,
  type NodeRunnerCommand,
  splitArguments,
} from "./node-detection.ts";
import type { DetectedInvocation, Runner } from "./runner.ts";

/** The options that take the next word as their value. */
const VALUED = anyNameOf({
  node: /r|require|import|loader|experimental-loader|C|conditions|env-file|tsconfig/,
  testRunner: /test-(reporter.*|name-pattern|skip-pattern|timeout|concurrency|isolation|coverage-\w+)/,
});
/** The options of a project's script that our runs leave out. */
const DROPPED = anyNameOf({
  modes: /test|watch/,
  testRunner: /test-(reporter.*|concurrency|isolation|shard|coverage.*|update-snapshots)/,
  experimental: /experimental-test-(coverage|isolation)/,
});
const FILE = "{js,cjs,mjs,ts,cts,mts}";

/** What `node --test` finds by itself. */
const DISCOVERED = [`**/test/**/*.${FILE}`, `**/{test,test-*,*.test,*-test,*_test}.${FILE}`];

/** Scripts among the tests that a test script runs before or after them. */
const PREPARING_NAME = /set-?up|tear-?down|prepare|build|generate|clean|download|fixtures?|server|pretest/;
const PREPARES_TESTS = new RegExp(String.raw`(^|/)(${PREPARING_NAME.source})(?!.*\.(test|spec)\.)`, "i");

export const nodeTest: Runner = {
  name: "node-test",
  ecosystem: "node",
  sections: [],

  async detect(tree, testFiles) {
    const use = await findUse(tree, testFiles, {
      programs: ["node", "tsx"],
      imports: /["']node:test["']/,
      matches: (words) =>
        words.includes("--test") ||
        operandsOf(words).some((path) => isConventionalTest(path) || isConventionalTest(`${path}.js`)),
    });
    const prepares = ({ words }: NodeRunnerCommand) =>
      !words.includes("--test") && operandsOf(words).every((path) => PREPARES_TESTS.test(path));
    const commands = use.commands.filter((command) => !prepares(command));
    const found = await invocationsOf(tree, commands.length > 0 ? { ...use, commands } : use, describeCommands);
    // A script that `node` runs may do no more than start another runner.
    const isWeak = use.evidence === 4 && !(commands[0] ?? use.commands[0])?.words.includes("--test");
    return { ...found, ...(commands.length === 0 && { scripted: [] }), evidence: isWeak ? 1 : use.evidence };
  },

  async command({ box, invocation, files, request, report }) {
    const reporter = await provideAssets(
      box,
      "node/node-test-reporter.cjs",
      "node/assertion-lines.cjs",
      "node/report.cjs",
    );
    const launcher = await provideAssets(box, "node/node-test-launcher.sh");
    const list = `${basename(request)}.files`;
    const calls = files.map((file) => `run_file ${shellWord(file)} ${shellWord(JSON.stringify(file))} "$@"\n`);
    await writeFile(join(box.host("tools"), list), calls.join(""));
    const node = invocation.program.toSpliced(1, 0, "--require", reporter, `--test-reporter=${reporter}`);
    return {
      argv: ["/bin/sh", launcher, report, join(box.inside("tools"), list), ...node, ...invocation.args],
      variables: { REPOTRIAL_REQUEST: request },
    };
  },
};

function operandsOf(words: string[]): string[] {
  return splitArguments(words.slice(1), VALUED, DROPPED).operands;
}

async function describeCommands(commands: NodeRunnerCommand[], tree: Tree): Promise<DetectedInvocation> {
  const { words = ["node"], variables = {} } = commands[0] ?? {};
  const { options } = splitArguments(words.slice(1), VALUED, DROPPED);
  const specs = commands
    .flatMap((command) => operandsOf(command.words))
    .map((spec) => posix.normalize(spec).replace(/\/$/, ""));
  const globs = specs.map((spec) => (/[*{]|\.\w+$/.test(spec) ? spec : `${spec}{.js,/**/*.${FILE}}`));
  const discovers = (command: NodeRunnerCommand) =>
    command.script === commands[0]?.script && operandsOf(command.words).length === 0;
  const include = [
    ...(commands.length === 0 || commands.some(discovers) ? DISCOVERED : []),
    ...(commands.length > 0 ? globs : [`**/*.spec.${FILE}`]),
  ];
  return {
    runner: "node-test",
    program: ["node", ...(words[0] === "tsx" ? ["--import=tsx"] : [])],
    args: options,
    variables,
    include,
    exclude: ["**/*.d.ts", "**/{fixtures,__fixtures__}/**"],
    hooks: [...NODE_HOOKS, "node.config.json", ...(await loadedFiles(tree, options, []))],
    ...(await detectCompiled(tree, include)),
  };
}
