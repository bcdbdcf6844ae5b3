const PERSON_TRAILER = "(signed-off|co-authored|reviewed|acked|tested|reported|suggested|helped|approved)-(by|on)";
const OTHER_TRAILER = "change-id|git-svn-id|pr-url|cc|refs?|part-of|differential revision";
const TRAILER = new RegExp(`(?<=\\n)[ \\t]*(${PERSON_TRAILER}|${OTHER_TRAILER}):.*$`, "gim");

const MERGED_REF = "(remote(-tracking)? )?(branch(es)?|tag|commit) '";
const MERGE_LINE = `Merge (pull request #|${MERGED_REF}|commit from fork|[0-9a-f]{7,} into ).*`;
const ORIGIN_LINE = /See merge request.*|\(cherry picked from.*|This reverts commit.*/.source;
const CONFLICT_LIST = /(# )?Conflicts:(\n#?[ \t]+\S.*)*/.source;
const BOILERPLATE = new RegExp(`^[ \\t]*(${MERGE_LINE}|${ORIGIN_LINE}|${CONFLICT_LIST}|-{5,})$`, "gm");

const PROJECT_URL = /<?https?:\/\/[^\s<>()/]+\/[^\s<>()/]+\/[^\s<>()]+\//.source;
const PAGE_TYPE =
  "pulls?|pull-requests|merge_requests|issues|commits?|compare|blob|tree|releases|discussions|advisories";
const REST_OF_URL = /\/[^\s<>()"'`]*[^\s<>()"'`.,;:]>?/.source;
const PATCH_URL = /https?:\/\/\S+\.(?:patch|diff)\b/.source;
/** A forge's page for a change, a discussion of it, or code at some commit. */
const FORGE_URL = new RegExp(`${PROJECT_URL}(?:${PAGE_TYPE})${REST_OF_URL}|${PATCH_URL}`);

const CODE = /^```[\s\S]*?^```|(?<!:[a-z]+:|\{[a-z]+\})(`{1,2})(?=[^\s`,.])[^`\n]+\1/gm;

const AFTER_COLOUR_WORD = /(?<=\b(?:colou?rs?|border|background|fill|stroke|hex)\b.{0,40} )/.source;
const NOT_AFTER_ISSUE_WORD = /(?<!\b(?:fix|clos|resolv|issue|see|ref|pr|request)\w*:? )/.source;
/** A colour such as `#333`, which looks like the number of an issue. */
const COLOUR = new RegExp(`(?=#)${AFTER_COLOUR_WORD}${NOT_AFTER_ISSUE_WORD}#(?:\\d{3}){1,2}\\b`, "gi");

/** Marks where a reference was removed. */
const GAP = "\uE000";

const REFERENCES = [
  /\[(?:[^\]\n]*[#!]\d+|[0-9a-f]{7,64})\]\([^)\s]*\)/g,
  new RegExp(FORGE_URL, "g"),
  /(?::|\{)(?:issue|pr|pull|gh\w*|commit|user)(?::|\})`[^`]*`/g,
  /\b(?:pull request|merge request|PR|MR)s?[ -]?[#!]?\d+\b/gi,
  // Not a colour such as `#000` or `#00ff00`, nor a character reference such as `&#39;`.
  /(?:\b[\w.-]+\/[\w.-]+)?(?<![&"'])\[?#(?!0)\d+\b\]?|\bGH-\d+\b|(?<=[\s(])!\d+\b/gi,
  // A hash has both digits and letters, unless it is announced as one.
  /(?<![\w#-])(?!(?:\d+e\d+|ed25519|[f0]+)\b)(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}(?![\w-])|\bcommit [0-9a-f]{7,64}\b/g,
];

const CLOSING_WORD = "close[sd]?|closing|fix(?:e[sd])?|fixing|resolve[sd]?";
const LINKING_WORD = "refs?|see(?: also)?|related(?: to)?|follow-?up(?: to)?|supersedes|addresses";
const LEAD_IN = `(?:${CLOSING_WORD}|${LINKING_WORD}|in|by|from|for|of)`;
const GAPS = `(?:(?:issues?|bugs?)[ \\t]+)?[\`]?${GAP}(?:\`_*)?(?:(?:[ \\t,&]|and )*\`?${GAP}(?:\`_*)?)*`;

/** Text from commit messages or a changelog, without anything that would lead to the real fix. */
export function cleanText(text: string): string {
  const code: string[] = [];
  const setAside = (span: string) => `\uE001${"x".repeat(code.push(span))}\uE001`;
  const prose = text
    .replaceAll("\r\n", "\n")
    .replace(/[\uE000\uE001]/g, "")
    // Code is part of what is asked for, and is set aside until the end, unless it is only a reference in backticks.
    .replace(CODE, (span) => (isReference(span) ? span : setAside(span)))
    .replace(COLOUR, setAside)
    .replace(/^[ \t]*<!--[\s\S]*?-->/gm, "")
    .replace(TRAILER, "")
    .replace(BOILERPLATE, "")
    .replace(new RegExp(`\\[([^\\]\\n#]+)\\]\\((?:${FORGE_URL.source})\\)`, "g"), "$1");
  const withGaps = REFERENCES.reduce((rest, reference) => rest.replace(reference, GAP), prose);
  return closeGaps(withGaps)
    .replace(/^[ \t]*[-*+:.]*[ \t]*$/gm, "")
    .replace(/[ \t]+$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/\uE001(x+)\uE001/g, (_all, { length }: string) => code[length - 1] ?? "")
    .trim();
}

/** Removes the gaps, with the words, brackets and punctuation that only served the references. */
function closeGaps(text: string): string {
  return text
    .replace(new RegExp(`^(fix\\w*) (?:issue )?${GAP}(?= (?:where|when|which|that|by|with) )`, "gim"), "$1 a bug")
    .replace(new RegExp(`[ \\t]*(?:\\b${LEAD_IN}:?[ \\t]*(?:\\n[ \\t]+)?)?${GAPS}`, "gi"), GAP)
    .replace(new RegExp(`[ \\t]*[([](?:[ ,;]*${GAP})+[ ,;]*[)\\]]`, "g"), GAP)
    .replace(new RegExp(`(^[ \\t]*|[.!?])${GAP}[${GAP}.,:;]*(?: -+)?[ \\t]?`, "gm"), (_all, before: string) =>
      before.trim() ? `${before} ` : before,
    )
    .replace(new RegExp(`[,;]?${GAP}+(?=[.]?$)`, "gm"), "")
    .replaceAll(GAP, "");
}

function isReference(span: string): boolean {
  return FORGE_URL.test(span) || /^`+(#?\d+|[0-9a-f]{7,64}|\w{4}-\w{4}-\w{4}|#\d+ <.*>)`+$/.test(span);
}
