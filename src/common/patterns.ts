/** Joins regular expressions as alternatives. Their own flags are ignored, and their groups are numbered in order. */
export function anyOf(alternatives: RegExp[], flags = ""): RegExp {
  return new RegExp(alternatives.map(({ source }) => source).join("|"), flags);
}
