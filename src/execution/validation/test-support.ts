import { posix } from "node:path";
import { folderOf, isUnder } from "../../common/folders.ts";
import type { Repository } from "../../repository/repository.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyOf } from "../patterns.ts";

const SUPPORT_WORD = anyOf({
  testData: /fixtures?|mocks?|stubs|goldens?|snapshots/,
  testHelpers: /test(?:ing)?[-_]?(?:utils?|helpers?|support|cases|files)/,
});
const SUPPORT_NAME = new RegExp(`(?:^|/)(_*(?:${SUPPORT_WORD.source})_*)(?=[/.])`, "i");
const SCRIPT = /\.(py|[cm]?[jt]sx?)$/;
/** Files of the same package use these without naming them, so only a whole folder can be known to serve tests. */
const IN_PACKAGES = /\.(go|java|kt)$/;
const IN_CLASSES = /\.(java|kt)$/;
const isCode = (path: string) => SCRIPT.test(path) || IN_PACKAGES.test(path);

/**
 * Changed files that are among the source but serve only the tests: they are named like fixtures or helpers,
 * and no other code names them. Left in the fix, they would be something that only the real fix supplies.
 */
export async function supportAmongSource(
  repository: Repository,
  commit: string,
  source: string[],
  isTest: (path: string) => boolean,
): Promise<string[]> {
  const support: string[] = [];
  for (const path of source) {
    const word = SUPPORT_NAME.exec(path)?.[1];
    if (!word || (IN_PACKAGES.test(path) && !path.includes(`${word}/`))) continue;
    const users = await repository.filesMatching(commit, mention(word));
    if (users.every((user) => isTest(user) || !isCode(user) || SUPPORT_NAME.test(user) || /\.config\./.test(user)))
      support.push(path);
  }
  // If the change has no other code, these files are the fix.
  return source.some((path) => !support.includes(path) && isCode(path)) ? support : [];
}

/** The files of the suite that a change touched, or that use a snapshot, a helper or a fixture that it touched. */
export async function affectedTests(
  repository: Repository,
  commit: string,
  changed: string[],
  suite: string[],
): Promise<string[]> {
  const patterns = [...new Set(changed.flatMap(usesOf))].slice(0, 200);
  const users = patterns.length > 0 ? await repository.filesMatching(commit, ...patterns) : [];
  return suite.filter(
    (file) => users.includes(file) || changed.some((path) => path === file || isSnapshotOf(path, file)),
  );
}

/** Whether a file of the suite may load one of `paths` without naming it, by reading the folders below its own. */
export async function loadsAny(tree: Tree, suite: string[], paths: string[]): Promise<boolean> {
  const above = suite.filter((file) => paths.some((path) => isUnder(path, folderOf(file))));
  return (await tree.texts(above)).some((text) =>
    /readdir|\b(fast-?)?glob(by|Sync)?\b|require-?(dir|all)|require\.context/i.test(text),
  );
}

/** Patterns for the lines with which other files would use this one. */
function usesOf(path: string): string[] {
  const { dir, name } = posix.parse(path);
  const folder = posix.basename(dir);
  const isDistinctive = (word: string) => /^[\w.-]{3,}$/.test(word) && !/^(tests?|index|__\w+__)$/.test(word);
  if (path.endsWith("_test.go")) return [];
  if (!SCRIPT.test(path) && !IN_CLASSES.test(path)) return [name, folder].filter(isDistinctive).map(mention);
  if (/^(index|__init__)$/.test(name)) return [folder].filter(isDistinctive).map(mention);
  if (!isDistinctive(name)) return [];
  if (IN_CLASSES.test(path)) return [`(^|[^[:alnum:]_])${escaped(name)}([^[:alnum:]_]|$)`];
  // A module of the same name in another package is not this one.
  const parentPackage = `(\\.+|([^ ]*\\.)?${/^\w+$/.test(folder) ? folder : "_"})`;
  const imported = `^ *((from|import) (${parentPackage}\\.?)?|from ${parentPackage} import (.*[ (])?)${escaped(name)}([ .,)]|$)`;
  return [inPath(name), imported];
}

const escaped = (name: string) => name.replaceAll(".", "\\.");

/** A pattern for a name as the last part of a path in quotes, or as a folder in one. */
function inPath(name: string): string {
  return `/${escaped(name)}(\\.[a-z]+)?["'\`]|["'\`/]${escaped(name)}(/|\\.[a-z]+["'\`])`;
}

/** A pattern for a name in a quoted path, or anywhere in an import of Python or Java. */
function mention(name: string): string {
  return `${inPath(name)}|^ *(from|import) (.*[ .])?${escaped(name)}([ .,]|$)`;
}

function isSnapshotOf(path: string, testFile: string): boolean {
  const { dir, base, name } = posix.parse(testFile);
  return [`${base}.snap`, `${name}.ambr`].some((snapshot) => path === posix.join(dir, "__snapshots__", snapshot));
}
