import { createHash } from "node:crypto";
import { MAX_TEXT_LENGTH } from "./remark.ts";

const ENTITIES: Record<string, string> = { nbsp: " ", lt: "<", gt: ">", amp: "&", quot: '"', "#39": "'" };
const TAG =
  /<\/?(a|b|blockquote|br|details|div|em|h\d|i|img|li|ol|p|picture|source|strong|sub|sup|summary|table|tbody|td|th|thead|tr|ul)(\s[^<>]*)?\/?>/g;
/** Folded parts that repeat a finding for another program, or show a bot's working. */
const REPEATING =
  /<details>\s*<summary>[^\n]{0,40}(prompt (for|to fix)|agent prompt|analysis chain)[\s\S]{0,20000}?<\/details>/gi;
const ADDRESS = /https?:\/\/[^\s<>"')\]]+/g;
const PERMALINK = /\/blob\/[^/]+\/([^#?]+)(?:\?[^#]*)?#L(\d+)(?:C\d+)?(?:-L?(\d+))?/;
const DIFF_LINK = /#diff-([0-9a-f]{64})R(\d+)(?:-R?(\d+))?/;

/**
 * Turns the HTML and the links that review bots write into plain lines. A link to lines of code becomes `PATH:LINES`.
 * `paths` are the changed files, which a link to a diff names only by a hash.
 */
export function withoutMarkup(text: string, paths: string[]): string {
  const placeAt = (address: string) => linkedPlace(address, paths);
  const link = (_: string, address: string, label: string) => {
    const place = placeAt(address);
    if (!place) return label;
    const title = label.replace(TAG, "");
    // The label of a link often repeats its place.
    return /\.\w+\W{0,3}L?\d/.test(title) || /^\W*L?\d+\W*(L?\d+\W*)?$/.test(title) ? place : `${place}: ${title}`;
  };
  return foldsAsHeadings(text.replace(/<!--[\s\S]{0,20000}?-->/g, "").replace(REPEATING, ""))
    .replace(/!\[([^\]\n]{0,80})\]\([^)\s]*( "[^"\n]*")?\)/g, "[$1]")
    .replace(/<a\s[^<>]*?href=["']([^"']*)["'][^<>]*>([\s\S]{0,500}?)<\/a>/g, link)
    .replace(/\[([^\]\n]{0,300})\]\((https?:[^)\s]*)\)/g, (whole, label, address) => link(whole, address, label))
    .replace(ADDRESS, (address) => placeAt(address) ?? address)
    .replace(/<\/?code>/g, "`")
    .replace(/<\/(summary|tr|li|p)>|<br\s?\/?>/g, "\n")
    .replace(TAG, "")
    .replace(/&(nbsp|lt|gt|amp|quot|#39);/g, (_, name) => ENTITIES[name] as string)
    .replace(/^(> ?)+/gm, "");
}

/** A folded part becomes a section, below every level of Markdown's headings. An empty heading ends it. */
function foldsAsHeadings(text: string): string {
  let level = 6;
  return text.replace(/<details(?: open)?>(?:[\s>]*<summary>)?|<\/details>/g, (tag) => {
    if (!tag.startsWith("</")) return `\n${"#".repeat(Math.min(++level, 20))} `;
    level = Math.max(6, level - 1);
    return `\n${"#".repeat(Math.min(level + 1, 20))}\n`;
  });
}

/** The text with each link to a diff replaced by its place, which a model cannot tell from the hash. */
export function withLinkedPlaces(text: string, paths: string[]): string {
  return text.replace(ADDRESS, (address) => (DIFF_LINK.test(address) && linkedPlace(address, paths)) || address);
}

function linkedPlace(address: string, paths: string[]): string | undefined {
  const inDiff = DIFF_LINK.exec(address);
  const [, name = "", first, last = first] = inDiff ?? PERMALINK.exec(address) ?? [];
  if (!first) return undefined;
  const isHashed = (path: string) => createHash("sha256").update(path).digest("hex") === name;
  const isLinked = (path: string) => `/${name}`.endsWith(`/${encodeURI(path.toWellFormed())}`);
  // A branch's name may have slashes, so a changed file is looked for at the end.
  const path = inDiff ? paths.find(isHashed) : (paths.filter(isLinked).sort((a, b) => b.length - a.length)[0] ?? name);
  return path && `${path}:${first}-${last}`;
}

/** A remark's own words: each piece of code in it becomes one neutral word. */
export function withoutCode(text: string): string {
  return text
    .slice(0, MAX_TEXT_LENGTH)
    .replace(/```[\s\S]*?(```|$)/g, "\n")
    .replace(/`[^`\n]*`/g, "it");
}
