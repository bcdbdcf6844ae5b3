/** The words in which reviewers rate a finding, on the brief's scale of 1 to 10. */
const SEVERITIES: [words: string, severity: number][] = [
  ["critical|blocker|blocking|must fix|p0", 9],
  ["high|major|error|p1", 7],
  ["medium|moderate|warning|p2", 5],
  ["low|minor|p3", 3],
  ["trivial|nit|nits|nitpicks?|optional|non-?blocking|not blocking|fyi|info", 1],
];
const RATING = `(?:${SEVERITIES.map(([words]) => words).join("|")})`;
const LABEL_WORDS = `${RATING}|praise|summary|question|suggestion|issue|thought|note|style|severity|priority|potential|refactor|small|tiny|super|just|a|very|comment|badge`;
/** As in `nit:`, `[P1]`, `**High Severity**`, `suggestion (non-blocking):` and `_Nitpick_ | _Trivial_`. */
const LABEL = new RegExp(
  `^[^\\p{L}\\p{N}\`]*((?:(?:${LABEL_WORDS})(?![\\p{L}\\p{N}])[^\\p{L}\\p{N}\`\\n]*?){1,6})(?:[:\\])|,—–]|\\.(?!\\S)|\\*\\*|_(?!\\w)| - |\\n|$)`,
  "iu",
);
/** A mark at the end, or in a sentence of its own. "A non-blocking socket" is none. */
const NIT_PHRASES = [
  /[([](nit|nitpick|optional|non-?blocking|not blocking)[)\]]\W*$/,
  /(^|[.,;(] ?|\b(this is|it's|it is|but) )(just a nit|only a nit)\b/,
  /(^|[.,;(] ?|\b(this is|it's|it is|but) )not a blocker\b(?! (for|on) (?!me|us|now|this|merg))/,
  /(^|[.,;(] ?|\bbut )feel free to ignore\b(?! the (?!nit|suggestion|comment))/,
  /(^|[.;] )(this is )?(non-?blocking|not blocking)( though)?([.,]|$)/,
];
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
    .split(/\n\s*\n/);
  return NIT_PHRASES.some((phrase) => phrase.test(plain));
}
