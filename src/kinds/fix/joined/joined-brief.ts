const OPENING = "Make all of the following changes. Where two of them disagree, the later one holds.";

/** What stands before the description of each change. */
export const PART_LABEL = /^Change \d+:\s*/;

/** One text that asks for several changes, in their order. */
export function joinedBrief(texts: string[]): string {
  const sections = texts.map((text, index) => `Change ${index + 1}: ${text}`);
  return texts.length > 1 ? [OPENING, ...sections].join("\n\n") : texts.join("");
}

/** The text without the words that `joinedBrief` added, which say nothing of any change. */
export function withoutFrame(text: string): string {
  if (!text.startsWith(OPENING)) return text;
  const lines = text.slice(OPENING.length).split("\n");
  return lines.map((line) => line.replace(PART_LABEL, "")).join("\n");
}
