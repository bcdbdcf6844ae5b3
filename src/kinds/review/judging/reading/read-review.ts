import { stripVTControlCharacters } from "node:util";
import { parseJson } from "../../../../common/json.ts";
import { withoutThinking } from "../../../../common/words.ts";
import { envelopeOf, jsonIn, reviewInJson } from "./read-json.ts";
import { readLines } from "./read-lines.ts";
import type { ReadReview } from "./remark.ts";

const DEEPEST = 2;

const PRAISE =
  /\b(lgtm|looks? (\w+ )?(good|great|fine|correct|right|ok|solid)|approved?|approves|all good|ship it|(ready|good|safe|ok) to merge|no (\w+ ){0,2}(issues?|problems?|findings?|concerns?|bugs?|defects?|objections?|changes? (needed|required))|nothing (to \w+|found|wrong)|(not|n't) (find|see) any( \w+)?|(change|patch|code|diff|this|it) is (fine|sound|correct))\b|^\W*(ok|none|clean|fine|no comments)\W*$/gi;
const DENIAL = /(not|n't) (be |yet )?(approve|look|ready|safe|merge)/i;
const OBJECTION =
  /\b(disapprove|request(ing)? changes|blocker|must|bug|crash\w*|wrong|broken|incorrect|never|off by|leaks?|missing|fails|(should|needs to) be)\b/i;

/** Prose approves if it begins or ends by saying so, and names no defect. */
function isPraise(text: string): boolean {
  const sentences = text
    .replaceAll("’", "'")
    .replace(/[^\S\n]+/g, " ")
    .split(/(?<=[.!?])\s+|\n+/)
    .filter((one) => /\p{L}/u.test(one));
  const isSaid = [sentences[0], sentences.at(-1)].some((one = "") => one.search(PRAISE) >= 0);
  const all = sentences.join("\n");
  return isSaid && !DENIAL.test(all) && !OBJECTION.test(all.replace(PRAISE, ""));
}

/**
 * Reads the JSON that the brief asks for, or else lines such as `path:line: text`. `paths` are the changed files.
 * `isInForm` is false where it had to go by prose.
 */
export function readReview(review: string, paths: string[], depth = 0): ReadReview & { isInForm: boolean } {
  const text = stripVTControlCharacters(withoutThinking(review)).replace(/\r\n?/g, "\n").trim();
  const whole = parseJson(text);
  const parts = (whole === undefined ? jsonIn(text) : [whole]).flatMap((json) => reviewInJson(json) ?? []);
  const wrapped =
    parts.length === 0 && depth < DEEPEST ? envelopeOf(whole).map((inner) => readReview(inner, paths, depth + 1)) : [];
  if (wrapped.length > 0) return { ...joined(wrapped), isInForm: wrapped.every(({ isInForm }) => isInForm) };

  // Of several whole reviews in one reply, the last is the answer and the others are drafts.
  const json = parts.findLast(({ isWhole }) => isWhole) ?? joined(parts);
  if (json.approves === true || json.remarks.some(({ place }) => place)) return { ...json, isInForm: true };
  // JSON that gives no place may be only code that the review quotes.
  const praises = json.approves === undefined && whole === undefined && isPraise(text);
  const cited = whole === undefined ? readLines(text, paths).filter(({ isInForm }) => isInForm || !praises) : [];
  if (cited.length > 0)
    return {
      remarks: cited,
      approves: json.approves ?? (praises || undefined),
      isInForm: cited.some(({ isInForm }) => isInForm),
    };
  const isJson = whole !== undefined || json.approves !== undefined || /^```|```$/.test(text);
  if (parts.length > 0 && isJson)
    return { remarks: json.remarks, approves: json.approves ?? json.remarks.length === 0, isInForm: true };
  return { remarks: [], approves: praises, isInForm: false };
}

function joined(parts: ReadReview[]): ReadReview {
  const once = new Map(parts.flatMap(({ remarks }) => remarks).map((remark) => [JSON.stringify(remark), remark]));
  const said = parts.map(({ approves }) => approves);
  return {
    remarks: [...once.values()],
    approves: said.includes(false) ? false : (said.length > 0 && said.every(Boolean)) || undefined,
  };
}
