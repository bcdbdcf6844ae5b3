import { folderOf } from "../../../core/folders.ts";
import { groupBy } from "../../../core/memo.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { Fitting } from "../ecosystem.ts";

const NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'/g;
const WORD = /[\p{L}\p{N}_]+/gu;

interface GoFile {
  path: string;
  text: string;
  /** The text with blanks for its comments and strings. */
  code: string;
  /** The name of its package. */
  holder: string | undefined;
}

const isTest = ({ path }: { path: string }) => path.endsWith("_test.go");

/**
 * Tests share the names of their package, and a submission cannot know which the hidden ones take. Where it chose the
 * same for a helper of its own, theirs gets another.
 */
export async function fitTests({ submitted, trusted, differing }: Fitting): Promise<Map<string, string>> {
  const fitted = new Map<string, string>();
  const edited = differing.filter((path) => path.endsWith(".go") && !isTest({ path }) && submitted.has(path));
  for (const [folder, own] of groupBy(edited, folderOf)) {
    for (const [holder, files] of groupBy(await filesIn(submitted, folder), (file) => file.holder)) {
      const tests = files.filter(isTest);
      const declared = new Set(files.filter(({ path }) => own.includes(path)).flatMap(privateNamesIn));
      const clashes = new Set(tests.flatMap(privateNamesIn).filter((name) => declared.has(name)));
      if (clashes.size === 0) continue;
      const fix = (await filesIn(trusted, folder)).filter((file) => file.holder === holder && !isTest(file));
      // What stands beside the real fix's name of the same spelling is built for another system.
      for (const name of fix.flatMap(privateNamesIn)) clashes.delete(name);
      const members = new Set([...fix, ...tests].flatMap(({ code }) => [...membersIn(code).values()]));
      for (const file of tests) fitted.set(file.path, renamed(file, clashes, members));
    }
  }
  return fitted;
}

async function filesIn(tree: Tree, folder: string): Promise<GoFile[]> {
  const files: GoFile[] = [];
  for (const path of tree.paths.filter((one) => one.endsWith(".go") && folderOf(one) === folder)) {
    const text = await tree.exactText(path);
    const code = text.replace(NOT_CODE, (part) => " ".repeat(part.length));
    files.push({ path, text, code, holder: /\bpackage\s+(\S+)/.exec(code)?.[1] });
  }
  return files;
}

/** What a file declares for its whole package, and for no other. */
function privateNamesIn({ code }: GoFile): string[] {
  const lines = [...code.matchAll(/^(?:func|var|const|type) +(.*)/gm)].map(([, rest = ""]) => rest);
  for (const [, block = ""] of code.matchAll(/^(?:var|const|type) *\(([\s\S]*?)^\)/gm))
    lines.push(...(block.match(/(?<=^\t)\S.*/gm) ?? []));
  const names = lines.flatMap((line) => /^\w+(, *\w+)*/.exec(line)?.[0].split(/, */) ?? []);
  return names.filter((name) => /^[a-z]/.test(name) && name !== "init" && name !== "main");
}

/** The names of the fields and methods that a file declares, by their places. An embedded type has none of its own. */
function membersIn(code: string): Map<number, string> {
  const members = new Map<number, string>();
  const isInType: boolean[] = [];
  const signs = /\b(struct|interface)\s*\{|[{}]|(?<=[{;\n]\s*)\w+(?:, *\w+)*(?=\(|[ \t]+[^\s;}])/g;
  for (const { 0: sign, index } of code.matchAll(signs)) {
    if (sign === "}") isInType.pop();
    else if (sign.endsWith("{")) isInType.push(sign !== "{");
    else if (isInType.at(-1)) for (const name of sign.matchAll(WORD)) members.set(index + name.index, name[0]);
  }
  for (const { 0: head, 1: name = "", index } of code.matchAll(/^func *\([^()]*\) *(\w+)/gm))
    members.set(index + head.length - name.length, name);
  return members;
}

/** Fields and methods share no scope with the package, and keep their names. */
function renamed({ text, code }: GoFile, names: Set<string>, members: Set<string>): string {
  const declarations = membersIn(code);
  return text.replace(WORD, (word, at: number) => {
    if (!names.has(word) || !code.startsWith(word, at) || declarations.has(at)) return word;
    const [before, after] = [code.slice(0, at).trimEnd(), code.slice(at + word.length)];
    const line = code.slice(code.lastIndexOf("\n", at) + 1, at);
    const isKey = /[{,]$/.test(before.slice(-1)) && /^:[^=]/.test(after) && !/\bcase\b[^:{]*$/.test(line);
    const isSelected = /(?<!\.)\.$/.test(before.slice(-2));
    return members.has(word) && (isKey || isSelected) ? word : `${word}OfTests`;
  });
}
