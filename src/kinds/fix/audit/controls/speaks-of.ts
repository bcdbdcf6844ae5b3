/** Words of a name that say nothing of its subject. */
const FILLER = /^(get|set|is|has|to|from|of|for|by|with|new|make|create|build|do|on|in|and|or|the|a)$/;

/** Two words are forms of one if they start with this many of the same letters, as "parse" and "parsing" do. */
const STEM_LENGTH = 4;

/** Whether a text has a name from code, or at least half of the words that make it up. */
export function speaksOf(text: string, name: string): boolean {
  if (text.match(/[\w$]+/g)?.includes(name)) return true;
  const stems = new Set(partsOf(text).map(stemOf));
  const parts = partsOf(name).filter((part) => !FILLER.test(part));
  return 2 * parts.filter((part) => stems.has(stemOf(part))).length >= parts.length;
}

function partsOf(text: string): string[] {
  return (text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+/gu) ?? []).map((part) => part.toLowerCase());
}

function stemOf(word: string): string {
  return word.replace(/s$/, "").slice(0, STEM_LENGTH);
}
