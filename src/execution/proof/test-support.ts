import { posix } from "node:path";
import type { Repository } from "../../repository/repository.ts";

const SUPPORT_NAME =
  /(?:^|\/)(_*(?:fixtures?|mocks?|stubs|goldens?|snapshots|test(?:ing)?[-_]?(?:utils?|helpers?|support|cases|files))_*)(?=[/.])/i;
const SCRIPT = /\.(py|[cm]?[jt]sx?)$/;
/** Other files of their package use these without naming them, so only a whole folder can be told to serve tests. */
const IN_PACKAGES = /\.(go|java|kt)$/;
const isCode = (path: string) => SCRIPT.test(path) || IN_PACKAGES.test(path);

/**
 * Changed files that stand among the source but serve only the tests: they are named like fixtures or helpers,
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
  // With no other code in the change, these are what it is about.
  return source.some((path) => !support.includes(path) && isCode(path)) ? support : [];
}

/** The files of the suite that a change touched, or that use a snapshot, a helper or a fixture that it touched. */
export async function affectedTests(
  repository: Repository,
  commit: string,
  changed: string[],
  suite: string[],
): Promise<string[]> {
  const names = changed.flatMap((path) => {
    const { dir, name } = posix.parse(path);
    return SCRIPT.test(path) && !/^(index|__init__)$/.test(name) ? [name] : [name, posix.basename(dir)];
  });
  const telling = [...new Set(names)]
    .filter((name) => /^[\w.-]{3,}$/.test(name) && !/^(tests?|index|__\w+__)$/.test(name))
    .slice(0, 200);
  const users = telling.length > 0 ? await repository.filesMatching(commit, mention(...telling)) : [];
  return suite.filter(
    (file) => users.includes(file) || changed.some((path) => path === file || isSnapshotOf(path, file)),
  );
}

/** A pattern for a name as the last part of a path in quotes, as a folder in one, or in an import of Python or Java. */
function mention(...names: string[]): string {
  const name = `(${names.map((one) => one.replaceAll(".", "\\.")).join("|")})`;
  return `/${name}(\\.[a-z]+)?["'\`]|["'\`/]${name}(/|\\.[a-z]+["'\`])|^ *(from|import) (.*[ .])?${name}([ .,]|$)`;
}

function isSnapshotOf(path: string, testFile: string): boolean {
  const { dir, base, name } = posix.parse(testFile);
  return [`${base}.snap`, `${name}.ambr`].some((snapshot) => path === posix.join(dir, "__snapshots__", snapshot));
}
