/** A test's status by its id, in the order of first sight. A status is whatever word the parser took for one. */
export type Statuses = Map<string, string>;

/**
 * Reads a console log as the official harness does, faults included: the ids in the official sets are what its parsers
 * made of a log, so a better parser would fail correct patches.
 */
export type Parser = (log: string, instanceId: string) => Statuses;

/** What Python takes for white space, which is not quite what JavaScript does. */
const SPACES = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
const SPACE = new RegExp(`[${SPACES}]`);
const WORD = new RegExp(`[^${SPACES}]+`, "g");

export function wordsOf(line: string): string[] {
  return line.match(WORD) ?? [];
}

export function stripped(line: string): string {
  let start = 0;
  let end = line.length;
  while (start < end && SPACE.test(line[start] as string)) start++;
  while (end > start && SPACE.test(line[end - 1] as string)) end--;
  return line.slice(start, end);
}

export function strippedLines(log: string): string[] {
  return log.split("\n").map(stripped);
}

/** A pattern for one line, with Python's meanings of its classes. They must stand outside brackets. */
export function asPython({ source }: RegExp): RegExp {
  const classes: Record<string, string> = { s: `[${SPACES}]`, S: `[^${SPACES}]`, w: "[\\p{L}\\p{N}_]", d: "\\p{Nd}" };
  return new RegExp(
    source.replace(/\\(.)/g, (whole, letter: string) => classes[letter] ?? whole),
    "su",
  );
}

/** For a runner that prints a test's `id` and its `mark` on one line. A mark that is not listed is passed over. */
export function byLine(
  pattern: RegExp,
  marks: Record<string, string>,
  tidy = (id: string, _mark: string) => id,
): Parser {
  const exact = asPython(pattern);
  return (log) => {
    const statuses: Statuses = new Map();
    for (const line of strippedLines(log)) {
      const { id, mark = "" } = exact.exec(line)?.groups ?? {};
      if (id !== undefined && Object.hasOwn(marks, mark)) statuses.set(tidy(id, mark), marks[mark] as string);
    }
    return statuses;
  };
}
