import type { Author } from "./records.ts";

const BOT_IN_NAME = /\[bot\]$|(^|[-_.])(ro)?bot([-_.]|\d*$)/.source;
const REVIEW_SERVICES = "codecov.*|coveralls|codacy.*|sonar.*cloud.*|coderabbit.*|copilot.*|gitlabduo";
const OTHER_SERVICES = "dependabot.*|renovate.*|pep8speaks|claassistant|googlebot|elasticmachine|bors|homu";
/** Services that post from an ordinary account, or that a forge does not mark. */
const KNOWN = new RegExp(`${BOT_IN_NAME}|^(${REVIEW_SERVICES}|${OTHER_SERVICES})$`, "i");
const CAMEL = /[a-z]Bot$/;

/** `named` are the logins that the user says are bots. */
export function withBotsMarked<Data>(data: Data, named: string[]): Data {
  const logins = new Set(named.map(plainLogin));
  const mark = (author: Author) =>
    author && {
      ...author,
      isBot:
        author.isBot || KNOWN.test(author.login) || CAMEL.test(author.login) || logins.has(plainLogin(author.login)),
    };
  return JSON.parse(JSON.stringify(data), (name, value) =>
    name === "author" || name === "editor" ? mark(value) : value,
  );
}

/** Normalises a login, so that its spellings compare as equal. */
export function plainLogin(login: string): string {
  return login
    .trim()
    .toLowerCase()
    .replace(/^@|\[bot\]$/g, "");
}

const TOOL =
  "coderabbit|sourcery|copilot|greptile|cubic|ellipsis|cursor|bugbot|qodo|gemini|korbit|devin|macroscope|codeant|bito";

const ADDED = [
  /<!--[^>]*auto-generated[^>]*-->[\s\S]*?<!--[^>]*end of auto-generated[^>]*-->/gi,
  new RegExp(`<!--\\s*/?(${TOOL})[\\w :-]*-->[\\s\\S]*?<!--\\s*/?\\1[\\w :-]*-->`, "gi"),
  /<!--\s*pr_agent:[\s\S]*?-->/gi,
  // These run to the end, since a bot adds its text below the author's.
  new RegExp(
    `^[#*\\s>]{0,12}(?:(?:summary|description|overview) by (?:${TOOL})|(?:${TOOL}) (?:summary|overview))\\b[\\s\\S]*`,
    "im",
  ),
  /^(_{3}\s+)?#{1,4} \*\*PR Type\*\*[\s\S]*/m,
  /^#{1,4} \*\*User description\*\*/m,
];

/** A description without the summary that a review bot put into it, which could tell what the bot found. */
export function withoutBotText(body: string): string {
  return ADDED.reduce((text, pattern) => text.replace(pattern, ""), body).trim();
}
