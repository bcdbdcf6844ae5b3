import { folderOf } from "../../../common/folders.ts";
import { groupBy } from "../../../common/grouping.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { TreesToFit } from "../ecosystem.ts";

const NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'/g;
const WORD = /[\p{L}\p{N}_]+/gu;

interface GoFile {
  path: string;
  text: string;
  /** The text with blanks for its comments and strings. */
  code: string;
  packageName: string | undefined;
}

const isTest = ({ path }: { path: string }) => path.endsWith("_test.go");

/**
 * Tests share their package's namespace, and a submission cannot know which names the hidden tests use. If it chose the
 * same name as one of their helpers or imports, that helper or import is renamed.
 */
export async function fitTests({ submitted, trusted, differing }: TreesToFit): Promise<Map<string, string>> {
  const fitted = new Map<string, string>();
  const edited = differing.filter((path) => path.endsWith(".go") && !isTest({ path }) && submitted.has(path));
  for (const [folder, editedPaths] of groupBy(edited, folderOf)) {
    for (const [packageName, files] of groupBy(await filesIn(submitted, folder), (file) => file.packageName)) {
      const tests = files.filter(isTest);
      const changed = files.filter(({ path }) => editedPaths.includes(path));
      const declared = new Set(changed.flatMap(privateNamesIn));
      const taken = new Set([...declared, ...changed.flatMap((file) => [...importsIn(file).keys()])]);
      const clashes = new Set(tests.flatMap(privateNamesIn).filter((name) => taken.has(name)));
      const importedBy = (file: GoFile) => [...importsIn(file).keys()].filter((name) => declared.has(name));
      if (clashes.size === 0 && tests.flatMap(importedBy).length === 0) continue;
      const fix = (await filesIn(trusted, folder)).filter((file) => file.packageName === packageName && !isTest(file));
      // If the real fix declares the same name, the two declarations are built for different systems, and do not clash.
      for (const name of fix.flatMap(privateNamesIn)) clashes.delete(name);
      const members = new Set([...fix, ...tests].flatMap(({ code }) => [...membersIn(code).values()]));
      for (const file of tests) {
        const imported = importedBy(file);
        fitted.set(file.path, renamed(withAliases(file, imported), new Set([...clashes, ...imported]), members));
      }
    }
  }
  return fitted;
}

async function filesIn(tree: Tree, folder: string): Promise<GoFile[]> {
  const files: GoFile[] = [];
  for (const path of tree.paths.filter((file) => file.endsWith(".go") && folderOf(file) === folder))
    files.push(goFile(path, await tree.exactText(path)));
  return files;
}

function goFile(path: string, text: string): GoFile {
  const code = text.replace(NOT_CODE, (part) => " ".repeat(part.length));
  return { path, text, code, packageName: /\bpackage\s+(\S+)/.exec(code)?.[1] };
}

/**
 * The names that a file's imports bind. An import without an alias maps to the offset at which one could be inserted.
 */
function importsIn({ text, code }: GoFile): Map<string, number | undefined> {
  const names = new Map<string, number | undefined>();
  for (const { 0: block, index: start } of code.matchAll(/(?<=^import\b)[ \t]*(\([^)]*|.*)/gm)) {
    const specs = text.slice(start, start + block.length).matchAll(/(?<=^|[(;])[ \t]*([\w.]+[ \t]+)?("[^"]*")/gm);
    for (const { 0: spec, 1: alias, 2: quoted = "", index } of specs) {
      const name = alias?.trim() ?? /(\w+)([./]v\d+)?"$/.exec(quoted)?.[1];
      if (name) names.set(name, alias ? undefined : start + index + spec.length - quoted.length);
    }
  }
  return names;
}

function withAliases(file: GoFile, names: string[]): GoFile {
  const places = [...importsIn(file)].filter(([name]) => names.includes(name)).reverse();
  let { text } = file;
  for (const [name, offset] of places)
    if (offset !== undefined) text = `${text.slice(0, offset)}${name} ${text.slice(offset)}`;
  return places.length === 0 ? file : goFile(file.path, text);
}

/** The unexported names that a file declares for its whole package. */
function privateNamesIn({ code }: GoFile): string[] {
  const lines = [...code.matchAll(/^(?:func|var|const|type) +(.*)/gm)].map(([, rest = ""]) => rest);
  for (const [, block = ""] of code.matchAll(/^(?:var|const|type) *\(([\s\S]*?)^\)/gm))
    lines.push(...(block.match(/(?<=^\t)\S.*/gm) ?? []));
  const names = lines.flatMap((line) => /^\w+(, *\w+)*/.exec(line)?.[0].split(/, */) ?? []);
  return names.filter((name) => /^[a-z]/.test(name) && name !== "init" && name !== "main");
}

/**
 * The names of the fields and methods that a file declares, by their offsets. An embedded type has no name of its own.
 */
function membersIn(code: string): Map<number, string> {
  const members = new Map<number, string>();
  const isInType: boolean[] = [];
  const tokens = /\b(struct|interface)\s*\{|[{}]|(?<=[{;\n]\s*)\w+(?:, *\w+)*(?=\(|[ \t]+[^\s;}])/g;
  for (const { 0: token, index } of code.matchAll(tokens)) {
    if (token === "}") isInType.pop();
    else if (token.endsWith("{")) isInType.push(token !== "{");
    else if (isInType.at(-1)) for (const name of token.matchAll(WORD)) members.set(index + name.index, name[0]);
  }
  for (const { 0: head, 1: name = "", index } of code.matchAll(/^func *\([^()]*\) *(\w+)/gm))
    members.set(index + head.length - name.length, name);
  return members;
}

/** Fields and methods share no scope with the package, and keep their names. */
function renamed({ text, code }: GoFile, names: Set<string>, members: Set<string>): string {
  const declarations = membersIn(code);
  return text.replace(WORD, (word, offset: number) => {
    if (!names.has(word) || !code.startsWith(word, offset) || declarations.has(offset)) return word;
    const before = code.slice(0, offset).trimEnd();
    const after = code.slice(offset + word.length);
    const line = code.slice(code.lastIndexOf("\n", offset) + 1, offset);
    const isKey = /[{,]$/.test(before.slice(-1)) && /^:[^=]/.test(after) && !/\bcase\b[^:{]*$/.test(line);
    const isSelected = /(?<!\.)\.$/.test(before.slice(-2));
    return members.has(word) && (isKey || isSelected) ? word : `${word}OfTests`;
  });
}
