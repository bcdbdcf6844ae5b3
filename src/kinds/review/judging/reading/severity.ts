/** The words in which reviewers rate a finding, on the brief's scale of 1 to 10. */
const SEVERITIES: [words: string, severity: number][] = [
  ["critical|blocker|blocking|must fix|p0", 9],
  ["high|major|error|p1", 7],
  ["medium|moderate|warning|p2", 5],
  ["low|minor|p3", 3],
  ["trivial|nit[- ]?pick(?:s|y)?|nits?|cosmetic|nice to have|optional|non-?blocking|not blocking|fyi|info", 1],
];
const RATING = `(?:${SEVERITIES.map(([words]) => words).join("|")})`;
const LABEL_WORDS = `${RATING}|praise|summary|question|suggestion|issue|thought|note|style|severity|priority|potential|refactor|small|tiny|super|just|a|one|very|purely|totally|only|comment|badge`;
/** As in `nit:`, `[P1]`, `**High Severity**`, `suggestion (non-blocking):` and `_Nitpick_ | _Trivial_`. */
const LABEL = new RegExp(
  `^[^\\p{L}\\p{N}\`]*((?:(?:${LABEL_WORDS})(?![\\p{L}\\p{N}])[^\\p{L}\\p{N}\`\\n]*?){1,6})(?:[:\\])|—–]|,(?! ${RATING} \\w)|\\.(?!\\S)|\\*\\*|_(?!\\w)| - |\\n|$)`,
  "iu",
);
const CLAUSE_START = String.raw`(?:^|[.,;(] ?|\bbut )`;
const IT_IS = "(?:(?:this|it|that) is |(?:it|that)'s )";
const SLIGHT = "(?:(?:just|only|purely|totally|really|a|one|my|small|tiny|minor) )*";
/** Other ways to mark a nit, in lower case. "A non-blocking socket" is none. */
const NIT_PHRASES = [
  // A label of the reviewer's own, as in `naming nit:`, `nitpick (typo):` and `issue (ux, non-blocking):`.
  String.raw`^\W*${SLIGHT}((?!no)\w+ )?nit(pick)?( here| \([\w ,-]+\))?[*_]*:`,
  String.raw`^\W*\w+ \(([\w-]+, ?)*(non-?blocking|optional)(, ?[\w-]+)*\)[*_]*:`,
  String.raw`^nit (?!aside|or\b)\w`,
  "^(nitpicking( here)?|(super|very) minor),",
  String.raw`[([]((minor|style|nit), )?(nit|nitpick|optional|non-?blocking|not blocking)[)\]]\W*$`,
  `${CLAUSE_START}${IT_IS}?${SLIGHT}#?(nit|nitpick|personal preference|matter of taste)( though)?([.,;)]|$)`,
  String.raw`${CLAUSE_START}${IT_IS}?(just|only) a nit\b`,
  String.raw`${CLAUSE_START}${IT_IS}?not a blocker\b(?! (for|on) (?!me|us|now|this|merg))`,
  String.raw`${CLAUSE_START}feel free to ignore\b(?! the (?!nit|suggestion|comment))`,
  String.raw`${CLAUSE_START}(take it or leave it|up to you|${IT_IS}?(not a|no) big deal|(non-?|not )blocking|just an observation|${IT_IS}fine as is|no need to block( on (it|this))?)\W*$`,
  String.raw`${CLAUSE_START}(this|it) (shouldn't|should not|needn't|need not|doesn't|does not) block (the )?merg\w+\W*$`,
  String.raw`(^|[.;] |\bbut )this is ${SLIGHT}(optional|cosmetic)\W*$`,
  "(^|[.;] )(this is )?(non-?blocking|not blocking)( though)?([.,]|$)",
].map((phrase) => new RegExp(phrase));
/** What follows a nit may be meant as more than one. */
const ESCALATION = /\bmore (important|serious)|\b(real|bigger|main) (problem|issue|bug)|\bmust (be )?(fix|mend)/i;

/** Reads a field such as `"severity": "high"`. */
export function severityOfWords(words: string): number | null {
  const plain = words.replaceAll("_", " ");
  // "non-blocking" holds "blocking".
  if (/\b(non-?|not )blocking/i.test(plain)) return 1;
  return SEVERITIES.find(([names]) => new RegExp(`\\b(${names})\\b`, "i").test(plain))?.[1] ?? null;
}

/** Splits off the labels that a remark opens with. `label` is in lower case. */
export function labelOf(text: string): { label: string; rest: string } {
  const labels: string[] = [];
  let rest = text;
  for (let match = LABEL.exec(rest); match && labels.length < 4; match = LABEL.exec(rest)) {
    labels.push((match[1] as string).trim().toLowerCase());
    rest = rest.slice(match[0].length);
  }
  return { label: labels.join(" "), rest };
}

/** The severity that a remark's own text gives it: in its opening label, or on a line under its title. */
export function severityIn(text: string): number | null {
  const [, second = ""] = text.split(/\n+/);
  const under = labelOf(second);
  const ownLine = /\p{L}/u.test(under.rest) ? null : severityOfWords(under.label);
  const severity = severityOfWords(labelOf(text).label) ?? ownLine;
  return severity === 1 && ESCALATION.test(text) ? null : severity;
}

/** Whether the reviewer says that a remark need not hold up the change. */
export function isMarkedNit(text: string): boolean {
  const { label } = labelOf(text);
  const severity = severityOfWords(label) ?? 0;
  if (ESCALATION.test(text) || severity > 3) return false;
  if (severity === 1 || /\bnit/.test(label)) return true;
  // A later paragraph may speak of something else.
  const [plain = ""] = text
    .trim()
    .toLowerCase()
    .replaceAll("’", "'")
    .split(/\n\s*\n/);
  return NIT_PHRASES.some((phrase) => phrase.test(plain));
}
