import { anyOf } from "../../../common/patterns.ts";
import { count, shortened } from "../../../common/words.ts";
import { withoutFrame } from "../joined/joined-brief.ts";
import { blocksOf, plainSentence, sentencesOf } from "./cleaning/blocks.ts";
import { isHousekeeping } from "./cleaning/housekeeping.ts";

/** Words that could stand in any brief. */
const GENERIC_WORDS = new Set(
  `a an the and or of to in on for with from by at as is are was be it its this that these when if also now some more
  fix fixes fixed fixing bug bugs bugfix issue issues problem problems regression feat feature chore refactor wip misc
  update updates updated change changes changed improve improves improved improvement improvements handle handles
  handling better correct correctly proper properly minor small various several few edge case cases corner thing things
  stuff code logic behavior behaviour make makes work works working broken wrong does doesn t not please
  test tests testing docs doc changelog entry typo cleanup tweak tweaks address review comments feedback add added adds`.split(
    /\s+/,
  ),
);

/** A brief needs to name a place, and what is wrong or wanted there. */
const MIN_SPECIFIC_WORDS = 3;

/** Chinese and Japanese have no spaces, so a character or two count as a word. So does a span of code. */
const WORD = /\p{Script=Han}|[\p{Script=Hiragana}\p{Script=Katakana}]{1,2}|`[^`\n]+`|[\p{L}\p{N}_]+/gu;

export function specificWords(text: string): string[] {
  const words = withoutFrame(text).toLowerCase().match(WORD) ?? [];
  return [...new Set(words.map((word) => word.replaceAll("`", "")).filter((word) => !GENERIC_WORDS.has(word)))];
}

/** Evidence that a text says too little to act on. A list of what the tests need tells where to work, and counts as one word. */
export function evidenceOfThinBrief(text: string, hasList: boolean): string[] {
  const specific = specificWords(text);
  if (specific.length + Number(hasList) >= MIN_SPECIFIC_WORDS) return [];
  const listed = specific.length > 0 ? `: ${specific.join(", ")}` : "";
  return [`The brief has ${count(specific.length, "word")} that could not stand in any other${listed}.`];
}

const RESTRUCTURING = /^(refactor|clean ?up|simplif|reorganiz|restructur|tid[iy]|inline|moderniz)/i;

/** Evidence that a change's own description asks for no behaviour, although tests fail without the change. */
export function evidenceOfNoRequest(text: string, hasList: boolean): string[] {
  const sentences = blocksOf(withoutFrame(text)).flatMap(sentencesOf);
  const rest = sentences.filter((sentence) => !isHousekeeping(sentence)).map(plainSentence);
  if (sentences.length === 0) return [];
  if (rest.length === 0) return ["The brief tells only of housekeeping, such as tests, docs or lint."];
  const onlyRestructures = rest.every(({ type, text }) => type === "refactor" || RESTRUCTURING.test(text));
  return onlyRestructures && !hasList
    ? ["The brief tells only of a refactoring, and the tests need new behaviour."]
    : [];
}

const UNDECIDED = anyOf(
  [
    /\b(not sure|unsure|n[o']t know|no idea|unclear) (what|how|which|whether)\b[^.?!]{0,80}\b(should|best|right|correct|expected)\b/,
    /\b(not sure|unsure|n[o']t know|unclear) (if|whether) (this|that|it)('s| is) [^.?!]{0,30}\b(design|intended|intentional)\b/,
    /\bwhat should (happen|we do|be done|the \w+ be)\b[^.!]{0,60}\?/,
    /\bopen to (suggestions|ideas)\b|\bup for (debate|discussion)\b/,
  ],
  "i",
);

/** Evidence that the author of a report leaves open what is wanted. The tests accept only one answer. */
export function evidenceOfOpenQuestion(text: string): string[] {
  const sentences = blocksOf(text).flatMap(sentencesOf);
  return sentences
    .filter((sentence) => UNDECIDED.test(plainSentence(sentence).text))
    .map((sentence) => `The brief leaves open what is wanted: "${shortened(sentence, 160)}"`);
}

const STACK_TRACE = /Traceback \(most recent|^\s+at \S.*:\d+(:\d+)?\)?$|^goroutine \d+ \[|panicked at|^-+> \d+ /m;
const STATES_WISH = /\b(should|expect\w*|must|ought|would|instead|want\w*|correct\w*|works?|worked|used to)\b/i;

/** Whether a brief only shows a crash, and so does not say what the result must be. */
export function statesNoResult(text: string): boolean {
  return STACK_TRACE.test(text) && !STATES_WISH.test(blocksOf(text).flatMap(sentencesOf).join(" "));
}
