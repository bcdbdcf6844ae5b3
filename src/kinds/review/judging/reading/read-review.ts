import { stripVTControlCharacters } from "node:util";
import { parseJson } from "../../../../common/json.ts";
import { withoutThinking } from "../../../../common/without-thinking.ts";
import { withoutMarkup } from "./markup.ts";
import { jsonIn, reviewInJson, unwrapTexts } from "./read-json.ts";
import { readLines } from "./read-lines.ts";
import type { ParsedReview } from "./remark.ts";

const MAX_NESTING = 2;

const APPROVING_PHRASES = [
  /lgtm|looks? (\w+ )?(good|great|fine|correct|right|ok|solid)/,
  /approved?|approves|all good|ship it|(ready|good|safe|ok) to merge/,
  /no (\w+ ){0,2}(issues?|problems?|findings?|concerns?|bugs?|defects?|objections?|changes? (needed|required))/,
  /nothing (to \w+|found|wrong)|(not|n't) (find|see) any( \w+)?/,
  /(change|patch|code|diff|this|it) is (fine|sound|correct)/,
].map(({ source }) => source);
const BARE_APPROVAL = /^\W*(ok|none|clean|fine|no comments)\W*$/.source;
const APPROVAL = new RegExp(`\\b(${APPROVING_PHRASES.join("|")})\\b|${BARE_APPROVAL}`, "gi");
const DENIAL = /(not|n't) (be |yet )?(approve|look|ready|safe|merge)/i;
const REJECTING_WORDS = /disapprove|request(ing)? changes|blocker|must/.source;
const DEFECT_WORDS = /bug|crash\w*|wrong|broken|incorrect|never|off by|leaks?|missing|fails|(should|needs to) be/
  .source;
const OBJECTION = new RegExp(`\\b(${REJECTING_WORDS}|${DEFECT_WORDS})\\b`, "i");

/** Prose approves if it begins or ends by saying so, and names no defect. */
function approvesInProse(text: string): boolean {
  const sentences = text
    .replaceAll("’", "'")
    .replace(/[^\S\n]+/g, " ")
    .split(/(?<=[.!?])\s+|\n+/)
    .filter((sentence) => /\p{L}/u.test(sentence));
  const saysSo = [sentences[0], sentences.at(-1)].some((sentence = "") => sentence.search(APPROVAL) >= 0);
  const all = sentences.join("\n");
  return saysSo && !DENIAL.test(all) && !OBJECTION.test(all.replace(APPROVAL, ""));
}

/**
 * Reads the JSON that the brief asks for, or else lines such as `path:line: text`. `paths` are the changed files.
 * `isStructured` is false where it had to go by prose.
 */
export function readReview(review: string, paths: string[], depth = 0): ParsedReview & { isStructured: boolean } {
  const text = stripVTControlCharacters(withoutThinking(review)).replace(/\r\n?/g, "\n").trim();
  const whole = parseJson(text);
  const parts = (whole === undefined ? jsonIn(text) : [whole]).flatMap((json) => reviewInJson(json, paths) ?? []);
  const wrapped =
    parts.length === 0 && depth < MAX_NESTING
      ? unwrapTexts(whole).map((inner) => readReview(inner, paths, depth + 1))
      : [];
  if (wrapped.length > 0)
    return { ...mergeReviews(wrapped), isStructured: wrapped.every(({ isStructured }) => isStructured) };

  // Of several whole reviews in one reply, the last is the answer and the others are drafts.
  const json = parts.findLast(({ isWhole }) => isWhole) ?? mergeReviews(parts);
  if (json.approves === true || json.remarks.some(({ place }) => place)) return { ...json, isStructured: true };
  // JSON that gives no place may be only code that the review quotes.
  const prose = whole === undefined ? withoutMarkup(text, paths) : "";
  const proseApproves = json.approves === undefined && approvesInProse(prose);
  const cited = readLines(prose, paths).filter(({ isStructured }) => isStructured || !proseApproves);
  if (cited.length > 0)
    return {
      remarks: cited,
      approves: json.approves ?? (proseApproves || undefined),
      isStructured: cited.some(({ isStructured }) => isStructured),
    };
  const isJson = whole !== undefined || json.approves !== undefined || /^```|```$/.test(text);
  if (parts.length > 0 && isJson)
    return { remarks: json.remarks, approves: json.approves ?? json.remarks.length === 0, isStructured: true };
  return { remarks: [], approves: proseApproves, isStructured: false };
}

function mergeReviews(parts: ParsedReview[]): ParsedReview {
  const distinct = new Map(parts.flatMap(({ remarks }) => remarks).map((remark) => [JSON.stringify(remark), remark]));
  const remarks = [...distinct.values()];
  if (parts.some(({ approves }) => approves === false)) return { remarks, approves: false };
  const allApprove = parts.length > 0 && parts.every(({ approves }) => approves);
  return { remarks, approves: allApprove ? true : undefined };
}
