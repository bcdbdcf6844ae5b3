import { withoutThinking } from "../../../common/without-thinking.ts";
import { looksLikePatch } from "../../../repository/patches/repair-patch.ts";
import { isAlternative } from "./is-alternative.ts";

/** Only a mark at the start of a line ends a block: every line of a patch starts with another character. */
const BLOCKS = [/<(patch|diff)>(.*?)(?:^<\/\1>|<\/\1>\s*$(?![\s\S]))/gms, /^(`{3,})[^\n]*\n(.*?)^\1/gms];

/**
 * The patch in a reply: what its tags hold, or else its fences, or else all of it. Several blocks are joined, but of two
 * that edit the same place only the first is kept.
 */
export function extractPatch(reply: string): string {
  const text = editsThinkingTag(reply) ? reply : withoutThinking(reply);
  // Tags and fences in a bare patch are its files' text.
  if (/^\s*(diff --git |--- )/.test(text)) return text;
  for (const block of BLOCKS) {
    const patches = [...text.matchAll(block)]
      .map(([, , inner = ""]) => inner.replace(/^\n+/, ""))
      .filter(looksLikePatch);
    const kept: string[] = [];
    for (const patch of patches) if (!kept.some((earlier) => isAlternative(patch, earlier))) kept.push(patch);
    if (kept.length > 0) return kept.map((patch) => patch.replace(/\n?$/, "\n")).join("");
  }
  return text;
}

/** Whether the first tag that could end a model's thinking is on a line of a patch, in a reply that opens none. */
function editsThinkingTag(reply: string): boolean {
  const before = reply.slice(0, Math.max(0, reply.indexOf("</think")));
  const line = before.slice(before.lastIndexOf("\n") + 1);
  return !/^\s*<think/.test(reply) && looksLikePatch(before) && /^[-+ ]/.test(line);
}
