import { posix } from "node:path";
import { moduleIn } from "../../execution/ecosystems/rust/modules.ts";
import type { Definition } from "../../repository/code/definition.ts";
import { definitionsOf, memberNames } from "../../repository/code/definitions.ts";
import { derivesOf, lackedBy } from "../../repository/code/rust-derives.ts";
import { surfaceOf } from "../../repository/code/rust-imports.ts";
import { splitFile } from "../../repository/history/inline-tests.ts";
import type { Repository } from "../../repository/repository.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { type UsedNames, usedNames } from "./used-names.ts";

export interface ChangedCode {
  repository: Repository;
  baseCommit: string;
  base: Tree;
  fixed: Tree;
  source: string[];
  tests: string[];
}

/** A line for the brief, with the words in it that are new. */
export interface NewName {
  line: string;
  names: string[];
}

const CONSTRUCTOR = /^(__init__|__new__|constructor)$/;

/**
 * The names that the tests use, the fix adds and the base commit lacks. No agent could guess them, so the brief lists
 * them. A line gives only a declaration, never a body or a value.
 */
export async function newNames({
  repository,
  baseCommit,
  base,
  fixed,
  source,
  tests,
}: ChangedCode): Promise<NewName[]> {
  const sourceIn = async (tree: Tree, path: string) => splitFile(path, await tree.text(path)).source;
  const testsIn = async (tree: Tree, path: string) =>
    splitFile(path, await tree.text(path)).tests || (source.includes(path) ? "" : tree.text(path));
  const uses = await Promise.all(
    tests.map(async (path) => usedNames(path, await testsIn(base, path), await testsIn(fixed, path))),
  );
  const used = new Set(uses.flatMap(({ members, bare, quoted }) => [...members, ...bare, ...quoted]));
  const testText = (await Promise.all(tests.map((path) => testsIn(fixed, path)))).join("\n");
  const mentioned = new Set(testText.match(/[\w$]+/g));

  const lines: NewName[] = [];
  for (const path of source.filter((file) => fixed.has(file))) {
    const before = await sourceIn(base, path);
    const text = await sourceIn(fixed, path);
    const old = parametersByName(await definitionsOf(path, before));
    const current = (await definitionsOf(path, text)).filter((definition) => isReachable(definition, path, text));
    const isNew = (definition: Definition) => !old.has(qualifiedName(definition));
    const isInReach = (type: string) =>
      mentioned.has(type) ||
      current.some(({ name, signature }) => mentioned.has(name) && signature.split(/\W+/).includes(type));
    // A field that a test declares too is its own, unless it can get hold of the fix's type.
    const isUsed = (definition: Definition) =>
      uses
        .filter(({ ownFields }) => !ownFields.has(definition.name) || !definition.owner || isInReach(definition.owner))
        .some((test) => refersTo(test, definition, path));
    const needed = current.filter((definition) => {
      const { name, owner, parameters } = definition;
      const called = CONSTRUCTOR.test(name) ? (owner.split(".").at(-1) ?? "") : name;
      if (isNew(definition))
        return CONSTRUCTOR.test(name) ? used.has(called) && parameters.length > 0 : isUsed(definition);
      const known = old.get(qualifiedName(definition)) ?? [];
      // Options are often passed through a wrapper, so a new keyword counts whatever is called with it.
      const isPassed = (parameter: string) =>
        path.endsWith(".py")
          ? used.has(parameter) && new RegExp(`\\b${parameter}\\b(=|["'])`).test(testText)
          : mentioned.has(called);
      return (
        parameters.some((parameter) => !known.includes(parameter) && isPassed(parameter)) &&
        (path.endsWith(".py") || parameters.length > known.length)
      );
    });
    // Of several overloads, the last is listed.
    const distinct = needed.filter((definition, index) => {
      const name = qualifiedName(definition);
      return needed.findLastIndex((other) => qualifiedName(other) === name) === index;
    });
    if (path.endsWith(".rs"))
      lines.push(...newDerives(path, before, text, mentioned), ...(await newExports(fixed, path, before, used)));
    const stem = /([^/.]+)(\/(__init__|index))?\.\w+$/.exec(path)?.[1] ?? "";
    if (distinct.length === 0 && !base.has(path) && current.length > 0 && used.has(stem))
      lines.push({ line: `${path} (a new file)`, names: [] });
    for (const { name, owner, signature, parameters } of distinct) {
      const inOwner = owner && !signature.startsWith(`${owner}.`) ? `, in ${owner}` : "";
      const line = `${path}${inOwner}: ${signature}`;
      const keywords = parameters.filter(
        (parameter) => path.endsWith(".py") && new RegExp(`\\b${parameter}=`).test(testText),
      );
      lines.push({ line, names: [name, ...keywords].filter((word) => used.has(word)) });
    }
  }

  // Keys of an options object, and the like, are defined nowhere.
  const membersOf = async (paths: string[]) =>
    (await Promise.all(paths.map(async (path) => memberNames(path, await fixed.text(path))))).flat();
  const inSource = new Set(await membersOf(source));
  const listed = new Set(
    lines
      .map(({ line }) => line)
      .join("\n")
      .match(/[\w$]+/g),
  );
  const shared = [...new Set(await membersOf(tests))].filter(
    (name) => used.has(name) && inSource.has(name) && !listed.has(name),
  );
  const existing = await repository.wordsIn(baseCommit, shared);
  const unknown = shared.filter((name) => !existing.has(name));
  if (unknown.length > 0) lines.push({ line: `properties or options: ${unknown.join(", ")}`, names: unknown });
  return [...new Map(lines.map((entry) => [entry.line, entry])).values()];
}

/** A test that compares or prints a value needs its traits, and never names them. */
function newDerives(path: string, before: string, after: string, mentioned: Set<string>): NewName[] {
  const types = [...derivesOf(after)].filter(([type]) => mentioned.has(type));
  if (types.length === 0) return [];
  const lacked = lackedBy(before);
  return types.flatMap(([type, { always }]) => {
    const traits = lacked(type, always);
    return traits.length > 0 ? { line: `${path}: #[derive(${traits.join(", ")})] on ${type}`, names: [] } : [];
  });
}

/** Names that a Rust module newly exports. What they refer to is left out, since that may be the whole fix. */
async function newExports(fixed: Tree, path: string, before: string, used: Set<string>): Promise<NewName[]> {
  const old = surfaceOf(before);
  const linesOf = (names: string[]) =>
    names.filter((name) => used.has(name) && !old.names.includes(name)).map((name) => `a public name ${name}`);
  const lines: string[] = [];
  for (const { path: from, name } of surfaceOf(await fixed.text(path)).exports) {
    if (name !== "*") lines.push(...linesOf([name]));
    else if (old.exports.every((previous) => previous.path !== from)) {
      const moduleName = from.split("::").at(-2);
      const texts = await fixed.texts(
        fixed.paths.filter((file) => file.endsWith(".rs") && moduleIn(file) === moduleName),
      );
      if (texts.length === 0) lines.push(`pub use ${from}`);
      lines.push(...linesOf(texts.flatMap((text) => surfaceOf(text).names)));
    }
  }
  return lines.map((line) => ({ line: `${path}: ${line}`, names: [] }));
}

/** Whether a test file uses a name in a role in which it can stand for this definition. */
function refersTo(test: UsedNames, { name, owner }: Definition, path: string): boolean {
  // In Go and Python, a member's name never stands on its own.
  const mayBeBare = owner === "" || !/\.(go|pyi?)$/.test(path);
  const isInCode = test.members.has(name) || (mayBeBare && test.bare.has(name));
  const isPrivateToPackage = path.endsWith(".go") && !/^\p{Lu}/u.test(name);
  if (isPrivateToPackage)
    return isInCode && test.path.endsWith(".go") && posix.dirname(test.path) === posix.dirname(path);
  return isInCode || test.quoted.has(name);
}

const EXPORT_LIST = /\bexport\s*(type\s*)?\{[^}]*\}/.source;
const EXPORT_DECLARATION = /\bexport\s[^=({\n]*/.source;
const COMMONJS_EXPORT = /\bexports\b[\w.\s]*=\s*(\{[^}]*\}|.*)/.source;
const EXPORT = new RegExp(`${EXPORT_LIST}|${EXPORT_DECLARATION}|${COMMONJS_EXPORT}`, "g");

/** In JavaScript, a test cannot use what a module keeps to itself. */
function isReachable({ name, owner }: Definition, path: string, text: string): boolean {
  if (owner !== "" || /\.(pyi?|go|rs|java|d\.[cm]?ts)$/.test(path)) return true;
  const exports = text.match(EXPORT) ?? [];
  return exports.some((statement) => statement.split(/[^\w$]+/).includes(name));
}

function qualifiedName({ owner, name, shape = "" }: Definition): string {
  return `${owner}.${name} ${shape}`;
}

/** Each name with the parameters of all its overloads. */
function parametersByName(definitions: Definition[]): Map<string, string[]> {
  const parameters = new Map<string, string[]>();
  for (const definition of definitions) {
    const name = qualifiedName(definition);
    const known = parameters.get(name) ?? [];
    parameters.set(name, [...new Set([...known, ...definition.parameters])]);
  }
  return parameters;
}

const HEADING = "\nThe tests use these names and signatures, which do not exist yet:\n\n";

export function withNewNames(text: string, names: NewName[]): string {
  return `${text}\n${names.length > 0 ? HEADING : ""}${names.map(({ line }) => `- ${line}\n`).join("")}`;
}

export const REQUIREMENTS_HEADING = "\nThe change must also meet these requirements:\n\n";

/** What a brief says, and the lists at its end: the new names, and then the requirements. */
export function splitBrief(prompt: string): { text: string; names: string } {
  const { length } = withoutRequirements(prompt);
  const position = prompt.slice(0, length).includes(HEADING) ? prompt.lastIndexOf(HEADING, length) : length;
  return { text: prompt.slice(0, position), names: prompt.slice(position) };
}

export function withoutRequirements(prompt: string): string {
  return prompt.includes(REQUIREMENTS_HEADING) ? prompt.slice(0, prompt.lastIndexOf(REQUIREMENTS_HEADING)) : prompt;
}

/** The brief without the lines of its list of new names that are unwanted. */
export function withoutNewNames(prompt: string, isUnwanted: (line: string) => boolean): string {
  const { text, names } = splitBrief(withoutRequirements(prompt));
  const lines = names.slice(HEADING.length).split("\n");
  const kept = lines.filter((line) => line !== "" && !isUnwanted(line));
  return kept.length > 0 ? `${text}${HEADING}${kept.join("\n")}\n` : text;
}
