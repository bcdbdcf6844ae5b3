const DECLARATION = /\b(?:def|class|function|func(?: \([^)]*\))?|fn|struct|interface|enum|trait) (\w+)/g;

/** The functions and types that some lines declare. It goes by keywords, since the lines of a diff cannot be parsed. */
export function declaredNames(lines: string[]): string[] {
  return [...lines.join("\n").matchAll(DECLARATION)].map(([, name]) => name as string);
}
