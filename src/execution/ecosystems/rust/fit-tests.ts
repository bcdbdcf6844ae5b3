import { derivesOf, lackedBy } from "../../../repository/code/rust-derives.ts";
import { type Import, importsAmong, importsIn, isExport } from "../../../repository/code/rust-imports.ts";
import {
  type Body,
  edited,
  firstTestAt,
  parseRust,
  type RustEdit,
  wordsOf,
} from "../../../repository/code/rust-items.ts";
import { testModules, withTestsOf } from "../../../repository/code/rust-tests.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { TreesToFit } from "../ecosystem.ts";
import { moduleIn, otherPlaceOf, parentsOf } from "./modules.ts";

/**
 * Tests inside a source file depend on that file's imports, on what it derives for them, and on its path. A correct fix
 * may differ from the real one in each.
 */
export async function fitTests({ submitted, trusted, differing }: TreesToFit): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const textOf = async (path: string) => files.get(path) ?? submitted.exactText(path);
  const paths = differing.filter((path) => path.endsWith(".rs") && trusted.has(path));
  if (paths.length === 0) return files;
  const knownModules = await modulesOf(submitted);
  for (const path of paths) {
    const other = otherPlaceOf(path);
    const isMoved = !submitted.has(path) && submitted.has(other) && !trusted.has(other);
    const place = isMoved ? other : path;
    if (!submitted.has(place)) continue;
    const real = await trusted.exactText(path);
    const submittedText = await textOf(place);
    const text = withDerives(place === path ? submittedText : withTestsOf(submittedText, real), real);
    const submittedBody = parseRust(text);
    const realBody = parseRust(real);
    const missingIn = (body: Body, realTwin: Body) => missingImports(text, body, real, realTwin, knownModules);
    const missing = missingIn(submittedBody, realBody);
    const modules = submittedBody.items.flatMap(({ isTest, body, start, end }) =>
      isTest && body ? text.slice(start, end) : [],
    );
    for (const child of filesOfTests(submitted, path, testModules(real))) {
      const tests = await textOf(child);
      files.set(child, tests + importsFor(tests, missing, true));
      modules.push(tests);
    }
    const inside =
      firstTestAt(text) < 0 ? text : edited(text, importEdits(text, submittedBody, realBody, missingIn, missing));
    files.set(place, inside + importsThroughSuper(modules.join("\n"), missing, text, submittedBody));
  }
  return files;
}

/** The names of the modules in files, and of those within one. */
async function modulesOf(tree: Tree): Promise<Set<string>> {
  const paths = tree.paths.filter((path) => path.endsWith(".rs"));
  const inline = (await tree.texts(paths)).flatMap((text) => [...text.matchAll(/\bmod\s+(\w+)\s*\{/g)]);
  return new Set([...paths.map(moduleIn), ...inline.map(([, name = ""]) => name)]);
}

function filesOfTests(tree: Tree, parent: string, modules: string[]): string[] {
  const isNamed = (path: string) => path.endsWith(".rs") && modules.includes(moduleIn(path));
  return tree.paths.filter(
    (path) => isNamed(path) && parentsOf(tree, path).some((file) => [parent, otherPlaceOf(parent)].includes(file)),
  );
}

function withDerives(text: string, real: string): string {
  if (!real.includes("cfg_attr")) return text;
  const derives = derivesOf(text);
  const missingTraits = lackedBy(text, derives);
  const edits = [...derivesOf(real)].flatMap(([type, { inTests }]): RustEdit[] => {
    const offset = derives.get(type)?.item.headAt;
    const traits = missingTraits(type, inTests);
    return offset === undefined || traits.length === 0
      ? []
      : [{ start: offset, end: offset, text: `#[cfg_attr(test, derive(${traits}))] ` }];
  });
  return edited(text, edits);
}

/** The imports go inside the tests, so that code which forgot one of its own still fails to compile. */
function importEdits(
  text: string,
  submittedBody: Body,
  realBody: Body,
  missingIn: (submittedBody: Body, realBody: Body) => MissingImport[],
  missing = missingIn(submittedBody, realBody),
): RustEdit[] {
  return submittedBody.items.flatMap(({ key, isTest, body, headAt, insideAt: at, end }): RustEdit[] => {
    const twin = realBody.items.find((item) => item.key === key)?.body;
    if (!isTest) return body && twin ? importEdits(text, body, twin, missingIn) : [];
    if (at === undefined || !/^(mod|fn) /.test(key)) return [];
    return [{ start: at, end: at, text: importsFor(text.slice(headAt, end), missing, key.startsWith("mod ")) }];
  });
}

interface MissingImport extends Import {
  /** It is a glob import from an enum or a module that the submission has too. */
  isOfKnown?: boolean;
}

/** The real fix's imports in a scope whose names the submission does not define. Exports are left to the submission. */
function missingImports(
  text: string,
  submittedBody: Body,
  real: string,
  realBody: Body,
  modules: Set<string>,
): MissingImport[] {
  const present = importsIn(text, submittedBody);
  const bound = new Set([
    ...present.map(({ name }) => name),
    ...submittedBody.items.map(({ key }) => key.split(" ")[1]),
  ]);
  const isEnum = (name = "") => submittedBody.items.some(({ key }) => key.startsWith(`enum ${name} `));
  const items = realBody.items.filter((item) => !isExport(real, item));
  return importsIn(real, { ...realBody, items })
    .filter(({ path, name }) =>
      /^[*_]$/.test(name) ? present.every((other) => other.path !== path) : !bound.has(name),
    )
    .map((realImport) => {
      const owner = /^(?:self::)?(\w+)::\*$/.exec(realImport.path)?.[1];
      if (isEnum(owner)) return { ...realImport, path: `self::${owner}::*`, isOfKnown: true };
      const steps = /^(?:crate|super|self)::(.*)\*$/.exec(realImport.path)?.[1]?.split("::");
      return {
        ...realImport,
        isOfKnown: steps?.every((step) => /^(super|[A-Z]\w*|)$/.test(step) || modules.has(step)) ?? false,
      };
    });
}

/**
 * Tests that write `super::Name` need the import in the file itself. That hides no error if no other code uses the
 * name.
 */
function importsThroughSuper(tests: string, missing: MissingImport[], text: string, { items }: Body): string {
  if (missing.length === 0) return "";
  const words = wordsOf(tests);
  const asked = new Set([
    ...importsAmong(words).map(({ path }) => /^super::(\w+)/.exec(path)?.[1]),
    ...words.filter((word, index) => /^\w+$/.test(word) && words[index - 3] === "super" && isQualified(words, index)),
  ]);
  for (const { isTest, start, end } of items)
    if (!isTest) for (const word of plainNames(wordsOf(text.slice(start, end)))) asked.delete(word);
  return missing
    .filter(({ name }) => asked.has(name))
    .map(({ path, name, gates }) => `\n${gates}#[cfg(test)] #[allow(unused_imports)] use ${path} as ${name};\n`)
    .join("");
}

/** A trait is used without being named, but only the standard library is sure to be there for every submission. */
function importsFor(tests: string, missing: MissingImport[], isModule: boolean): string {
  if (missing.length === 0) return "";
  const words = wordsOf(tests);
  const present = importsAmong(words);
  if (isModule && !present.some(({ path }) => path === "super::*")) return "";
  const named = new Set(plainNames(words));
  const declared = words.filter((_, index) =>
    /^(fn|mod|struct|enum|trait|type|const|static)$/.test(words[index - 1] ?? ""),
  );
  const taken = new Set([...present.map(({ name }) => name), ...declared].filter((name) => !/^[*_]$/.test(name)));
  return missing
    .filter(
      ({ path, name, isOfKnown }) =>
        !taken.has(name) && (named.has(name) || isOfKnown || /^(::)?(std|core)::/.test(path)),
    )
    .map(({ path, name, gates }) => {
      const from = isModule ? path.replace(/^super::/, "super::super::").replace(/^self::/, "super::") : path;
      return ` ${gates}#[allow(unused_imports)] use ${from}${name === "*" ? "" : ` as ${name}`};`;
    })
    .join("");
}

/** After `::` or one dot. Two dots make a range. */
const isQualified = (words: string[], index: number) =>
  words[index - 1] === "." ? words[index - 2] !== "." : words[index - 1] === ":" && words[index - 2] === ":";

/** The words that are looked up in their scope, with those that a format string takes from it. */
const plainNames = (words: string[]) =>
  words.flatMap((word, index) => {
    if (word.includes('"')) return word.match(/(?<=\{)\w+(?=[:}])|\w+(?=\$)/g) ?? [];
    return /^\w+$/.test(word) && word !== "_" && !isQualified(words, index) ? word : [];
  });
