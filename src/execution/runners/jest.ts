import { provideAssets } from "../assets.ts";
import { jsonKey } from "../config-sections.ts";
import { findUse, loadedFiles, NODE_HOOKS, SCRIPT_FILE, splitArguments, textsOf } from "./node-detection.ts";
import type { Runner } from "./runner.ts";

const VALUED =
  /^(c|config|env|rootDir|roots|test(Environment|Match|Regex|Path\w+|Timeout|NamePattern)|t|setupFiles\w*|reporters|coverage(Directory|Reporters|Provider)|collectCoverageFrom|outputFile|projects|selectProjects|w|maxWorkers)$/;
const DROPPED =
  /^(watch.*|coverage.*|collectCoverage.*|reporters|json|outputFile|b|bail|u|updateSnapshot|w|maxWorkers|i|runInBand|ci|colors?|o|onlyChanged|testPathPatterns?|detectOpenHandles|forceExit|randomize)$/;

export const jest: Runner = {
  name: "jest",
  ecosystem: "node",
  sections: [jsonKey("package.json", "jest")],

  async detect(tree, testFiles) {
    const { manifest, commands, evidence } = await findUse(tree, testFiles, {
      programs: ["jest", "react-scripts", "tsdx", "craco"],
      imports: /["']@jest\/globals["']/,
      matches: ([program, command]) => program === "jest" || command === "test",
    });
    const { words: [name = "jest", ...words] = [], nodeFlags = [], variables = {} } = commands[0] ?? {};
    const { options } = splitArguments(words, VALUED, DROPPED);
    const configs = [JSON.stringify(manifest.jest ?? {}, null, 1), ...(await textsOf(tree, /^jest\.config\.\w+$/))];
    const invocation = {
      runner: "jest",
      program:
        name !== "jest"
          ? [name, "test"]
          : nodeFlags.length > 0
            ? ["node", ...nodeFlags, "node_modules/.bin/jest"]
            : [name],
      args: options,
      variables,
      // Jest narrows these down by its own configuration.
      include: [`**/*.${SCRIPT_FILE}`],
      exclude: [],
      hooks: [...NODE_HOOKS, "**/jest.config.*", "src/setupTests.*", ...(await loadedFiles(tree, options, configs))],
    };
    return { invocation, evidence };
  },

  async command({ box, invocation, files, request }) {
    const reporter = await provideAssets(box, "node/jest-reporter.cjs", "node/report.cjs");
    // `--ci` keeps a missing snapshot from being written, and so from passing.
    const steady = ["--ci", "--runInBand", "--forceExit", "--coverage=false", "--no-bail", "--no-watchman"];
    const reporters = [`--reporters=${reporter}`, "--reporters=default"];
    // Given by path, a file that is no test is an error. Given as a pattern, it is passed over.
    const patterns = files.map(
      (file) => `/${file.replace(/[^\w/-]/g, (char) => (char < "\x80" ? `\\${char}` : char))}$`,
    );
    return {
      argv: [...invocation.program, ...patterns, ...invocation.args, ...reporters, ...steady, "--passWithNoTests"],
      variables: { REPOTRIAL_REQUEST: request },
    };
  },
};
