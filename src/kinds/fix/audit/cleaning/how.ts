import { anyOf } from "../../../../common/patterns.ts";
import { plainSentence } from "./blocks.ts";

/** The names that the real fix brings into the code that it edits, and that no hidden test uses. */
export type Internals = Set<string>;

const MEANS = [
  "us|replac|switch|mov|wrap|call|extract|guard|clon|cop|cach|stor|inlin|reus|swap|introduc|rewrit|refactor",
  "renam|delegat|rel|fall|fell|invok|iterat|loop|chang|add|keep|implement|comput|check|pass|set|convert|cast",
].join("|");
const SUBJECT = "((this|the) (pr|commit|change|patch|fix)|we|I|instead,?|now) ";
const STATES_MEANS = new RegExp(`^(${SUBJECT})*(${MEANS})(e|es|ed|s|y|ies|ied|ped)? `, "i");
/** Verbs that also state what is wanted, as in "add `strict`". They tell how only with a second name. */
const ALSO_STATES_ENDS = new RegExp(`^(${SUBJECT})*(add|keep|implement|set|pass|chang|renam|introduc)`, "i");
const ANNOUNCES_SOLUTION = anyOf(
  [
    /^(fix(ed)?|solved?|resolved?) (this |it |that )?by \w+ing\b/,
    /^(the|my|our) (fix|solution) (is|was) to\b/,
    /^(this|it) (is|was) (done|achieved|fixed|solved|implemented) (by|with|using)\b/,
    /^to (fix|solve) (this|it|that)\b/,
  ],
  "i",
);
export const SOLUTION_TITLE =
  /^(how|how it works|implementation( details| notes)?|technical details|approach|(the )?(solution|fix))$/;

/** Backticks, a call, a dotted name, or a name of several words. */
const CODE_TERM = /`[^`\n]+`|\b[\w.]+\(\)?|\b\w{2,}(?:\.\w{2,})+|\b\w*(?:_\w|[a-z][A-Z])\w*/g;
const PURPOSE = /,?\s+so(?:\s+that)?\s+(?=\S+\s+\S+\s+\S)/;
const INSTRUMENT = new RegExp(
  `,?\\s+(?:with|using|via|through|by\\s+(?:calling|using))\\s+(?:an?\\s+|the\\s+)?(?:(?:new|dedicated)\\s+)?` +
    `(${CODE_TERM.source})(?:\\s+(?:function|method|helper|call))?(?=[,.;]|$|\\s+(?:and|so|before|after|to|when)\\s)`,
  "g",
);

export const namesIn = (text: string): string[] => text.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? [];
export const codeTermsIn = (text: string): string[] => text.match(CODE_TERM) ?? [];

/** The name that a term stands for: `join` for `os.path.join(a, b)`. Empty for a command or a phrase in backticks. */
export function nameOfTerm(term: string): string {
  const head = term.replace(/\(.*/s, "");
  return head.includes(" ") ? "" : (namesIn(head).at(-1) ?? "");
}

function internalsIn(text: string, internals: Internals): string[] {
  return codeTermsIn(text).filter((term) => internals.has(nameOfTerm(term)));
}

/** The names and numbers of a sentence that the hidden tests use. */
export function testedTermsIn(sentence: string, testWords: Set<string>): string[] {
  const names = codeTermsIn(sentence).flatMap((term) => nameOfTerm(term) || namesIn(term));
  const numbers = sentence.match(/(?<![\w.])\d{2,}\b/g) ?? [];
  return [...names, ...numbers].filter((term) => testWords.has(term));
}

/** Whether a sentence says which code to write: it states a means, and names what only the real fix uses. */
export function tellsHow(sentence: string, internals: Internals): boolean {
  const { text } = plainSentence(sentence);
  const named = new Set(internalsIn(text.split(PURPOSE)[0] ?? "", internals));
  if (ANNOUNCES_SOLUTION.test(text)) return named.size > 0;
  return STATES_MEANS.test(text) && named.size >= (ALSO_STATES_ENDS.test(text) ? 2 : 1);
}

/** What is left of a sentence without what tells how. That is its purpose, if it gives one, or else nothing. */
export function withoutHow(sentence: string, internals: Internals, isUnderSolution: boolean): string {
  const isLabelled = /^\W*(fix|solution|approach)\W*:/i.test(sentence) && /^\*\*|^[A-Z]/.test(sentence);
  const { text } = plainSentence(sentence);
  const isPresented = (isUnderSolution || isLabelled) && STATES_MEANS.test(text) && codeTermsIn(text).length > 0;
  if (!isPresented && !ANNOUNCES_SOLUTION.test(text) && !tellsHow(sentence, internals))
    return sentence.replace(INSTRUMENT, (phrase, term: string) =>
      internalsIn(term, internals).length > 0 ? "" : phrase,
    );
  const purpose = PURPOSE.exec(sentence);
  return purpose ? `The aim is that ${sentence.slice(purpose.index + purpose[0].length)}` : "";
}
