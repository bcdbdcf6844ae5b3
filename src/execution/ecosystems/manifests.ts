import { posix } from "node:path";
import { foldersAbove, inFolder } from "../../common/folders.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";
import type { Tree } from "../../repository/trees/tree.ts";

/** The folders above a file that hold one of these manifests, the nearest first. */
export function foldersWith(tree: Tree, file: string, names: string[]): string[] {
  return foldersAbove(file).filter((folder) => names.some((name) => tree.has(inFolder(folder, name))));
}

/** A manifest in such a folder is usually a test's input, and not a project. */
export function isAmongTests(folder: string): boolean {
  return isConventionalTest(`${folder}/_`) || /(^|\/)(fixtures?|node_modules|vendor|templates?)(\/|$)/.test(folder);
}

/** The names of libraries for tests, where a manifest does not tell them from the rest. */
export const TEST_LIBRARY = /test|mock|assert|gomega|ginkgo|go-cmp|quickcheck|\b(insta|snapbox|trycmd|trybuild)\b/;

/** For a plan's details: the repository's files that the user's install step names, and so may run or read. */
export function scriptsOf(command: string | undefined, tree: Tree): { scripts?: string[] } {
  const words = (command?.match(/[\w./-]+/g) ?? []).map((word) =>
    word === "make" ? "Makefile" : posix.normalize(word),
  );
  const scripts = words.flatMap((word) => tree.id(word) ?? []);
  return scripts.length > 0 ? { scripts } : {};
}
