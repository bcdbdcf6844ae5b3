import { writeFile } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import { shellWord } from "../../core/words.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import { provideAssets } from "../assets.ts";
import { detectCompiled } from "./compiled-tests.ts";
import { findUse, loadedFiles, NODE_HOOKS, splitArguments } from "./node-detection.ts";
import type { Runner } from "./runner.ts";

const VALUED =
  /^(r|require|import|loader|experimental-loader|C|conditions|env-file|tsconfig|test-(reporter.*|name-pattern|skip-pattern|timeout|concurrency|isolation|coverage-\w+))$/;
const DROPPED =
  /^(test|watch|test-(reporter.*|concurrency|isolation|shard|coverage.*|update-snapshots)|experimental-test-(coverage|isolation))$/;
const FILE = "{js,cjs,mjs,ts,cts,mts}";

/** What `node --test` finds by itself. */
const DISCOVERED = [`**/test/**/*.${FILE}`, `**/{test,test-*,*.test,*-test,*_test}.${FILE}`];

export const nodeTest: Runner = {
  name: "node-test",
  ecosystem: "node",
  sections: [],

  async detect(tree, testFiles) {
    const operandsOf = (words: string[]) => splitArguments(words.slice(1), VALUED, DROPPED).operands;
    const { commands, evidence } = await findUse(tree, testFiles, {
      programs: ["node", "tsx"],
      imports: /["']node:test["']/,
      matches: (words) =>
        words.includes("--test") ||
        operandsOf(words).some((path) => isConventionalTest(path) || isConventionalTest(`${path}.js`)),
    });
    const { words = ["node"], variables = {} } = commands[0] ?? {};
    const { options } = splitArguments(words.slice(1), VALUED, DROPPED);
    const specs = commands
      .flatMap((command) => operandsOf(command.words))
      .map((spec) => posix.normalize(spec).replace(/\/$/, ""));
    const globs = specs.map((spec) => (/[*{]|\.\w+$/.test(spec) ? spec : `${spec}{.js,/**/*.${FILE}}`));
    const include = [
      ...(operandsOf(words).length > 0 ? [] : DISCOVERED),
      ...(commands.length > 0 ? globs : [`**/*.spec.${FILE}`]),
    ];
    const invocation = {
      runner: "node-test",
      program: ["node", ...(words[0] === "tsx" ? ["--import=tsx"] : [])],
      args: options,
      variables,
      include,
      exclude: ["**/*.d.ts", "**/{fixtures,__fixtures__}/**"],
      hooks: [...NODE_HOOKS, "node.config.json", ...(await loadedFiles(tree, options, []))],
      ...(await detectCompiled(tree, include)),
    };
    // A script that `node` runs may only be the way in to another runner.
    return { invocation, evidence: evidence === 4 && !words.includes("--test") ? 1 : evidence };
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
