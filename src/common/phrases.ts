const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** A text's words in lower case, with a space around each, so that `includes` finds whole words in a row. */
export function plainWords(text: string): string {
  return ` ${wordsOf(text).join(" ")} `;
}

/** Finds the first `length` consecutive words of `source` that also occur in `text`. */
export function sharedPhrase(text: string, source: string, length: number): string | undefined {
  const plain = plainWords(text);
  const words = wordsOf(source);
  return words
    .slice(length - 1)
    .map((_, at) => words.slice(at, at + length).join(" "))
    .find((phrase) => plain.includes(` ${phrase} `));
}
