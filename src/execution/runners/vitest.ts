import type { Tree } from "../../repository/trees/tree.ts";
import { provideAssets } from "../workspace/assets.ts";
import {
  filteredFiles,
  findUse,
  invocationsOf,
  loadedFiles,
  NODE_HOOKS,
  type RunnerCommand,
  SCRIPT_FILE,
  splitArguments,
  textsOf,
} from "./node-detection.ts";
import type { DetectedInvocation, Runner } from "./runner.ts";

const VALUED =
  /^(c|config|r|root|dir|environment|mode|pool|project|reporter|outputFile|t|testNamePattern|exclude|shard|coverage\.(reporter|provider|include|exclude))$/;
const DROPPED = /^(w|watch|run|ui|open|coverage.*|reporter|outputFile.*|bail|u|update|changed|passWithNoTests|shard)$/;

export const vitest: Runner = {
  name: "vitest",
  ecosystem: "node",
  sections: [],

  async detect(tree, testFiles) {
    const use = await findUse(tree, testFiles, {
      programs: ["vitest"],
      imports: /from ["']vitest["']/,
      matches: (words) => !words.includes("bench") && !words.includes("typecheck"),
    });
    return { ...(await invocationsOf(tree, use, describeCommands)), evidence: use.evidence };
  },

  async command({ box, invocation, files, request }) {
    const reporter = await provideAssets(box, "node/vitest-reporter.mjs", "node/report.cjs");
    const launcher = await provideAssets(box, "node/vitest-launcher.mjs");
    const ours = [`--reporter=${reporter}`, "--reporter=default", "--coverage.enabled=false", "--passWithNoTests"];
    return {
      argv: [
        ...invocation.program,
        launcher,
        "run",
        ...files.map((file) => file.replace(/^-+/, "")),
        ...invocation.args,
        ...ours,
      ],
      variables: { REPOTRIAL_REQUEST: request, REPOTRIAL_TOOLS: reporter },
    };
  },
};

async function describeCommands(
  commands: RunnerCommand[],
  tree: Tree,
  isOneOfSeveral: boolean,
): Promise<DetectedInvocation> {
  const { words = [], variables = {} } = commands[0] ?? {};
  const { options } = splitArguments(words.slice(1), VALUED, DROPPED);
  // Vite's own file is Vitest's too where there is no other. It is code, so its `test` part cannot be restored alone.
  const tools = tree.paths.some((path) => /^vitest\.config\./.test(path)) ? "vitest" : "{vite,vitest}";
  const configs = await textsOf(tree, /^vite(st)?\.config\.\w+$/);
  const filtersOf = (command: RunnerCommand) =>
    splitArguments(command.words.slice(1), VALUED, DROPPED).operands.filter((word) => !/^(run|watch|dev)$/.test(word));
  return {
    runner: "vitest",
    program: ["node"],
    args: options,
    variables,
    // Vitest narrows these down by its own configuration.
    include: isOneOfSeveral ? filteredFiles(commands.map(filtersOf)) : [`**/*.${SCRIPT_FILE}`],
    exclude: [],
    hooks: [...NODE_HOOKS, `**/${tools}.{config,workspace,projects}.*`, ...(await loadedFiles(tree, options, configs))],
  };
}
