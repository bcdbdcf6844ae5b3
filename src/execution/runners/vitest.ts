import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf } from "../patterns.ts";
import { provideAssets } from "../workspace/assets.ts";
import {
  filteredFiles,
  findUse,
  invocationsOf,
  loadedFiles,
  NODE_HOOKS,
  type NodeRunnerCommand,
  SCRIPT_FILE,
  splitArguments,
  textsOf,
} from "./node-detection.ts";
import type { DetectedInvocation, Runner } from "./runner.ts";

/** The options that take the next word as their value. */
const VALUED = anyNameOf({
  setup: /c|config|r|root|dir|environment|mode|pool|project/,
  selection: /t|testNamePattern|exclude|shard/,
  reporting: /reporter|outputFile|coverage\.(reporter|provider|include|exclude)/,
});
/** The options of a project's script that our runs leave out. */
const DROPPED = anyNameOf({
  modes: /w|watch|run|ui|open|u|update/,
  selection: /changed|shard|bail|passWithNoTests/,
  reporting: /coverage.*|reporter|outputFile.*/,
});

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
    const flags = [`--reporter=${reporter}`, "--reporter=default", "--coverage.enabled=false", "--passWithNoTests"];
    return {
      argv: [
        ...invocation.program,
        launcher,
        "run",
        ...files.map((file) => file.replace(/^-+/, "")),
        ...invocation.args,
        ...flags,
      ],
      variables: { REPOTRIAL_REQUEST: request, REPOTRIAL_TOOLS: reporter },
    };
  },
};

async function describeCommands(
  commands: NodeRunnerCommand[],
  tree: Tree,
  isOneOfSeveral: boolean,
): Promise<DetectedInvocation> {
  const { words = [], variables = {} } = commands[0] ?? {};
  const { options } = splitArguments(words.slice(1), VALUED, DROPPED);
  // Without a file of its own, Vitest reads Vite's. That is code, so its `test` part cannot be restored alone.
  const tools = tree.paths.some((path) => /^vitest\.config\./.test(path)) ? "vitest" : "{vite,vitest}";
  const configs = await textsOf(tree, /^vite(st)?\.config\.\w+$/);
  const filtersOf = (command: NodeRunnerCommand) =>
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
