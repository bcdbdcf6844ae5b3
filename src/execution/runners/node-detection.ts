import { posix } from "node:path";
import { literalGlob } from "../../repository/history/test-files.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { Table } from "../config-files.ts";
import { declaredDependencies, readManifest } from "../ecosystems/node/manifest.ts";
import type { SimpleCommand } from "../shell-commands.ts";
import { bareName, testCommands } from "./npm-scripts.ts";

export const SCRIPT_FILE = "{js,cjs,mjs,jsx,ts,cts,mts,tsx}";

/** Installed packages are the environment's, whatever a patch says. */
export const NODE_HOOKS = ["**/node_modules"];

export interface NodeUse {
  manifest: Table;
  /** The runner's commands in the test scripts. Each starts with the runner's name. */
  commands: (SimpleCommand & { nodeFlags: string[] })[];
  evidence: number;
}

/** Looks for a runner in the test scripts, the dependencies, and the imports of the given test files. */
export async function findUse(
  tree: Tree,
  testFiles: string[],
  runner: { programs: string[]; imports: RegExp; matches?: (words: string[]) => boolean },
): Promise<NodeUse> {
  const manifest = await readManifest(tree);
  const commands = testCommands(manifest).flatMap(({ variables, words }) => {
    // `node --flag node_modules/.bin/runner`
    const at =
      words[0] === "node"
        ? words.findIndex((word) => word.includes("node_modules/") && runner.programs.includes(bareName(word)))
        : -1;
    const own = at > 0 ? [bareName(words[at] ?? ""), ...words.slice(at + 1)] : words;
    const found = runner.programs.includes(own[0] ?? "") && (runner.matches?.(own) ?? true);
    return found ? [{ variables, words: own, nodeFlags: words.slice(1, Math.max(at, 1)) }] : [];
  });
  const texts = await Promise.all(
    testFiles
      .filter((file) => /\.[cm]?[jt]sx?$/.test(file))
      .slice(0, 20)
      .map((file) => tree.text(file)),
  );
  const imported = texts.some((text) => runner.imports.test(text));
  const depended = runner.programs[0] !== "node" && (runner.programs[0] ?? "") in declaredDependencies(manifest);
  return { manifest, commands, evidence: (imported ? 8 : 0) + (commands.length > 0 ? 4 : 0) + (depended ? 2 : 0) };
}

/** Splits arguments into options and operands. `valued` options take the next word; `dropped` ones are left out. */
export function splitArguments(
  words: string[],
  valued: RegExp,
  dropped: RegExp,
): { options: string[]; operands: string[] } {
  const [options, operands]: [string[], string[]] = [[], []];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string;
    if (word === "--") continue;
    if (!word.startsWith("-")) operands.push(word);
    else {
      const name = word.replace(/^-+|=.*/g, "");
      const takesNext =
        !word.includes("=") && (valued.test(name) || /^(true|false|\d+%?)$/.test(words[index + 1] ?? ""));
      const option = takesNext ? [word, words[++index] ?? ""] : [word];
      if (!dropped.test(name)) options.push(...option);
    }
  }
  return { options, operands };
}

const HOOK_KEYS =
  /\b(?:setupFiles\w*|setupTestFrameworkScriptFile|global(?:Setup|Teardown)|testEnvironment|testRunner|testResultsProcessor|snapshotSerializers|require|file)["']?\s*:\s*(\[[^\]]*\]|(?:\s*- .*\n?)+|.*)/g;

/** The project's files that a runner's arguments or configuration tell it to load, as globs. */
export async function loadedFiles(tree: Tree, args: string[], configs: string[]): Promise<string[]> {
  const resolve = (mention: string) => {
    const path = posix.normalize(mention.replace(/^-[\w-]+=|<rootDir>\/?/, "") || ".");
    return (
      ["", ".js", ".cjs", ".mjs", ".ts", "/index.js"].map((ending) => path + ending).find((file) => tree.has(file)) ??
      []
    );
  };
  const named = args.flatMap(resolve);
  const texts = [
    ...configs,
    ...(await Promise.all(named.filter((file) => /conf|rc\b/.test(file)).map((file) => tree.text(file)))),
  ];
  const mentions = texts.flatMap((text) =>
    [...text.matchAll(HOOK_KEYS)].flatMap(([, value = ""]) => value.split(/[\s"'`,[\]()]+/)),
  );
  // The compiler's settings are the project's to change, even where the runner reads them.
  const files = [...named, ...mentions.flatMap(resolve)].filter((file) => !/^(package|tsconfig.*)\.json$/.test(file));
  return [...new Set(files)].map(literalGlob);
}

export function textsOf(tree: Tree, pattern: RegExp): Promise<string[]> {
  return Promise.all(tree.paths.filter((path) => pattern.test(path)).map((path) => tree.text(path)));
}
