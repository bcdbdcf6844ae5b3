/** A longer value is matched only whole, in JSON or in a URL, since its pattern would be too large. */
const LONGEST_ESCAPED = 1000;
/** A shorter value of letters and digits does not match inside a longer word. */
const SHORTEST_UNBOUNDED = 12;

/** An escape such as `\n`, `%20` or a terminal's colour code may stand right before a word. */
const WORD_START = /(?<=^|[^a-zA-Z\d]|\\[nrt]|%\w\w|\[[\d;]*m)/.source;
const WORD_END = /(?![a-zA-Z\d])/.source;
const BACKSLASH = /(?:\\|%5[cC])/.source;
/** Each level of quoting doubles the backslashes. The bound keeps a search through a long run of them quick. */
const MOST_BACKSLASHES = 32;

const ENTITY = "&#?\\w{2,6};";
/** Spellings that only some characters have. */
const SPECIAL_SPELLINGS: Record<string, string[]> = {
  "\n": ["(?<=\\\\)n", "\\r\\n"],
  "\r": ["(?<=\\\\)r"],
  "\t": ["(?<=\\\\)t"],
  "\b": ["(?<=\\\\)b"],
  "\f": ["(?<=\\\\)f"],
  " ": ["\\+"],
  // A shell ends its quote, adds the character, and quotes again.
  "'": [`'\\\\{1,8}''`, `'\\\\{0,7}"'\\\\{0,7}"'`, ENTITY],
  '"': [ENTITY],
  "&": [ENTITY],
  "<": [ENTITY],
  ">": [ENTITY],
};

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Matches the values, the longest first: as they are, escaped as programs print them, or in Base64. */
export function secretPattern(values: string[]): RegExp {
  const texts = [...values, ...values.flatMap(base64Of)].sort((a, b) => b.length - a.length);
  return new RegExp(texts.map(patternOfText).join("|") || "(?!)", "g");
}

function base64Of(value: string): string[] {
  const bytes = Buffer.from(value);
  if (bytes.length < 9) return [];
  // The last group of Base64 depends on what follows the value.
  return [bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64")];
}

function patternOfText(text: string): string {
  if (text.length < SHORTEST_UNBOUNDED && /^[a-z\d]+$/i.test(text)) return WORD_START + text + WORD_END;
  if (text.length > LONGEST_ESCAPED) {
    const spellings = [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text.toWellFormed())];
    return spellings.map(escapeRegExp).join("|");
  }
  // The value's own backslashes go with the next character, so that there is only one way to match a run of them.
  return text.replace(/(\\*)([^\\]|$)/gu, (_all, backslashes: string, character: string) => {
    const isPlain = /^[a-z\d]?$/i.test(character);
    if (isPlain && backslashes === "") return character;
    const run = `${BACKSLASH}{${backslashes.length},${backslashes.length + MOST_BACKSLASHES}}`;
    return run + (isPlain ? character : `(?:${spellingsOf(character).join("|")})`);
  });
}

/** Patterns for a character in URLs, JSON, XML, shells and string literals, each without its first backslash. */
function spellingsOf(character: string): string[] {
  const bytes = [...Buffer.from(character)];
  const codePoint = character.codePointAt(0) as number;
  const units = character.split("").map((unit) => unit.charCodeAt(0));
  const escapes = [
    units.map((unit) => `u${hex(unit, 4)}`),
    bytes.map((byte) => `x${hex(byte, 2)}`),
    bytes.map((byte) => byte.toString(8).padStart(3, "0")),
  ];
  if (codePoint > 0x7f) escapes.push([codePoint > 0xff ? `U${hex(codePoint, 8)}` : `x${hex(codePoint, 2)}`]);
  return [
    ...(SPECIAL_SPELLINGS[character] ?? []),
    ...escapes.map((parts) => `(?<=\\\\)${parts.join("\\\\+")}`),
    bytes.map((byte) => `%${hex(byte, 2)}`).join(""),
    escapeRegExp(character),
  ];
}

/** A pattern for a number in hexadecimal, in either case. */
function hex(number: number, digits: number): string {
  const text = number.toString(16).padStart(digits, "0");
  return text.replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}
