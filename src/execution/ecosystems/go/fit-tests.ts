import { folderOf } from "../../../core/folders.ts";
import { groupBy } from "../../../core/memo.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { Fitting } from "../ecosystem.ts";

const NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'/g;
const WORD = /[\p{L}\p{N}_]+/gu;

const isSource = (path: string) => path.endsWith(".go") && !path.endsWith("_test.go");

/**
 * Tests share the names of their package, and a submission cannot know which the hidden ones take. Where it chose the
 * same for a helper of its own, theirs gets another.
 */
export async function fitTests({ submitted, trusted, differing }: Fitting): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const edited = differing.filter((path) => isSource(path) && submitted.has(path));
  for (const [folder, own] of groupBy(edited, folderOf)) {
    const beside = (tree: Tree) => tree.paths.filter((path) => path.endsWith(".go") && folderOf(path) === folder);
    const paths = beside(submitted).filter((path) => !isSource(path));
    const tests = await submitted.texts(paths);
    const declared = new Set((await submitted.texts(own)).flatMap(privateNamesIn));
    const clashes = new Set(tests.flatMap(privateNamesIn).filter((name) => declared.has(name)));
    if (clashes.size === 0) continue;
    const real = await trusted.texts(beside(trusted).filter(isSource));
    const inFix = new Set(real.flatMap((text) => text.replace(NOT_CODE, " ").match(WORD) ?? []));
    for (const path of paths) files.set(path, renamed(await submitted.exactText(path), clashes, inFix));
  }
  return files;
}

/** What a file declares for its whole package, and for no other. */
function privateNamesIn(text: string): string[] {
  const code = text.replace(NOT_CODE, '""');
  const lines = [...code.matchAll(/^(?:func|var|const|type) +(.*)/gm)].map(([, rest = ""]) => rest);
  for (const [, block = ""] of code.matchAll(/^(?:var|const|type) *\(([\s\S]*?)^\)/gm))
    lines.push(...(block.match(/(?<=^\t)\S.*/gm) ?? []));
  const names = lines.flatMap((line) => /^\w+(, *\w+)*/.exec(line)?.[0].split(/, */) ?? []);
  return names.filter((name) => /^[a-z]/.test(name) && name !== "init" && name !== "main");
}

/** A name that the real fix has too may be one of its fields or methods, and there it stays. */
function renamed(text: string, names: Set<string>, inFix: Set<string>): string {
  return text.replace(new RegExp(`${NOT_CODE.source}|${WORD.source}`, "gu"), (word, at: number) => {
    if (!names.has(word)) return word;
    const isMember =
      /(?<!\.)\.$/.test(text.slice(Math.max(0, at - 2), at)) ||
      /^:[^=]/.test(text.slice(at + word.length, at + word.length + 2));
    return isMember && inFix.has(word) ? word : `${word}OfTests`;
  });
}
