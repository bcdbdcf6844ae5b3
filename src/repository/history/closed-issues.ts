const KEYWORD =
  /(?<![\w/-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::[ \t]*|[ \t]+|[ \t]*\n[ \t]*(?=#\d))(?:issue[ \t]+)?/gi;
const DENIAL = /(?:\bnot|n['’]t|\bnever|\bcannot|\bno longer|\bpart(?:ial)?ly)\s+/;
const ADVERB = /(?:yet|fully|really|quite|completely|actually|entirely)\s+/;
const NEGATION = new RegExp(`${DENIAL.source}(?:${ADVERB.source})?$`, "i");
const MARKDOWN_LINK = /\[[^\]\n]*\]\((?<link>[^)\s]+)\)/;
const BARE_URL = /<?(?<url>https?:\/\/[^\s>)]+)/;
const NUMBER = /(?<repository>[\w.-]+(?:\/[\w.-]+)+)?#(?<number>\d+)\b|GH-(?<short>\d+)\b/;
const REFERENCE = new RegExp(`^(?:${MARKDOWN_LINK.source}|${BARE_URL.source}|${NUMBER.source})`, "i");

/**
 * The issues of this repository that a message closes. Only a closing keyword counts, never a bare `#45`,
 * and not inside a comment, code, a quotation or a denial. `name` is the repository's `owner/name`.
 */
export function closedIssues(message: string, name: string): number[] {
  if (!/#\d|GH-\d|\/issues\/\d/i.test(message)) return [];
  const prose = message
    .replace(/<!--[\s\S]*?(-->|$)/g, " ")
    .replace(/^[ \t]*(```|~~~)[\s\S]*?(^[ \t]*\1|(?![\s\S]))/gm, " ")
    .replace(/`[^`\n]*`/g, "code")
    .replace(/^[ \t]*>.*$/gm, "")
    .replace(/^Revert ".*"/, "");
  const issues = new Set<number>();
  for (const { index, 0: keyword } of prose.matchAll(KEYWORD)) {
    if (NEGATION.test(prose.slice(Math.max(0, index - 40), index))) continue;
    const end = index + keyword.length;
    const issue = issueOf(REFERENCE.exec(prose.slice(end, end + 500))?.groups ?? {}, name);
    if (issue) issues.add(issue);
  }
  return [...issues];
}

function issueOf(reference: Record<string, string | undefined>, name: string): number | undefined {
  const url = reference.link ?? reference.url;
  const inUrl = /^https?:\/\/[^/]+\/(?<repository>.+?)(?:\/-)?\/issues\/(?<number>\d+)/;
  const { repository, short, number = short } = url ? (inUrl.exec(url)?.groups ?? {}) : reference;
  const isThisRepository = !repository || repository.toLowerCase() === name.toLowerCase();
  return number && isThisRepository ? Number(number) : undefined;
}

/** Whether a message mentions an issue or a pull request at all. */
export function mentionsNumber(message: string): boolean {
  return /#\d+\b|\bGH-\d+\b|\/(issues|pull|merge_requests)\/\d+|\S!\d+\b/i.test(message);
}
