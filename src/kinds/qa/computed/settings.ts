import { groupBy } from "../../../common/grouping.ts";
import { seeded } from "../../../common/random.ts";
import { isInScope } from "../../../execution/validation/tested-changes.ts";
import { type Element, elementAt, elementsOf, isOwn } from "../../../repository/code/graph/element.ts";
import type { CodeFile } from "../../../repository/code/index/code-file.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import type { Settings } from "../../../settings/settings.ts";
import { type Declared, declaredIn, variablesReadIn } from "./declared.ts";
import { type ExactQuestion, NESTED, SCOPE } from "./exact.ts";
import { type Mention, Mentions, readSyntax } from "./mentions.ts";

const MAX_READERS = 5;
const MAX_GETTER_LINES = 3;
const MAY_DECLARE = /env|option|argument|flag|config|setting|default|yaml:|toml:/i;
const TITLES = { option: "command-line option", variable: "environment variable", setting: "setting" };

/** The project's own files in the languages whose idioms are known, that may hold such words. */
export async function filesWith(index: CodeIndex, words: RegExp, { paths }: Settings): Promise<CodeFile[]> {
  const files = [...index.files.values()].filter(
    ({ role, path }) => role === "source" && /\.(py|go|[cm]?[jt]s|[jt]sx)$/.test(path) && isInScope(path, paths),
  );
  const texts = await index.read(files);
  return files.filter(({ path }, position) => words.test(path) || texts[position]?.some((line) => words.test(line)));
}

/** Questions on where an option, an environment variable or a setting is defined, and where it takes effect. */
export async function* settingQuestions(index: CodeIndex, settings: Settings): AsyncGenerator<ExactQuestion> {
  const all: Declared[] = [];
  for (const file of await filesWith(index, MAY_DECLARE, settings))
    all.push(...(await readSyntax(index, file, (root) => declaredIn(root, file))));
  const byName = groupBy(all, ({ name }) => name);
  const byHolder = groupBy(all, ({ holder }) => holder);
  // One that the code holds under another name is not found by one search.
  const orderOf = ({ name, holder }: Declared) => seeded([settings.qa.seed, name])() + Number(name === holder);
  const mentions = new Mentions(index);
  for (const declared of all.sort((a, b) => orderOf(a) - orderOf(b))) {
    const { sort, name, holder, file, startLine, endLine } = declared;
    if (byName.get(name)?.length !== 1 || byHolder.get(holder)?.length !== 1) continue;
    if (sort === "variable" && (await isReadElsewhere(index, mentions, declared))) continue;
    const readers = await readersOf(index, mentions, declared);
    if (!readers || readers.wanted.length === 0 || readers.wanted.length > MAX_READERS) continue;
    const defined = sort === "variable" ? "read" : "defined";
    yield {
      type: sort === "variable" ? "variable" : "setting",
      question: `Where is the ${TITLES[sort]} \`${name}\` ${defined}, and where does it take effect? Name the functions that act on its value, and not those that only store it or hand it on. ${SCOPE} ${NESTED}`,
      definition: { file, name, aliases: [holder], startLine, endLine },
      ...readers,
      given: [],
      isObvious: readers.wanted.every((unit) => unit === unitOf({ file, line: startLine })),
      depth: 1,
    };
  }
}

const unitOf = ({ file, line }: Pick<Mention, "file" | "line">) => elementAt(file, line)?.unit;

/** A name of one word is too likely to mean something else as well. */
const isDistinctive = (name: string) => /[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z\d]|[A-Z]{2}[a-z]/.test(name);

function isInDefinition({ file, startLine, endLine }: Declared, mention: Mention): boolean {
  return mention.file === file && startLine <= mention.line && mention.line <= endLine;
}

/** Whether other code gets a variable from the environment too, so that it has no one definition. */
async function isReadElsewhere(index: CodeIndex, mentions: Mentions, declared: Declared): Promise<boolean> {
  const { name, holder, file } = declared;
  for (const mention of await mentions.of(name, file)) {
    if (isInDefinition(declared, mention)) continue;
    const line = (await index.lines(mention.file))[mention.line - 1] ?? "";
    if (name !== holder || variablesReadIn(line).includes(name)) return true;
  }
  return false;
}

/** Undefined if the value may go where its name cannot be followed, or if the name may mean something else. */
async function readersOf(
  index: CodeIndex,
  mentions: Mentions,
  declared: Declared,
): Promise<{ wanted: Element[]; optional: Element[] } | undefined> {
  const { holder, file, startLine } = declared;
  const home = unitOf({ file, line: startLine });
  const wanted = new Set<Element>();
  const optional = new Set<Element>(home ? [home] : []);
  // These give the value to a function of the project's, in which it has another name.
  const handingOn = new Set<Element>();
  const getters = new Set<Element>();
  const reached = new Set<Element>(home ? [home] : []);
  // The names under which the value is held. The loop adds those that it comes upon.
  const names = new Set([holder]);
  for (const name of names) {
    const all = await mentions.of(name, file);
    if (!isDistinctive(name) || all.filter(({ use }) => use === "field").length > 1) return undefined;
    // A call of a function that has the value's name would pass for a use of the value.
    if (index.graph.named(name, file).some((element) => isOwn(element) && !getters.has(element))) return undefined;
    const units = all.flatMap((mention) => unitOf(mention) ?? []);
    for (const unit of units) optional.add(unit);
    addReached(index, reached, all);
    if (await isStoredFromElsewhere(index, reached, all)) return undefined;
    for (const mention of all.filter((other) => other.use === "reads" && !isInDefinition(declared, other))) {
      const unit = unitOf(mention);
      if (!unit) return undefined;
      if (mention.isBare && !reached.has(unit)) return undefined;
      const { copiedTo } = mention;
      // What is given to a library's function takes effect there and then.
      if (copiedTo && (!copiedTo.callee || index.graph.named(copiedTo.callee, file).length > 0)) {
        names.add(copiedTo.name);
        continue;
      }
      if (units.some((other) => [other.name, other.parent?.name].includes(mention.passedTo ?? ""))) continue;
      if (index.graph.named(mention.passedTo ?? "", file).some((callee) => callee.name && isOwn(callee))) {
        handingOn.add(unit);
      } else if (isGetter(index, unit, await index.lines(unit.file))) {
        getters.add(unit);
        names.add(unit.name);
      } else wanted.add(unit);
      // A constructor may make something of the value that its class's methods then act on.
      if (unit.definition.role === "constructor")
        for (const method of elementsOf(unit.file)) if (method.parent === unit.parent) optional.add(method);
      const calls = index.graph
        .callsFrom(unit)
        .filter(({ line, name: callee }) => Math.abs(line - mention.line) <= 1 || mention.within.includes(callee));
      for (const callee of calls.flatMap(({ sure }) => sure)) optional.add(callee);
    }
  }
  if ([...handingOn].some((unit) => !wanted.has(unit))) return undefined;
  return { wanted: [...wanted], optional: [...optional] };
}

/** Adds the functions in which a name is the value: they read a global or a member, or a chain of calls hands it to them. */
function addReached(index: CodeIndex, reached: Set<Element>, all: Mention[]): void {
  const byUnit = groupBy(all, unitOf);
  for (const [unit, own] of byUnit) {
    const readsGlobal = own.every(({ use }) => use === "reads");
    if (unit && (readsGlobal || own.some(({ isBare, isStore }) => !isBare && !isStore))) reached.add(unit);
  }
  for (const unit of reached) {
    const receivers = byUnit.get(unit)?.flatMap(({ within }) => within) ?? [];
    for (const { name, sure, doubtful } of index.graph.callsFrom(unit))
      if (receivers.includes(name)) for (const callee of [...sure, ...doubtful]) reached.add(callee);
  }
}

/** Whether a member of the value's name is set where the value cannot come, and so holds something else. */
async function isStoredFromElsewhere(index: CodeIndex, reached: Set<Element>, all: Mention[]): Promise<boolean> {
  const mayHold = new Set(reached);
  for (const unit of new Set(all.map(unitOf))) if (unit && (await isCalledWithMapping(index, unit))) mayHold.add(unit);
  addReached(index, mayHold, all);
  const storing = all.filter(({ isStore }) => isStore).flatMap((mention) => unitOf(mention) ?? []);
  return storing.some((unit) => !mayHold.has(unit));
}

/** Whether a function gets its arguments from a mapping, which may hold the value without naming it. */
async function isCalledWithMapping(index: CodeIndex, unit: Element): Promise<boolean> {
  const { sure, doubtful } = index.graph.callsTo(unit);
  for (const { file, line } of [...sure, ...doubtful].filter(isOwn))
    if (/[(,] ?\*\*\w/.test((await index.lines(file))[line - 1] ?? "")) return true;
  return false;
}

/** A function that takes nothing, calls nothing of the project's, and only returns the value. */
function isGetter(index: CodeIndex, unit: Element, lines: string[]): boolean {
  const { line, end } = unit.definition;
  const takesNothing = /\w\((self)?\)/.test(lines[line - 1] ?? "");
  const returns = lines.slice(line - 1, line + 1).some((text) => /\breturn\b/.test(text));
  const callsOwn = index.graph.callsFrom(unit).some(({ sure }) => sure.length > 0);
  return end - line < MAX_GETTER_LINES && takesNothing && returns && !callsOwn;
}
