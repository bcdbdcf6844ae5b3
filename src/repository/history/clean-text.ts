const TRAILER =
  /(?<=\n)[ \t]*((signed-off|co-authored|reviewed|acked|tested|reported|suggested|helped|approved)-(by|on)|change-id|git-svn-id|pr-url|cc|refs?|part-of|differential revision):.*$/gim;
const BOILERPLATE =
  /^[ \t]*(Merge (pull request #|(remote(-tracking)? )?(branch(es)?|tag|commit) '|commit from fork|[0-9a-f]{7,} into ).*|See merge request.*|\(cherry picked from.*|This reverts commit.*|(# )?Conflicts:(\n#?[ \t]+\S.*)*|-{5,})$/gm;

/** A forge's page for a change, a discussion of it, or code at some commit. */
const FORGE_URL =
  /<?https?:\/\/[^\s<>()/]+\/[^\s<>()/]+\/[^\s<>()]+\/(?:pulls?|pull-requests|merge_requests|issues|commits?|compare|blob|tree|releases|discussions|advisories)\/[^\s<>()"'`]*[^\s<>()"'`.,;:]>?|https?:\/\/\S+\.(?:patch|diff)\b/;

const CODE = /^```[\s\S]*?^```|(?<!:[a-z]+:|\{[a-z]+\})(`{1,2})(?=[^\s`,.])[^`\n]+\1/gm;

const COLOUR =
  /(?=#)(?<=\b(?:colou?rs?|border|background|fill|stroke|hex)\b.{0,40} )(?<!\b(?:fix|clos|resolv|issue|see|ref|pr|request)\w*:? )#(?:\d{3}){1,2}\b/gi;

/** Where a reference stood. */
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

const LEAD_IN =
  "(?:close[sd]?|closing|fix(?:e[sd])?|fixing|resolve[sd]?|refs?|see(?: also)?|related(?: to)?|follow-?up(?: to)?|supersedes|addresses|in|by|from|for|of)";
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
  return REFERENCES.reduce((rest, reference) => rest.replace(reference, GAP), prose)
    .replace(new RegExp(`^(fix\\w*) (?:issue )?${GAP}(?= (?:where|when|which|that|by|with) )`, "gim"), "$1 a bug")
    .replace(new RegExp(`[ \\t]*(?:\\b${LEAD_IN}:?[ \\t]*(?:\\n[ \\t]+)?)?${GAPS}`, "gi"), GAP)
    .replace(new RegExp(`[ \\t]*[([](?:[ ,;]*${GAP})+[ ,;]*[)\\]]`, "g"), GAP)
    .replace(new RegExp(`(^[ \\t]*|[.!?])${GAP}[${GAP}.,:;]*(?: -+)?[ \\t]?`, "gm"), (_all, before: string) =>
      before.trim() ? `${before} ` : before,
    )
    .replace(new RegExp(`[,;]?${GAP}+(?=[.]?$)`, "gm"), "")
    .replaceAll(GAP, "")
    .replace(/^[ \t]*[-*+:.]*[ \t]*$/gm, "")
    .replace(/[ \t]+$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/\uE001(x+)\uE001/g, (_all, { length }: string) => code[length - 1] ?? "")
    .trim();
}

function isReference(span: string): boolean {
  return FORGE_URL.test(span) || /^`+(#?\d+|[0-9a-f]{7,64}|\w{4}-\w{4}-\w{4}|#\d+ <.*>)`+$/.test(span);
}
