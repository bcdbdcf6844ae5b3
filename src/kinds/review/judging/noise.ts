import { withoutCode } from "./reading/markup.ts";
import type { ParsedFinding } from "./reading/remark.ts";
import { isMarkedNit, labelOf } from "./reading/severity.ts";
import { REASSURING } from "./reassurances.ts";
import type { NoiseSort } from "./verdict.ts";

/** Remarks that their reviewer rates lower are noise. 1 and 2 are "trivial" on the brief's scale. */
export const DEFAULT_MIN_SEVERITY = 3;

const anyOf = (...lists: string[]) => lists.join(" ").split(" ").join("|").replaceAll("_", " ");

const CONTRASTING = "but however though although yet except unless";
const ASKING = "should must ought consider please suggest\\w* recommend\\w*";
const RESERVATION = new RegExp(`\\b(${anyOf(CONTRASTING, ASKING)})\\b`, "i");

/** Words that contrast, deny, ask for a change or name a harm. One of them makes a remark an objection. */
const OBJECTING = new RegExp(
  `n't\\b|\\b(${anyOf(
    CONTRASTING,
    ASKING,
    "instead otherwise only still again twice too",
    "not no never nothing none without cannot",
    "needs? requires? required prefer\\w* rather might may could would",
    "bugs? wrong\\w* incorrect\\w* invalid broken breaks? breaking crash\\w* fail\\w* throws? raises? panics? hangs?",
    "miss\\w* lack\\w* forg[eo]t\\w* leak\\w* race deadlock overflow\\w* off.by loses? lost drops? dropped skips? ignor\\w*",
    "swallow\\w* overwrit\\w* unused unsafe unhandled unnecessary redundant duplicat\\w* inconsistent\\w* typo stale",
    "risk\\w* vulnerab\\w* injection regress\\w* problem\\w* issues? concern\\w* hard.?coded silently slow\\w* infinite",
  )})\\b`,
  "i",
);

/** These can open a compliment. "Better", "correct" and "clear" cannot, since they also open a request. */
const ADMIRING = anyOf(
  "good great nice neat solid elegant excellent perfect awesome lovely beautiful brilliant clever smart fantastic",
  "wonderful superb impressive cool helpful useful thorough sensible reasonable welcome",
);
const GOOD = anyOf(
  ADMIRING,
  "fine clean clear correct right ok okay alright sound tidy readable idiomatic straightforward appropriate consistent",
  "robust comprehensive descriptive complete safe spot_on concise well.\\w+ easy_to_(?:read|follow|understand)",
);
const IMPROVED = "better|cleaner|clearer|simpler|nicer|more readable|easier to (?:read|follow)";
const WORK = anyOf(
  "work job catch find fix change addition improvement idea call choice touch one stuff refactor\\w* clean.?up use",
  "approach solution simplification tests? coverage naming names? code implementation handling programming move",
  "attention_to_detail",
);
const DEGREE = "(?:(?:very|really|much|so|all|quite|pretty|a lot|an?|the|totally|perfectly|exactly) )*";
const ALL_GOOD = `${DEGREE}(?:${GOOD})(?: and (?:${GOOD}))?(?: (?:${WORK}|to me|here|now|overall|as (?:it )?is))*$`;
const PRAISE = [
  /^([ls]gtm|ack|approv(ed?|ing)|verified|agreed?|i agree|ship ?it|merging)( here| overall)?$/,
  /^(well done|nicely|kudos|bravo|keep it up|thanks(?! to\b)|thank you)\b/,
  new RegExp(`^((this|it|that)( is|'s) )?${DEGREE}(${ADMIRING}) improvement (to|in|for)( \\w+){1,2}$`),
  /^(i |we )?(really )?(like|love|appreciate) (it|this|that|the|how)\b/,
  new RegExp(`^${ALL_GOOD}`),
  new RegExp(`^${DEGREE}(${ADMIRING}) (\\w+ )?(${WORK})( (of|on|with|here|for|in|\\w+ing)\\b|$)`),
  new RegExp(`\\b(looks?|looking|seems?|reads?|is|are|'s) (like )?${ALL_GOOD}`),
  new RegExp(`^((this|it|that)( is|'s| looks| reads) |looks )?${DEGREE}(${IMPROVED})( now)?$`),
  new RegExp(`^the (${WORK}|logic) (is|reads) ${DEGREE}(${IMPROVED}) now$`),
  /^(good|great|nice|glad|happy) to see (this|that|it) (being )?(covered|tested|fixed|documented|cleaned up)( (by|with) (a )?tests?)?$/,
  /\b(makes sense|works (well|fine|as expected|as intended|for me)|(good|ready|safe|free) to (go|merge))( to me| for me)?$/,
  /\b(correctly|properly|nicely|cleanly|neatly) (handle|implement|cover|preserve|validate|use)(s|d|ed)\b/,
  /^((this|it|that)( change)? |(this|the) refactor\w* )?(improves|simplifies(?! away)|clarifies|(makes|will make) .* (easier|clearer|simpler|more readable))\b/,
];

const SUBJECT = "(?:(?:this|the) (?:change|commit|patch|diff|line|hunk|edit|block) |this |here we )?";
/** "This adds" also opens objections, so what is added must be harmless. */
const ADDITION = "tests?|support|doc\\w*|comments?|helpers?|function|method|class|option|parameter|feature|entry";
const SUMMARY = [
  /^(this|the) (pr|pull request|merge request) (adds|introduces|implements|updates|improves|refactors|fixes)\b/,
  new RegExp(`^${SUBJECT}(renam|refactor|extract|document|bump|reformatt?)(s|es|ed)\\b(?!.* (is|are|will|public) )`),
  // To say more of these, such as where to or how, can be to object.
  new RegExp(`^${SUBJECT}(implement|mov|updat)(s|es|ed)( (an?|the))?( \\S+){1,2}$`),
  new RegExp(
    `^${SUBJECT}updat(es|ed) (the )?(tests?|doc\\w*|comments?|changelog|readme|version)\\b(?!.* (is|are|will) )`,
  ),
  new RegExp(
    `^${SUBJECT}(add|introduc|defin)(s|es|ed) ((an?|the|new|some|more|unit) )*(${ADDITION})( (for|to|of|it)\\b|$)`,
  ),
  /^(review (completed|triggered)|\d+ (files? reviewed|comments?|suggestions? posted))$/,
  /^(addressed|resolved) in commit [\da-f]{7,40}$/,
];

/** A remark that names a condition, an order or an extent hints at a defect. */
const PROBING = new RegExp(
  `\\b(${anyOf(
    "if when before after while once until already always sure assum\\w* provided as_long_as outside inside even",
    "every each per empty null nil zero negative happens? old previous\\w* original\\w*",
    "ensure verify confirm check_that whether claims says reports",
  )})\\b`,
);
const INQUIRY = [
  /^(explain|clarify|elaborate|tell|say)\b/,
  /^what (does|do) .* (do|mean|stand for|represent)( here| exactly)?$/,
  /^what('s| is| are| was) (this|that|it|.* for$|the (purpose|reason|idea|motivation|context|plan|intent))/,
  /^(how (does|do) .* work|where (does|do) .* come from)$/,
  /^(why|is|was|are) (is |was )?(this|that|it|these)( line| change)?( (needed|necessary|changed|intended|intentional|used|tested|documented))?( here| anywhere| elsewhere)?$/,
  /^((have|did) you (test|tr[yi]|run)|is there (a|an) (ticket|reason)|(any )?thoughts$|why$)/,
];

const PRAISE_LABEL = /^[^\p{L}`]*(strengths?|positive)\**:\**/iu;
const FIRST_SENTENCE = /^\s*.*?([.!?]\s|\n|$)/;
const COMMAND =
  /^(\/[\w-]+( [\w=-]+){0,2}|@?[\w-]+(\[bot\])? (full )?review|@[\w-]+ (summary|resolve|pause|resume|help))$/i;
/** A clause that only goes on with the one before. */
const CONTINUATION = new RegExp(
  [
    /^(which|and|as it|since it) (is (\w+er|good|nice)|keeps|helps|improves|avoids)\b/.source,
    `^((which|and|as it|since it) makes|making) .*\\b(${IMPROVED}|${GOOD}|easier|easy|sense)\\b`,
    /^(keeping|improving|especially)\b/.source,
  ].join("|"),
);

/**
 * Says which sort of noise a remark is, or undefined for an objection. To lose a real finding is worse than to count
 * an idle remark, so a remark is noise only if its reviewer marks it so, or if every clause of it is known to be idle.
 */
export function noiseIn(
  { text, severity, isOverview, isUnderPraise }: Omit<ParsedFinding, "place" | "type">,
  minSeverity: number,
): NoiseSort | undefined {
  if (isOverview) return "summary";
  const rated = isMarkedNit(text) ? 1 : severity;
  const sort = idleSort(isUnderPraise ? `praise: ${text}` : text.replace(PRAISE_LABEL, "praise:"));
  // A reviewer who rates a question or a description as a problem objects by it.
  if (sort === "praise" || sort === "command" || (sort && rated === null)) return sort;
  return rated !== null && rated < minSeverity ? (sort ?? "nit") : undefined;
}

function idleSort(text: string): NoiseSort | undefined {
  if (COMMAND.test(text.trim())) return "command";
  if (/```(suggestion|diff)/.test(text)) return undefined;
  const { label, rest } = labelOf(withoutCode(text).replaceAll("’", "'"));
  const words = rest.replace(REASSURING, withoutReassurance);
  if (RESERVATION.test(words)) return undefined;
  // What a reviewer marks as praise may open with the harm that the change prevents.
  if (OBJECTING.test(label === "praise" ? words.replace(FIRST_SENTENCE, "") : words)) return undefined;
  if (label === "praise" || label === "summary") return label;
  if (!/\p{L}/u.test(words)) return /[👍👌🎉✅💯🚀❤]|\+1/u.test(words) ? "praise" : undefined;

  const sentences = words.toLowerCase().split(/(?<=[.!?])\s+|\n+/);
  const sorts = sentences.flatMap((sentence) => clausesOf(sentence).map((clause) => sortOf(clause, sentence)));
  if (sorts.length === 0 || sorts.includes(undefined)) return undefined;
  return (["question", "praise", "summary"] as const).find((sort) => sorts.includes(sort));
}

function withoutReassurance(phrase: string): string {
  if (/\byou\b/i.test(phrase)) return "";
  return RESERVATION.test(phrase) ? phrase : ", fine,";
}

function clausesOf(sentence: string): string[] {
  return sentence
    .split(/[,;:—–]| - /)
    .map((clause) =>
      clause
        .replace(/[^\p{L}\p{N}'+-]+/gu, " ")
        .replace(/^[ -]+/, "")
        .trim(),
    )
    .filter((clause) => /\p{L}/u.test(clause) && !/^(overall|just curious|out of curiosity|question)$/.test(clause))
    .filter((clause, index) => index === 0 || !CONTINUATION.test(clause));
}

function sortOf(clause: string, sentence: string): NoiseSort | undefined {
  const fits = (patterns: RegExp[]) => patterns.some((pattern) => pattern.test(clause));
  if (PROBING.test(sentence)) return undefined;
  if (sentence.includes("?") && fits(INQUIRY)) return "question";
  // "Are you certain that this is correct?" is no praise.
  if (sentence.includes("?") && clause === clausesOf(sentence).at(-1)) return undefined;
  if (fits(PRAISE)) return "praise";
  return fits(SUMMARY) ? "summary" : undefined;
}
