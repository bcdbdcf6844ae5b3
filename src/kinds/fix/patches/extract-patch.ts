import { withoutThinking } from "../../../core/words.ts";
import { looksLikePatch } from "./repair-patch.ts";

/** Only a mark at the start of a line ends a block: every line of a patch starts with another character. */
const BLOCKS = [/<(patch|diff)>(.*?)(?:^<\/\1>|<\/\1>\s*$(?![\s\S]))/gms, /^(`{3,})[^\n]*\n(.*?)^\1/gms];

/** The patch in a model's reply: what its tags hold, or else its fences, or else all of it. Several blocks add up. */
export function extractPatch(reply: string): string {
  const text = withoutThinking(reply);
  for (const block of BLOCKS) {
    const found = [...text.matchAll(block)].map(([, , inner = ""]) => inner.replace(/^\n+/, "")).filter(looksLikePatch);
    // Of two blocks for one file, the second is mostly another try.
    const firstFor = (one: string) => found.find((other) => fileOf(other) === fileOf(one)) === one;
    if (found.length > 0)
      return found
        .filter(firstFor)
        .map((one) => one.replace(/\n?$/, "\n"))
        .join("");
  }
  return text;
}

const fileOf = (patch: string) => /^\+\+\+ (.*)/m.exec(patch)?.[1];
