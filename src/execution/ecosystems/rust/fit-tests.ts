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
import type { Fitting } from "../ecosystem.ts";
import { moduleIn, otherPlaceOf, parentsOf } from "./modules.ts";

/**
 * Tests inside a source file lean on it: on its imports, on what it derives for them, and on its place. A correct fix may
 * differ from the real one in each.
 */
export async function fitTests({ submitted, trusted, differing }: Fitting): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const textOf = async (path: string) => files.get(path) ?? submitted.exactText(path);
  const paths = differing.filter((one) => one.endsWith(".rs") && trusted.has(one));
  if (paths.length === 0) return files;
  const known = await modulesOf(submitted);
  for (const path of paths) {
    const other = otherPlaceOf(path);
    const place = submitted.has(path) ? path : submitted.has(other) && !trusted.has(other) ? other : undefined;
    if (!place) continue;
    const real = await trusted.exactText(path);
    const given = await textOf(place);
    const text = withDerives(place === path ? given : withTestsOf(given, real), real);
    const ours = parseRust(text);
    const theirs = parseRust(real);
    const lackedIn = (own: Body, twin: Body) => lackedImports(text, own, real, twin, known);
    const lacked = lackedIn(ours, theirs);
    const modules = ours.items.flatMap(({ isTest, body, start, end }) =>
      isTest && body ? text.slice(start, end) : [],
    );
    for (const child of filesOfTests(submitted, path, testModules(real))) {
      const tests = await textOf(child);
      files.set(child, tests + importsFor(tests, lacked, true));
      modules.push(tests);
    }
    const inside = firstTestAt(text) < 0 ? text : edited(text, importEdits(text, ours, theirs, lackedIn, lacked));
    files.set(place, inside + importsThroughSuper(modules.join("\n"), lacked, text, ours));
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
    (path) => isNamed(path) && parentsOf(tree, path).some((one) => [parent, otherPlaceOf(parent)].includes(one)),
  );
}

function withDerives(text: string, real: string): string {
  if (!real.includes("cfg_attr")) return text;
  const own = derivesOf(text);
  const lacked = lackedBy(text, own);
  const edits = [...derivesOf(real)].flatMap(([type, { inTests }]): RustEdit[] => {
    const at = own.get(type)?.item.headAt;
    const traits = lacked(type, inTests);
    return at === undefined || traits.length === 0
      ? []
      : [{ start: at, end: at, text: `#[cfg_attr(test, derive(${traits}))] ` }];
  });
  return edited(text, edits);
}

/** The imports go inside the tests, so that code which forgot one of its own still fails to compile. */
function importEdits(
  text: string,
  ours: Body,
  theirs: Body,
  lackedIn: (ours: Body, theirs: Body) => Lacked[],
  lacked = lackedIn(ours, theirs),
): RustEdit[] {
  return ours.items.flatMap(({ key, isTest, body, headAt, insideAt: at, end }): RustEdit[] => {
    const twin = theirs.items.find((item) => item.key === key)?.body;
    if (!isTest) return body && twin ? importEdits(text, body, twin, lackedIn) : [];
    if (at === undefined || !/^(mod|fn) /.test(key)) return [];
    return [{ start: at, end: at, text: importsFor(text.slice(headAt, end), lacked, key.startsWith("mod ")) }];
  });
}

interface Lacked extends Import {
  /** It is the import of all that is in an enum or a module which the submission has too. */
  isOfKnown?: boolean;
}

/** What the real fix imports in a scope, under names that the submission's has no meaning for. An export is its to make. */
function lackedImports(text: string, ours: Body, real: string, theirs: Body, modules: Set<string>): Lacked[] {
  const own = importsIn(text, ours);
  const bound = new Set([...own.map(({ name }) => name), ...ours.items.map(({ key }) => key.split(" ")[1])]);
  const isEnum = (name = "") => ours.items.some(({ key }) => key.startsWith(`enum ${name} `));
  const items = theirs.items.filter((item) => !isExport(real, item));
  return importsIn(real, { ...theirs, items })
    .filter(({ path, name }) => (/^[*_]$/.test(name) ? own.every((one) => one.path !== path) : !bound.has(name)))
    .map((one) => {
      const holder = /^(?:self::)?(\w+)::\*$/.exec(one.path)?.[1];
      if (isEnum(holder)) return { ...one, path: `self::${holder}::*`, isOfKnown: true };
      const steps = /^(?:crate|super|self)::(.*)\*$/.exec(one.path)?.[1]?.split("::");
      return {
        ...one,
        isOfKnown: steps?.every((step) => /^(super|[A-Z]\w*|)$/.test(step) || modules.has(step)) ?? false,
      };
    });
}

/** Tests that spell out `super::Name` need it in the file itself. That hides nothing where no other code has the name. */
function importsThroughSuper(tests: string, lacked: Lacked[], text: string, { items }: Body): string {
  if (lacked.length === 0) return "";
  const words = wordsOf(tests);
  const asked = new Set([
    ...importsAmong(words).map(({ path }) => /^super::(\w+)/.exec(path)?.[1]),
    ...words.filter((word, at) => /^\w+$/.test(word) && words[at - 3] === "super" && isQualified(words, at)),
  ]);
  for (const { isTest, start, end } of items)
    if (!isTest) for (const word of plainNames(wordsOf(text.slice(start, end)))) asked.delete(word);
  return lacked
    .filter(({ name }) => asked.has(name))
    .map(({ path, name, gates }) => `\n${gates}#[cfg(test)] #[allow(unused_imports)] use ${path} as ${name};\n`)
    .join("");
}

/** A trait is used without being named, but only the standard library is sure to be there for every submission. */
function importsFor(tests: string, lacked: Lacked[], isModule: boolean): string {
  if (lacked.length === 0) return "";
  const words = wordsOf(tests);
  const own = importsAmong(words);
  if (isModule && !own.some(({ path }) => path === "super::*")) return "";
  const named = new Set(plainNames(words));
  const declared = words.filter((_, at) => /^(fn|mod|struct|enum|trait|type|const|static)$/.test(words[at - 1] ?? ""));
  const taken = new Set([...own.map(({ name }) => name), ...declared].filter((name) => !/^[*_]$/.test(name)));
  return lacked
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
const isQualified = (words: string[], at: number) =>
  words[at - 1] === "." ? words[at - 2] !== "." : words[at - 1] === ":" && words[at - 2] === ":";

/** The words that are looked up in their scope, with those that a format string takes from it. */
const plainNames = (words: string[]) =>
  words.flatMap((word, at) => {
    if (word.includes('"')) return word.match(/(?<=\{)\w+(?=[:}])|\w+(?=\$)/g) ?? [];
    return /^\w+$/.test(word) && word !== "_" && !isQualified(words, at) ? word : [];
  });
