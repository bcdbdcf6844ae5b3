/** Stands for a name or a value in the shape of a text. */
const TERM = "§";

export interface Term {
  match: RegExpExecArray;
  /** Its place in the shape. */
  at: number;
}

/** Puts one sign in the place of each term, so that patterns can read the English around them. */
export function shapeOf(text: string, term: RegExp): { shape: string; terms: Term[] } {
  const source = text.replaceAll(TERM, "").replaceAll("’", "'");
  let removed = 0;
  const terms = [...source.matchAll(term)].map((match) => {
    const at = match.index - removed;
    removed += match[0].length - 1;
    return { match, at };
  });
  return { shape: source.replace(term, TERM), terms };
}

/** One term, or a list such as "a, b and c". */
const TERMS = "§(?:(?:, §){1,30}(?:,? (?:and|or) §)?| (?:and|or) §)?";
const NOT = String.raw`(?:\b(?:not(?! (?:only|just)\b)|never|neither|nor)|n't)`;
const CLAUSE_END = String.raw`(?= ?(?:[.,;:)\n]|$)| (?:either|here|at all|because|since|as)\b)`;

const REACHING = "call|use|reach|invoke|involve|touch|change|edit|include|count|list|enter|hit|raise|throw|return|fail";
/** The words that can stand between a denial and what it denies. */
const LINKING = [
  "by|from|in|into|to|through|via|at|with|an?|the|it|be|need|have|really|actually|ever|even|directly",
  "go(?:es|ing)?|pass(?:es|ed|ing)?|run|read|give|confused|decided|detected|handled|defined",
  `(?:${REACHING.replace(/e\b/g, "e?")})(?:s|ed|ing)?`,
].join("|");
const EXCLUDING = String.raw`\b(?:without|rather than|instead of|unlike|bypass\w*|skip(?:s|ping)|no (?:calls?|need))`;
const DENIED = [
  `(?:${NOT}|${EXCLUDING})(?: (?:${LINKING})){0,5} ${TERMS}`,
  String.raw`\bno §`,
  String.raw`\b(?:can(?:not|'t) (?:tell|say)|(?:not|n't) (?:sure|know)) (?:whether|if|which)\b[^.;\n]{0,300}`,
].map((pattern) => new RegExp(pattern, "gi"));

/** What is said of a function to put it outside any answer. "It does not round" is not among these. */
const IRRELEVANT = [
  // What nothing calls is an entry point, and some questions ask for those.
  String.raw`${NOT} (?:be |get )?(?:called|invoked|used)\b(?! (?:by |from )?(?:any|else))`,
  String.raw`${NOT} (?:be |get )?(?:reached|taken|run|involved|affected|touched|changed|executed|entered|needed|included|counted?|relevant|apply|part of|[oi]n (?:the|this) (?:path|way|chain))\b`,
  `${NOT}(?: (?:(?:have|need) to )?(?:change|be changed|be edited)| do(?:es)?)?${CLAUSE_END}`,
  `${NOT} (?:call|use|read|act on|implement|extend|inherit from|satisfy|handle|decide|detect) (?:it|th(?:is|at)|the (?:value|setting|option|variable|interface|problem))\\b`,
  String.raw`(?:${NOT} (?:need )?(?:an?|any)|\b(?:needs? )?no) (?:subclass|implementation|change|edit)s?\b`,
  String.raw`\b(?:un(?:affected|changed|related|touched)|skipped|bypassed|(?:left|ruled) out|excluded|omitted)${CLAUSE_END}`,
  String.raw`\b(?:(?:only )?(?:touched|changed|edited) (?:only )?in passing|(?:fine|stays?) as (?:it is|is|they are))`,
];
const HANDING_ON = String.raw`\b(?:only|merely|just|simply) (?:an? |call|assembl|stor|hand(?!l)|pass|forward|cop[iy]|propagat|relay|delegat|wrap|re-?rais)\w*`;
const AUXILIARY =
  "is|are|was|were|do(?:es)?|did|will|would|can|needs?|ha(?:s|ve)|it|they|itself|also|both|all|really|therefore|stays?|remains?";
const TO_PREDICATE = String.raw`(?:,? which| ?[,:(—–-]|[^§.;\n]{1,80} (?:but|so|and(?= is)))?(?: ?(?:${AUXILIARY})){0,3} ?`;
const LEAVING_OUT = [
  String.raw`\b(?:left out|leave out|leaving out|exclud(?:e|ed|ing)|omit(?:ted)?) (${TERMS})`,
  `touched (${TERMS}),? (?:but )?only in passing`,
  String.raw`\bleave (${TERMS}) (?:out|alone|as\b)`,
];

const dismissalOf = (setsAsideHandingOn: boolean) =>
  [...IRRELEVANT, ...(setsAsideHandingOn ? [HANDING_ON] : [])].join("|");

/** The places of the terms that a text denies where they stand, as in "it does not call a". */
export function deniedIn(shape: string): Set<number> {
  return placesOfTerms(shape, DENIED);
}

/** The places of the terms that a text puts outside its answer, as in "a is not affected". */
export function dismissedIn(shape: string, setsAsideHandingOn: boolean): Set<number> {
  const dismissal = dismissalOf(setsAsideHandingOn);
  const patterns = [
    `${TERMS}(?=(?: [a-z]+(?= is | are ))?${TO_PREDICATE}(?:${dismissal}))`,
    String.raw`(?<=^|\n|\. )[^§.,:\n]{0,40}(?:${dismissal})[^§.,:\n]{0,40}: ${TERMS}`,
    ...LEAVING_OUT,
  ];
  return placesOfTerms(
    shape,
    patterns.map((pattern) => new RegExp(pattern, "gi")),
  );
}

/** The places of the terms that are said not to do something to another, as in "a does not call b". */
export function unrelatedIn(shape: string): Set<number> {
  const pattern = `${TERMS}(?=${TO_PREDICATE}${NOT} (?:call|use|read|act on|implement|extend|inherit from) §)`;
  return placesOfTerms(shape, [new RegExp(pattern, "gi")]);
}

/** Whether a caption, or what follows an entry, says that it is outside the answer. */
export function isDismissal(words: string, setsAsideHandingOn: boolean): boolean {
  const last = words
    .replace(/\([^()]*\)/g, "")
    .split(/, (?=\w)/)
    .at(-1) as string;
  return new RegExp(`^\\W*not\\b|${dismissalOf(setsAsideHandingOn)}`, "i").test(last);
}

function placesOfTerms(shape: string, patterns: RegExp[]): Set<number> {
  const matches = patterns.flatMap((pattern) => [...shape.matchAll(pattern)]);
  return new Set(matches.flatMap((match) => [...match[0].matchAll(/§/g)].map(({ index }) => match.index + index)));
}
