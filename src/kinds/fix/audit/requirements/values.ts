import type { Node } from "web-tree-sitter";
import { memo } from "../../../../common/memo.ts";
import { withGrammar } from "../../../../repository/code/parse.ts";
import { isProductCode } from "../../../../repository/code/product-code.ts";
import { namesIn } from "../cleaning/how.ts";
import { type ChangedFile, tokensIn } from "../read-fix.ts";
import { isInert } from "../tokens.ts";
import { holds, isString, outermost, overlaps, type Span, spanOf, textOf } from "./literals.ts";
import { type Expectation, type TestFile, withoutLayout } from "./read-tests.ts";

/** Why an expected value does not follow from the base commit. One example in the brief settles a cause for all tests. */
export interface Cause {
  type: "changed" | "exception" | "number" | "format" | "filler" | "spacing" | "word" | "result";
  text: string;
}

/** What the real fix chose, and another fix could choose otherwise. */
export interface Choices {
  /** The new strings, each as the pieces between its placeholders. */
  formats: string[][];
  /** All strings on its new lines, any of which it may put into a format. */
  fillers: Set<string>;
  /** The names and numbers that its edits bring. */
  tokens: Set<string>;
  /** The words of its new lines that raise or warn. */
  raised: Set<string>;
}

const PLACEHOLDER = /\$?\{[\w.!:()[\]]*\}|%[-#\d.]*(?:\(\w+\))?[sdrvqfwi]/;
const MIN_FORMAT_LENGTH = 2;

export function addedSpans({ edits }: ChangedFile): Span[] {
  return edits.flatMap(({ newLine, added }) =>
    added.length > 0 ? { first: newLine, last: newLine + added.length - 1 } : [],
  );
}

export async function choicesOf(source: ChangedFile[]): Promise<Choices> {
  const code = source.filter(({ path }) => isProductCode(path));
  const formats = (await Promise.all(code.map(formatsOf))).flat();
  const edits = code.flatMap((file) => file.edits.map((edit) => tokensIn(file, edit)));
  const removed = new Set(edits.flatMap((edit) => edit.removed.map(({ text }) => text)));
  const added = edits.flatMap((edit) => edit.added.map(({ text }) => text));
  const strings = edits.flatMap((edit) => edit.added.flatMap(({ type, text }) => (type === "string" ? text : [])));
  const newLines = code.flatMap((file) => file.edits.flatMap((edit) => edit.added)).join("\n");
  const raising = newLines.match(/\b(raise|throw|warn|reject)\b[^\n]*(\n.*){0,4}/g) ?? [];
  return {
    formats,
    fillers: new Set(strings),
    raised: new Set(raising.flatMap(namesIn)),
    tokens: new Set(added.filter((text) => !removed.has(text))),
  };
}

async function formatsOf(file: ChangedFile): Promise<string[][]> {
  const piecesIn = async (text: string, isWanted: (span: Span) => boolean) => {
    const read = (root: Node) =>
      outermost(root, (node) => !isWanted(spanOf(node)) || isString(node) || isInert(node))
        .filter((node) => isString(node) && isWanted(spanOf(node)))
        .map((node) => textOf(node).split(PLACEHOLDER).filter(Boolean));
    return (file.grammar && (await withGrammar(file.grammar, text, read))) || [];
  };
  const spans = addedSpans(file);
  const added = await piecesIn(file.after.text, (span) => spans.some((other) => overlaps(other, span)));
  const formats = added.filter((pieces) => pieces.join("").length >= MIN_FORMAT_LENGTH);
  if (formats.length === 0) return [];
  const old = new Set((await piecesIn(file.before.text, () => true)).map((pieces) => pieces.join("\0")));
  return formats.filter((pieces) => !old.has(pieces.join("\0")));
}

/** An escape in a literal, or a terminal's colour code that is written with one. */
const ESCAPE = /\\(x1b|033|u001b|e)\[[\d;]*m|\\(x[\da-f]{2}|u[\da-f]{4})/g;

export function wordsOf(text: string): string[] {
  return (
    text
      .toLowerCase()
      .replace(ESCAPE, " ")
      .match(/\p{L}{2,}|\p{N}+/gu) ?? []
  );
}

/** The two versions of a test file. */
export interface TestVersions {
  file: ChangedFile;
  before: TestFile;
  after: TestFile;
}

/** The expectations that a change to a test file brings, and that nobody could work out from the test's own input. */
export function unexplainedValues(
  versions: TestVersions,
  choices: Choices,
): { expectation: Expectation; causes: Cause[] }[] {
  const { file, before, after } = versions;
  const old = new Set(before.expectations.map(identityOf));
  const current = new Set(after.expectations.map(identityOf));
  const gone = before.expectations.filter((expectation) => !current.has(identityOf(expectation)));
  const spans = addedSpans(file);
  const brought = after.expectations.filter(
    (expectation) => !old.has(identityOf(expectation)) && spans.some((span) => overlaps(span, expectation)),
  );
  const replacedBy = ({ subject, test }: Expectation) =>
    gone.find((earlier) => earlier.subject === subject && earlier.test?.name === test?.name);
  const changedTables = new Set(brought.filter((row) => row.isRow && replacedBy(row)).map(({ test }) => test));
  const oldStrings = [
    ...before.expectations.flatMap(({ strings }) => strings),
    ...before.inputs.map(({ text }) => text),
  ];

  return brought.flatMap((expectation) => {
    const causes = causesInValue(expectation, versions, oldStrings, choices);
    const earlier = replacedBy(expectation);
    if (earlier && !hasNewInput(expectation, versions))
      causes.push({ type: "changed", text: differenceOf(earlier, expectation) });
    // Where old rows no longer hold, nothing at the base commit tells what a new row must give.
    else if (expectation.isRow && changedTables.has(expectation.test))
      causes.push({ type: "changed", text: expectation.holder });
    return causes.length > 0 ? { expectation, causes } : [];
  });
}

/** Whether the test does something new before it comes to the expectation, which may be why it expects another value. */
function hasNewInput({ test, first, isRow }: Expectation, { file, after }: TestVersions): boolean {
  if (!test || isRow) return false;
  const noInput = [...after.assertions, ...after.expectations, ...after.comments];
  const isInput = (line: number) =>
    test.first < line && line < first && !noInput.some((span) => holds(span, { first: line, last: line }));
  return file.edits.some(({ newLine, added }) =>
    added.some((text, index) => text.trim() !== "" && isInput(newLine + index)),
  );
}

function identityOf({ test, subject, code, strings, numbers }: Expectation): string {
  const isBytes = /\bb["']/.test(code);
  const value = strings.length > 0 ? [strings, numbers, isBytes] : withoutLayout(code);
  return JSON.stringify([test?.name, subject, value]);
}

/** A text that is equal for two expectations that change in the same way, as when a message gains a word. */
function differenceOf(earlier: Expectation, later: Expectation): string {
  const partsOf = ({ code }: Expectation) => new Set(code.match(/[\p{L}\p{N}_]+|\S/gu));
  const old = partsOf(earlier);
  const current = partsOf(later);
  const lost = [...old].filter((part) => !current.has(part));
  const gained = [...current].filter((part) => !old.has(part));
  const isReworded = !later.isRow && lost.length + gained.length > 0;
  return isReworded ? `${lost.join(" ")} → ${gained.join(" ")}` : later.holder;
}

function causesInValue(
  expectation: Expectation,
  { file, after }: TestVersions,
  oldStrings: string[],
  choices: Choices,
): Cause[] {
  const { exception, numbers, strings, isGuess, test } = expectation;
  const causes: Cause[] = [];
  if (exception && choices.tokens.has(exception) && choices.raised.has(exception))
    causes.push({ type: "exception", text: exception });
  for (const text of numbers) {
    const isChosen = Number(text) > 2 && choices.tokens.has(text) && !wordsOf(expectation.subject).includes(text);
    if (isChosen) causes.push({ type: "number", text });
  }

  const inputs = after.inputs.filter(
    (input) => holds(test ?? expectation, input) && !(isGuess && strings.includes(input.text)),
  );
  const given = [...inputs.map(({ text }) => text), ...oldStrings];
  const isGiven = (part: string) => given.some((text) => text.includes(part));
  for (const text of strings.filter((string) => !isGiven(string.trim()))) {
    for (const pieces of choices.formats) {
      const values = valuesBetween(pieces, text);
      if (!values || (pieces.length === 1 && isGiven(pieces.join("")))) continue;
      causes.push({ type: "format", text: pieces.join("…") });
      for (const value of values) if (value && choices.fillers.has(value)) causes.push({ type: "filler", text: value });
    }
    if (isGuess) continue;
    const gap = /\S+ {2,}\S+/.exec(text)?.[0];
    if (gap && !isGiven(gap)) causes.push({ type: "spacing", text: gap });
    const known = knownWords(file, after);
    for (const word of wordsOf(text))
      if (
        /\p{L}{3}/u.test(word) &&
        !known.has(word) &&
        !inputs.some((input) => input.text.toLowerCase().includes(word))
      )
        causes.push({ type: "word", text: word });
  }
  return causes;
}

/** What stands for the placeholders of a format in a text. Undefined if the format does not give the text. */
function valuesBetween(pieces: string[], text: string): string[] | undefined {
  const values: string[] = [];
  let from = 0;
  for (const piece of pieces) {
    const position = text.indexOf(piece, from);
    if (position < 0) return undefined;
    values.push(text.slice(from, position));
    from = position + piece.length;
  }
  return [...values, text.slice(from)];
}

const known = new WeakMap<ChangedFile, Set<string>>();

/** The words of the old file, and those that the new one adds outside its comments and its expected values. */
function knownWords(file: ChangedFile, { inputs }: TestFile): Set<string> {
  return memo(known, file, () => {
    const code = file.after.tokens.filter(({ type }) => type !== "string");
    const old = file.before.text.replace(/\\[nrt]/g, " ");
    return new Set([old, ...[...code, ...inputs].map(({ text }) => text)].flatMap(wordsOf));
  });
}
