import type { Change } from "../../../domain/change.ts";
import { Fault } from "../../../domain/errors.ts";
import { sum } from "../../../domain/metric.ts";
import { isInScope } from "../../../execution/validation/tested-changes.ts";
import { type Element, elementsOf } from "../../../repository/code/graph/element.ts";
import { roleOf } from "../../../repository/code/index/code-file.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { dialectOf } from "../../../repository/code/languages/languages.ts";
import { normalizedLines } from "../../../repository/code/normalize.ts";
import { termsOf } from "../../../repository/code/search/terms.ts";
import { cleanText } from "../../../repository/history/clean-text.ts";
import { describeChange } from "../../../repository/history/describe-change.ts";
import { subjectOf } from "../../../repository/history/names.ts";
import { quoted } from "../../../settings/prompts.ts";
import type { Source } from "../../kind.ts";
import { EMPTY_TERMS } from "../empty-terms.ts";
import { type ExactQuestion, NESTED, SCOPE } from "./exact.ts";
import { type TouchedDefinitions, touchedStep } from "./touched-step.ts";

const MAX_FILES = 5;
const MIN_ANSWER_ITEMS = 1;
const MAX_ANSWER_ITEMS = 4;
const CHANGES_PER_TASK = 6;
const MIN_WORDS = 6;
const MAX_DESCRIPTION_LENGTH = 700;
/** The share of a change's lines that must be in functions, and of each function's that must still be there. */
const MIN_SHARE_IN_FUNCTIONS = 0.7;
const MIN_SHARE_REMAINING = 0.7;
/** A function was touched only in passing if it got fewer distinct new words, or less than this share of the most. */
const MIN_NEW_WORDS = 3;
const MIN_SHARE_OF_LARGEST = 0.4;
/** A function outside the key rivals it with this many new words, and this share of the key's terms of the description. */
const RIVAL = { newWords: 6, shareOfTerms: 0.75 };
/** A change that is spread thinly over many functions has no one place. */
const MIN_SHARE_IN_KEY = 0.6;
/** How many terms of the description the functions must have. With fewer, only the history could tell. */
const MIN_SHARED_TERMS = 2;

const CHORE_PREFIX = /^(chore|docs?|style|ci|build|tests?|revert)\b/.source;
const CHORE_WORDS = [
  /refactor\w*|clean ?up|renam\w+|mov(e|ed|ing)/,
  /typos?|grammar|spelling|wording/,
  /lint\w*|golangci|mypy|pyright|typ(es|ing)|annotat\w+|type (hint|check|error)\w*/,
  /(re)?format(ting)?|pre-commit|simplif\w+|deprecated|release|bump/,
  /docstrings?|comments?|merge|unused|f-strings?|warnings?/,
  /convert\w*|replac\w+ .+ (with|by)|moderni[sz]\w+|consisten\w+|readab\w+|(a few|some) more/,
  /code style|phpstan|rubocop|clippy|clang-\w+/,
].map(({ source }) => source);
/** The subject of a change that has no behaviour to ask about. */
const CHORE = new RegExp(`${CHORE_PREFIX}|\\b(${CHORE_WORDS.join("|")})\\b`, "i");

const TRAILER = /^(\w+(-\w+)+: \S+|[A-Z_]{4,}=.*|-{4,})$/gm;

/** Questions on where an edit to the behaviour that a past change describes would go. Its lines must still be in them. */
export async function* history(source: Source, index: CodeIndex, limit: number): AsyncGenerator<ExactQuestion> {
  const codeOf = ({ paths }: Change) => paths.filter((path) => dialectOf(path) && roleOf(path) === "source");
  const isUsable = (change: Change) => {
    const paths = codeOf(change);
    const filesRemain = paths.length > 0 && paths.length <= MAX_FILES && paths.every((path) => index.files.has(path));
    if (!paths.some((path) => isInScope(path, source.settings.paths))) return false;
    return change.base && Date.parse(change.date) >= source.since && filesRemain && !CHORE.test(subjectOf(change));
  };
  const most = CHANGES_PER_TASK * limit;
  const recent = source.history.changes
    .filter(isUsable)
    .reverse()
    .slice(0, 3 * most);
  const changes = recent.sort((a, b) => Number(codeOf(b).length > 1) - Number(codeOf(a).length > 1)).slice(0, most);

  for (let start = 0; start < changes.length; start += limit) {
    const batch = changes.slice(start, start + limit);
    const inputs = batch.map((change) => ({
      change: change.commit,
      base: change.base as string,
      paths: codeOf(change),
    }));
    for (const [position, touched] of (await source.work(touchedStep, inputs, "Reading past changes")).entries()) {
      const exact = !(touched instanceof Fault) && (await questionOf(index, batch[position] as Change, touched));
      if (exact) yield exact;
    }
  }
}

function isPartOfError({ parent, fullName }: Element): boolean {
  const holders = [...fullName.split(".").slice(0, -1), ...(parent?.definition.bases ?? [])];
  return holders.some((name) => /(Error|Exception)$/.test(name)) || (parent !== undefined && isPartOfError(parent));
}

async function questionOf(
  index: CodeIndex,
  change: Change,
  touched: TouchedDefinitions,
): Promise<ExactQuestion | undefined> {
  const lines = (list: TouchedDefinitions) => sum(list.map(({ added }) => added.length));
  const inside = touched.filter(({ name }) => name !== null);
  if (lines(inside) < MIN_SHARE_IN_FUNCTIONS * lines(touched)) return undefined;
  const message = describeChange([cleanText(subjectOf(change)), ...change.messages], "")?.text ?? "";
  const text = message.replace(TRAILER, "").trim();
  const description =
    text.length > MAX_DESCRIPTION_LENGTH
      ? text.slice(0, text.lastIndexOf("\n\n", MAX_DESCRIPTION_LENGTH) + 1).trim()
      : text;
  const words = description.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? [];
  const mentioned = new Set(words.map((word) => word.toLowerCase()));
  if (words.length < MIN_WORDS) return undefined;

  const terms = new Set(termsOf(description).filter((term) => !EMPTY_TERMS.has(term)));
  const sizeOf = ({ newWords }: TouchedDefinitions[number]) => new Set(newWords).size;
  const largest = Math.max(...inside.map(sizeOf));
  const fitOf = ({ newWords }: TouchedDefinitions[number]) =>
    new Set(termsOf(newWords.join(" ")).filter((term) => terms.has(term))).size;
  let keyFit = 0;
  let rivalFit = 0;
  const wanted: Element[] = [];
  const optional: Element[] = [];
  let wantedSize = 0;
  const sharedTerms = new Set<number>();
  for (const edit of inside) {
    const { path, name, added } = edit;
    const file = index.files.get(path);
    const element =
      file && elementsOf(file).findLast((element) => element.unit === element && element.fullName === name);
    if (!file || !element) return undefined;
    const { start, end } = element.definition;
    const text = await index.lines(file);
    const currentLines = new Set(normalizedLines(path, text.join("\n")).slice(start, end + 1));
    if (added.filter((line) => currentLines.has(line)).length < MIN_SHARE_REMAINING * added.length) return undefined;
    const isLarge = sizeOf(edit) >= Math.max(MIN_NEW_WORDS, MIN_SHARE_OF_LARGEST * largest);
    if (isLarge && fitOf(edit) > 0) {
      keyFit = Math.max(keyFit, fitOf(edit));
      wanted.push(element);
      wantedSize += sizeOf(edit);
      for (const term of termsOf(text.slice(start - 1, end).join("\n"))) if (terms.has(term)) sharedTerms.add(term);
    } else if (sizeOf(edit) === largest) return undefined;
    else {
      optional.push(element);
      if (sizeOf(edit) >= RIVAL.newWords) rivalFit = Math.max(rivalFit, fitOf(edit));
    }
  }
  // The largest edit need not be the one that the description is about.
  if (rivalFit >= RIVAL.shareOfTerms * keyFit) return undefined;
  if (wanted.length < MIN_ANSWER_ITEMS || wanted.length > MAX_ANSWER_ITEMS) return undefined;
  if (wantedSize < MIN_SHARE_IN_KEY * sum(inside.map(sizeOf))) return undefined;
  if (sharedTerms.size < MIN_SHARED_TERMS) return undefined;
  if (wanted.some(({ name }) => mentioned.has(name.toLowerCase().replace(/^#/, "")))) return undefined;
  const question = `The behaviour that this past change brought in is to be revised. Where would that edit go: which functions hold the logic that the change added? Leave out those that it touched only in passing. ${SCOPE} ${NESTED}\n\n${quoted("description", description)}`;
  const names = words.filter((word) => /[a-z][A-Z]|\w_\w/.test(word) || description.includes(`\`${word}\``));
  // The logic is where an error is raised. The error's own methods only word it.
  const logic = wanted.filter((element) => !isPartOfError(element));
  return {
    type: "history",
    question,
    wanted: logic.length > 0 ? logic : wanted,
    given: [],
    optional: [...optional, ...wanted],
    words: [...new Set(names)],
    depth: 0,
  };
}
