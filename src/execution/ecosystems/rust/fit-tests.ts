import { derivesOf, lackedBy } from "../../../repository/code/rust-derives.ts";
import {
  type Body,
  conditionsOf,
  type Edit,
  edited,
  firstTestAt,
  parseRust,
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
  for (const path of differing.filter((one) => one.endsWith(".rs") && trusted.has(one))) {
    const other = otherPlaceOf(path);
    const place = submitted.has(path) ? path : submitted.has(other) && !trusted.has(other) ? other : undefined;
    if (!place) continue;
    const [real, given] = [await trusted.exactText(path), await textOf(place)];
    const text = withDerives(place === path ? given : withTestsOf(given, real), real);
    const [ours, theirs] = [parseRust(text), parseRust(real)];
    const lacked = lackedImports(text, ours, real, theirs);
    const modules = ours.items.flatMap(({ isTest, body, start, end }) =>
      isTest && body ? text.slice(start, end) : [],
    );
    for (const child of filesOfTests(submitted, path, testModules(real))) {
      const tests = await textOf(child);
      files.set(child, tests + importsFor(tests, lacked, true));
      modules.push(tests);
    }
    const inside = firstTestAt(text) < 0 ? text : edited(text, importEdits(text, ours, real, theirs, lacked));
    files.set(place, inside + importsThroughSuper(modules.join("\n"), lacked, text, ours));
  }
  return files;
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
  const edits = [...derivesOf(real)].flatMap(([type, { inTests }]): Edit[] => {
    const [at, traits] = [own.get(type)?.item.headAt, lacked(type, inTests)];
    return at === undefined || traits.length === 0
      ? []
      : [{ start: at, end: at, text: `#[cfg_attr(test, derive(${traits}))] ` }];
  });
  return edited(text, edits);
}

/** The imports go inside the tests, so that code which forgot one of its own still fails to compile. */
function importEdits(text: string, ours: Body, real: string, theirs: Body, lacked: Import[]): Edit[] {
  return ours.items.flatMap(({ key, isTest, body, headAt, insideAt: at, end }): Edit[] => {
    const twin = theirs.items.find((item) => item.key === key)?.body;
    if (!isTest) return body && twin ? importEdits(text, body, real, twin, lackedImports(text, body, real, twin)) : [];
    if (at === undefined || !/^(mod|fn) /.test(key)) return [];
    return [{ start: at, end: at, text: importsFor(text.slice(headAt, end), lacked, key.startsWith("mod ")) }];
  });
}

interface Import {
  path: string;
  /** The name that it binds. */
  name: string;
  gates: string;
  /** It is the import of all variants of an enum that the submission has too. */
  isOfEnum?: boolean;
}

/** What the real fix imports in a scope, under names that the submission's has no meaning for. An export is its to make. */
function lackedImports(text: string, ours: Body, real: string, theirs: Body): Import[] {
  const own = importsIn(text, ours);
  const bound = new Set([...own.map(({ name }) => name), ...ours.items.map(({ key }) => key.split(" ")[1])]);
  const isEnum = (name = "") => ours.items.some(({ key }) => key.startsWith(`enum ${name} `));
  const items = theirs.items.filter(({ headAt, end }) => !/^pub\s+use\b/.test(real.slice(headAt, end)));
  return importsIn(real, { ...theirs, items })
    .filter(({ path, name }) => (/^[*_]$/.test(name) ? own.every((one) => one.path !== path) : !bound.has(name)))
    .map((one) => {
      const holder = /^(?:self::)?(\w+)::\*$/.exec(one.path)?.[1];
      return isEnum(holder) ? { ...one, path: `self::${holder}::*`, isOfEnum: true } : one;
    });
}

/** Tests that spell out `super::Name` need it in the file itself. That hides nothing where no other code has the name. */
function importsThroughSuper(tests: string, lacked: Import[], text: string, { items }: Body): string {
  if (lacked.length === 0) return "";
  const words = wordsOf(tests);
  const asked = new Set([
    ...importsAmong(words).map(({ path }) => /^super::(\w+)/.exec(path)?.[1]),
    ...words.filter((word, at) => /^\w+$/.test(word) && words[at - 3] === "super" && isQualified(words, at)),
  ]);
  for (const { isTest, start, end } of items)
    if (!isTest) for (const word of wordsOf(text.slice(start, end))) asked.delete(word);
  return lacked
    .filter(({ name }) => asked.has(name))
    .map(({ path, name, gates }) => `\n${gates}#[cfg(test)] #[allow(unused_imports)] use ${path} as ${name};\n`)
    .join("");
}

/** A trait is used without being named, but only the standard library is sure to be there for every submission. */
function importsFor(tests: string, lacked: Import[], isModule: boolean): string {
  if (lacked.length === 0) return "";
  const words = wordsOf(tests);
  const own = importsAmong(words);
  if (isModule && !own.some(({ path }) => path === "super::*")) return "";
  const named = new Set(words.filter((word, at) => /^\w+$/.test(word) && word !== "_" && !isQualified(words, at)));
  const declared = words.filter((_, at) => /^(fn|mod|struct|enum|trait|type|const|static)$/.test(words[at - 1] ?? ""));
  const taken = new Set([...own.map(({ name }) => name), ...declared].filter((name) => !/^[*_]$/.test(name)));
  return lacked
    .filter(
      ({ path, name, isOfEnum }) =>
        !taken.has(name) && (named.has(name) || isOfEnum || /^(::)?(std|core)::/.test(path)),
    )
    .map(({ path, name, gates }) => {
      const from = isModule ? path.replace(/^super::/, "super::super::").replace(/^self::/, "super::") : path;
      return ` ${gates}#[allow(unused_imports)] use ${from}${name === "*" ? "" : ` as ${name}`};`;
    })
    .join("");
}

const isQualified = (words: string[], at: number) =>
  words[at - 1] === "." || (words[at - 1] === ":" && words[at - 2] === ":");

function importsIn(text: string, { items }: Body): Import[] {
  return items.flatMap((item) => {
    const { key, headAt, end } = item;
    if (!key.startsWith("use ")) return [];
    const gates = conditionsOf(item).join("");
    return importsAmong(wordsOf(text.slice(headAt, end)), gates.replace(/\s+/g, " "));
  });
}

/** Each leaf of each `use` among these tokens. */
function importsAmong(words: string[], gates = ""): Import[] {
  const imports: Import[] = [];
  for (let at = words.indexOf("use"); at >= 0; at = words.indexOf("use", at)) {
    const prefixes = [""];
    let [leaf, alias] = ["", ""];
    for (let word = words[++at]; word !== undefined; word = words[++at]) {
      if (word === "as") alias = words[++at] ?? "";
      else if (word === "{") prefixes.push(prefixes.at(-1) + leaf);
      else if (!/^[,;}]$/.test(word)) leaf += word;
      else if (leaf) {
        const path = (prefixes.at(-1) + leaf).replace(/::self$/, "");
        imports.push({ path, name: alias || path.replace(/.*::/, ""), gates });
      }
      if (/^[{,;}]$/.test(word)) [leaf, alias] = ["", ""];
      if (word === "}") prefixes.pop();
      if (word === ";") break;
    }
  }
  return imports;
}
