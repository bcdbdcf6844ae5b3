const TRAILER = /^[ \t]*([\w-]+-(by|to|on|id|url)|cc|refs?|pr|part-of|differential revision|svn path)[:=].*$/gim;
const BOILERPLATE =
  /^[ \t]*(Merge (pull request|branch|remote|tag|commit|[0-9a-f]{7,})\b.*|See merge request.*|\(cherry picked from.*|This reverts commit.*|(# )?Conflicts:(\n#?[ \t]+\S.*)*|-{5,})$/gm;

/** A forge's page for a change, a discussion of it, or code at some commit. */
const FORGE_URL =
  /<?https?:\/\/[^\s<>()]+\/(?:pulls?|pull-requests|merge_requests|issues|commits?|compare|blob|tree|releases|discussions|advisories)\/[^\s<>()]*[^\s<>().,;:]>?|https?:\/\/\S+\.(?:patch|diff)\b/;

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
  /(?<![\w#-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}(?![\w-])|\bcommit [0-9a-f]{7,64}\b/g,
];

const LEAD_IN =
  "(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|see(?: also)?|related(?: to)?|follow-?up(?: to)?|supersedes|addresses|in|by|from|for|of)";
const GAPS = `(?:(?:issues?|bugs?)[ \\t]+)?[\`]?${GAP}(?:\`_*)?(?:(?:[ \\t,&]|and )*\`?${GAP}(?:\`_*)?)*`;

/** Text from commit messages or a changelog, without anything that would lead to the real fix. */
export function cleanText(text: string): string {
  const prose = text
    .replaceAll("\r\n", "\n")
    .replaceAll(GAP, "")
    .replace(/<!--[\s\S]*?-->/g, "")
    .replace(TRAILER, "")
    .replace(BOILERPLATE, "")
    .replace(new RegExp(`\\[([^\\]\\n#]+)\\]\\((?:${FORGE_URL.source})\\)`, "g"), "$1");
  return REFERENCES.reduce((rest, reference) => rest.replace(reference, GAP), prose)
    .replace(new RegExp(`[ \\t]*(?:\\b${LEAD_IN}:?[ \\t]*)?${GAPS}`, "gi"), GAP)
    .replace(new RegExp(`[ \\t]*[([](?:[ ,;]*${GAP})+[ ,;]*[)\\]]`, "g"), GAP)
    .replace(new RegExp(`(^[ \\t]*|[.!?])${GAP}[${GAP}.,:;]*(?: -+)?[ \\t]?`, "gm"), (_all, before: string) =>
      before.trim() ? `${before} ` : before,
    )
    .replace(new RegExp(`[,;]?${GAP}+(?=[.]?$)`, "gm"), "")
    .replaceAll(GAP, "")
    .replace(/^[ \t]*[-*+:.]*[ \t]*$/gm, "")
    .replace(/[ \t]+$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
