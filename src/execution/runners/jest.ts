import type { Tree } from "../../repository/trees/tree.ts";
import { anyNameOf } from "../patterns.ts";
import type { ConfigTable } from "../project-files/config-files.ts";
import { jsonKey } from "../project-files/config-sections.ts";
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
  setup: /c|config|env|rootDir|roots|setupFiles\w*|projects|selectProjects/,
  tests: /t|test(Environment|Match|Regex|Path\w+|Timeout|NamePattern)/,
  reporting: /reporters|outputFile|coverage(Directory|Reporters|Provider)|collectCoverageFrom/,
  parallelism: /w|maxWorkers|shard/,
});
/** The options of a project's script that our runs leave out. */
const DROPPED = anyNameOf({
  reporting: /coverage.*|collectCoverage.*|reporters|json|outputFile|colors?|detectOpenHandles/,
  selection: /o|onlyChanged|f|onlyFailures|testPathPatterns?|shard|randomize/,
  parallelism: /w|maxWorkers|i|runInBand/,
  snapshots: /u|updateSnapshot|ci/,
  ending: /watch.*|b|bail|forceExit/,
});

export const jest: Runner = {
  name: "jest",
  ecosystem: "node",
  sections: [jsonKey("package.json", "jest")],

  async detect(tree, testFiles) {
    const use = await findUse(tree, testFiles, {
      programs: ["jest", "react-scripts", "tsdx", "craco"],
      imports: /["']@jest\/globals["']/,
      matches: ([program, command]) => program === "jest" || command === "test",
    });
    const found = await invocationsOf(tree, use, (...args) => describeCommands(use.manifest, ...args));
    return { ...found, evidence: use.evidence };
  },

  async command({ box, invocation, files, request }) {
    const reporter = await provideAssets(box, "node/jest-reporter.cjs", "node/report.cjs");
    // `--ci` keeps a missing snapshot from being written, and so from passing.
    const fixedOptions = ["--ci", "--runInBand", "--forceExit", "--coverage=false", "--no-bail", "--no-watchman"];
    const reporters = [`--reporters=${reporter}`, "--reporters=default"];
    // Jest fails on a path that is not a test, but skips a pattern that matches none.
    const patterns = files.map(
      (file) => `/${file.replace(/[^\w/-]/g, (char) => (char < "\x80" ? `\\${char}` : char))}$`,
    );
    return {
      argv: [
        ...invocation.program,
        ...patterns,
        ...invocation.args,
        ...reporters,
        ...fixedOptions,
        "--passWithNoTests",
      ],
      variables: { REPOTRIAL_REQUEST: request },
    };
  },
};

async function describeCommands(
  manifest: ConfigTable,
  commands: NodeRunnerCommand[],
  tree: Tree,
  isOneOfSeveral: boolean,
): Promise<DetectedInvocation> {
  const { words: [name = "jest", ...words] = [], nodeFlags = [], variables = {} } = commands[0] ?? {};
  const { options } = splitArguments(words, VALUED, DROPPED);
  const configs = [JSON.stringify(manifest.jest ?? {}, null, 1), ...(await textsOf(tree, /^jest\.config\.\w+$/))];
  const jestProgram = nodeFlags.length > 0 ? ["node", ...nodeFlags, "node_modules/.bin/jest"] : [name];
  const filtersOf = ({ words: [program, ...rest] }: NodeRunnerCommand) => {
    const plain = rest.map((word) => word.replace(/^--testPathPatterns?=?/, "")).filter(Boolean);
    return splitArguments(plain, VALUED, DROPPED).operands.slice(program === "jest" ? 0 : 1);
  };
  return {
    runner: "jest",
    program: name === "jest" ? jestProgram : [name, "test"],
    args: options,
    variables,
    // Jest narrows these down by its own configuration.
    include: isOneOfSeveral ? filteredFiles(commands.map(filtersOf)) : [`**/*.${SCRIPT_FILE}`],
    exclude: [],
    hooks: [...NODE_HOOKS, "**/jest.config.*", "src/setupTests.*", ...(await loadedFiles(tree, options, configs))],
  };
}
