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
import { type ExactQuestion, NESTED, SCOPE } from "./exact.ts";
import { type TouchedDefinitions, touchedStep } from "./touched-step.ts";

const MAX_FILES = 5;
const MIN_ANSWER_ITEMS = 2;
const MAX_ANSWER_ITEMS = 6;
const CHANGES_PER_TASK = 6;
const MIN_WORDS = 6;
const MAX_DESCRIPTION_LENGTH = 700;
/** The share of a change's lines that must be in functions, and of each function's that must still be there. */
const MIN_SHARE_IN_FUNCTIONS = 0.7;
const MIN_SHARE_REMAINING = 0.7;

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

/** Questions on which functions implement what a past change describes. Its lines must still be in them. */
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

async function questionOf(
  index: CodeIndex,
  change: Change,
  touched: TouchedDefinitions,
): Promise<ExactQuestion | undefined> {
  const lines = (list: TouchedDefinitions) => sum(list.map(({ added }) => added.length));
  const inside = touched.filter(({ name }) => name !== null);
  if (lines(inside) < MIN_SHARE_IN_FUNCTIONS * lines(touched)) return undefined;
  const wanted: Element[] = [];
  const optional: Element[] = [];
  const bodies: string[] = [];
  for (const { path, name, added } of inside) {
    const file = index.files.get(path);
    const element =
      file && elementsOf(file).findLast((element) => element.unit === element && element.fullName === name);
    if (!file || !element) return undefined;
    const { start, end } = element.definition;
    const currentLines = new Set(normalizedLines(path, (await index.lines(file)).join("\n")).slice(start, end + 1));
    if (added.filter((line) => currentLines.has(line)).length < MIN_SHARE_REMAINING * added.length) return undefined;
    if (added.length > 0) {
      wanted.push(element);
      bodies.push((await index.lines(file)).slice(start - 1, end).join("\n"));
    } else {
      // Nothing in the current code shows where lines were only removed.
      optional.push(element);
    }
  }
  if (wanted.length < MIN_ANSWER_ITEMS || wanted.length > MAX_ANSWER_ITEMS) return undefined;

  const message = describeChange([cleanText(subjectOf(change)), ...change.messages], "")?.text ?? "";
  const text = message.replace(TRAILER, "").trim();
  const description =
    text.length > MAX_DESCRIPTION_LENGTH
      ? text.slice(0, text.lastIndexOf("\n\n", MAX_DESCRIPTION_LENGTH) + 1).trim()
      : text;
  const words = description.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? [];
  const mentioned = new Set(words.map((word) => word.toLowerCase()));
  if (words.length < MIN_WORDS || wanted.some(({ name }) => mentioned.has(name.toLowerCase().replace(/^#/, ""))))
    return undefined;
  // With nothing of the description in the code, only the history could tell.
  const terms = new Set(termsOf(description));
  if (2 * bodies.filter((body) => termsOf(body).some((term) => terms.has(term))).length < wanted.length)
    return undefined;
  const question = `Which functions carry the behaviour that this past change describes? Name those that it added or edited, all of which still exist. ${SCOPE} ${NESTED}\n\n${quoted("description", description)}`;
  const names = words.filter((word) => /[a-z][A-Z]|\w_\w/.test(word) || description.includes(`\`${word}\``));
  return {
    type: "history",
    question,
    wanted,
    given: [],
    optional,
    words: [...new Set(names)],
    depth: 0,
  };
}
