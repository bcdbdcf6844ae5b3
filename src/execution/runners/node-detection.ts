import { posix } from "node:path";
import { literalGlob } from "../../common/globs.ts";
import { memo } from "../../common/memo.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { declaredDependencies, readManifest } from "../ecosystems/node/manifest.ts";
import { anyOf } from "../patterns.ts";
import { type ConfigTable, tableAt } from "../project-files/config-files.ts";
import { ScriptFiles } from "../project-files/script-files.ts";
import { commandKey } from "./further-commands.ts";
import { bareName, type ScriptCommand, testCommands } from "./npm-scripts.ts";
import type { DetectedInvocation, Detection } from "./runner.ts";

export const SCRIPT_FILE = "{js,cjs,mjs,jsx,ts,cts,mts,tsx}";

/** Installed packages come from the environment, whatever a patch says. */
export const NODE_HOOKS = ["**/node_modules"];

/** A command of a runner. It starts with the runner's name. */
export type NodeRunnerCommand = ScriptCommand & { nodeFlags: string[] };

export interface NodeUse {
  manifest: ConfigTable;
  /** The runner's commands in the test scripts. */
  commands: NodeRunnerCommand[];
  /** The script that runs the package's tests: the first that starts any runner. */
  script: string | undefined;
  evidence: number;
}

const ANY_RUNNER = /(^|\/)(_?mocha|ts-mocha|jest|vitest|react-scripts|tsdx|craco|--test)(\.js)?$/;

/** Looks for a runner in the test scripts, the dependencies, and the imports of the given test files. */
export async function findUse(
  tree: Tree,
  testFiles: string[],
  runner: { programs: string[]; imports: RegExp; matches?: (words: string[]) => boolean },
): Promise<NodeUse> {
  const manifest = await readManifest(tree);
  const files = await ScriptFiles.namedIn(tree, Object.values(tableAt(manifest, "scripts")).map(String));
  const all = testCommands(manifest, files, (folder) => tree.has(`${folder}/package.json`));
  const commands = all.flatMap(({ words, folder, ...command }) => {
    // `node --flag node_modules/.bin/runner`
    const runnerIndex =
      words[0] === "node"
        ? words.findIndex((word) => word.includes("node_modules/") && runner.programs.includes(bareName(word)))
        : -1;
    const runnerWords = runnerIndex > 0 ? [bareName(words[runnerIndex] ?? ""), ...words.slice(runnerIndex + 1)] : words;
    const isRunner = runner.programs.includes(runnerWords[0] ?? "") && (runner.matches?.(runnerWords) ?? true);
    // A folder that is not in the tree is one that a build makes.
    const isKnown = !folder.startsWith("..") && tree.within(folder).paths.length > 0;
    const nodeFlags = words.slice(1, Math.max(runnerIndex, 1));
    return isRunner ? [{ ...command, folder: isKnown ? folder : "", words: runnerWords, nodeFlags }] : [];
  });
  const startsRunner = ({ script, words }: ScriptCommand) =>
    script === commands[0]?.script || words.some((word) => ANY_RUNNER.test(word));
  const script = all.find(startsRunner)?.script;
  const texts = await Promise.all(
    testFiles
      .filter((file) => /\.[cm]?[jt]sx?$/.test(file))
      .slice(0, 20)
      .map((file) => tree.text(file)),
  );
  const imported = texts.some((text) => runner.imports.test(text));
  const depended = runner.programs[0] !== "node" && (runner.programs[0] ?? "") in declaredDependencies(manifest);
  const evidence = (imported ? 8 : 0) + (commands.length > 0 ? 4 : 0) + (depended ? 2 : 0);
  return { manifest, commands, script, evidence };
}

/**
 * Makes one invocation of commands that differ only in their files. `tree` is the folder in which they run.
 * `isOneOfSeveral` says that the script also starts the runner in another way.
 */
type Describe = (commands: NodeRunnerCommand[], tree: Tree, isOneOfSeveral: boolean) => Promise<DetectedInvocation>;

/** The invocation of a runner's first command, and one for each way in which the test script starts it. */
export async function invocationsOf(
  tree: Tree,
  { commands, script }: NodeUse,
  describe: Describe,
): Promise<Pick<Detection, "invocation" | "scripted">> {
  const describeIn = async (group: NodeRunnerCommand[], isOneOfSeveral: boolean) => {
    const folder = group[0]?.folder ?? "";
    return { ...(await describe(group, tree.within(folder), isOneOfSeveral)), ...(folder && { folder }) };
  };
  const groups = new Map<string, NodeRunnerCommand[]>();
  for (const command of commands.filter((other) => other.script === script))
    memo(groups, commandKey(await describeIn([command], false)), () => []).push(command);
  const [first = [], ...further] = groups.values();
  // The files of scripts that the test script does not reach go with its first command.
  const isReached = ({ words, folder }: NodeRunnerCommand) =>
    further.flat().some((other) => other.folder === folder && `${other.words}` === `${words}`);
  const others = commands.filter(
    (other) => other.script !== script && other.folder === commands[0]?.folder && !isReached(other),
  );
  const invocation = await describeIn([...first, ...others], further.length > 0);
  const rest = await Promise.all(further.map((group) => describeIn(group, true)));
  return { invocation, scripted: first.length > 0 ? [invocation, ...rest] : [] };
}

/** The globs for a runner whose operands are parts of paths. `filters` has one list of operands for each command. */
export function filteredFiles(filters: string[][]): string[] {
  const isPlain = (operands: string[]) => operands.length > 0 && operands.every((filter) => /^[\w./@-]+$/.test(filter));
  if (!filters.every(isPlain)) return [`**/*.${SCRIPT_FILE}`];
  return filters.flat().map((filter) => `**/*${filter.replace(/^\.?\/|^\.$/, "")}*`.replace(/\*\*$/, "*"));
}

/** Splits arguments into options and operands. `valued` options take the next word; `dropped` ones are left out. */
export function splitArguments(
  words: string[],
  valued: RegExp,
  dropped: RegExp,
): { options: string[]; operands: string[] } {
  const options: string[] = [];
  const operands: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string;
    if (word === "--") continue;
    if (!word.startsWith("-")) {
      operands.push(word);
      continue;
    }
    const name = word.replace(/^-+|=.*/g, "");
    const next = words[index + 1] ?? "";
    const takesNext = !word.includes("=") && (valued.test(name) || /^(true|false|\d+%?)$/.test(next));
    if (!dropped.test(name)) options.push(...(takesNext ? [word, next] : [word]));
    if (takesNext) index++;
  }
  return { options, operands };
}

/** The settings that name files for a runner to load. */
const HOOK_KEY = anyOf({
  setup: /setupFiles\w*|setupTestFrameworkScriptFile|global(?:Setup|Teardown)/,
  jest: /testEnvironment|testRunner|testResultsProcessor|snapshotSerializers/,
  mocha: /require|file/,
});
const HOOK_VALUE = anyOf({ array: /\[[^\]]*\]/, yamlList: /(?:\s*- .*\n?)+/, restOfLine: /.*/ });
const HOOK_SETTING = new RegExp(String.raw`\b(?:${HOOK_KEY.source})["']?\s*:\s*(${HOOK_VALUE.source})`, "g");

/** The project's files that a runner's arguments or configuration tell it to load, as globs. */
export async function loadedFiles(tree: Tree, args: string[], configs: string[]): Promise<string[]> {
  const resolve = (mention: string) => {
    const path = posix.normalize(mention.replace(/^-[\w-]+=|<rootDir>\/?/, "") || ".");
    const candidates = ["", ".js", ".cjs", ".mjs", ".ts", "/index.js"].map((ending) => path + ending);
    return candidates.find((file) => tree.has(file)) ?? [];
  };
  const named = args.flatMap(resolve);
  const texts = [
    ...configs,
    ...(await Promise.all(named.filter((file) => /conf|rc\b/.test(file)).map((file) => tree.text(file)))),
  ];
  const mentions = texts.flatMap((text) =>
    [...text.matchAll(HOOK_SETTING)].flatMap(([, value = ""]) => value.split(/[\s"'`,[\]()]+/)),
  );
  // A submission may change the compiler's settings, even if the runner reads them.
  const files = [...named, ...mentions.flatMap(resolve)].filter((file) => !/^(package|tsconfig.*)\.json$/.test(file));
  return [...new Set(files)].map(literalGlob);
}

export function textsOf(tree: Tree, pattern: RegExp): Promise<string[]> {
  return Promise.all(tree.paths.filter((path) => pattern.test(path)).map((path) => tree.text(path)));
}
