/** Matches what any of the parts matches. The keys only name the parts for the reader. Their own flags are ignored. */
export function anyOf(parts: Record<string, RegExp>, flags = ""): RegExp {
  const sources = Object.values(parts).map(({ source }) => source);
  return new RegExp(sources.join("|"), flags);
}

/** Matches a text that is, as a whole, one of these names. */
export function anyNameOf(names: Record<string, RegExp>): RegExp {
  return new RegExp(`^(${anyOf(names).source})$`);
}

/** Matches a path that ends in one of these file names, in any folder. */
export function anyFileOf(names: Record<string, RegExp>): RegExp {
  return new RegExp(`(^|/)(${anyOf(names).source})$`);
}
