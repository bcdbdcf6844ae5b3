import { count } from "../../../common/words.ts";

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

/** Evidence that a text says too little to act on. A listed signature tells where to work, and so counts as one word. */
export function evidenceOfThinBrief(text: string, hasSignatures: boolean): string[] {
  const words = text.toLowerCase().match(WORD) ?? [];
  const specific = new Set(words.map((word) => word.replaceAll("`", "")).filter((word) => !GENERIC_WORDS.has(word)));
  if (specific.size + Number(hasSignatures) >= MIN_SPECIFIC_WORDS) return [];
  const listed = specific.size > 0 ? `: ${[...specific].join(", ")}` : "";
  return [`The brief has ${count(specific.size, "word")} that could not stand in any other${listed}.`];
}
