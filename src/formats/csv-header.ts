const DELIMITERS = [",", ";", "\t"];

/** How many lines at the top of a file may be its header. */
const FIRST_LINES = 10;

/**
 * Finds the header of a CSV text, which a title or notes may stand above: the line that names the most of `columns`.
 * The lines above it are emptied, so that the others keep their numbers.
 */
export function fromHeader(whole: string, columns: string[]): { text: string; delimiter: string } {
  // Excel may start with a line that names its delimiter.
  const [, hint] = /^sep=(.)\n/.exec(whole) ?? [];
  const lines = (hint ? whole.replace(/.*/, "") : whole).split("\n");
  const candidates = lines
    .flatMap((line, index) => (/[^\s,;]/.test(line) ? { line, index } : []))
    .slice(0, FIRST_LINES)
    .map(({ line, index }) => {
      const delimiter = hint ?? commonestDelimiter(line);
      const cells = line.split(delimiter).flatMap((cell) => cell.replaceAll('"', "").trim().toLowerCase() || []);
      return { index, delimiter, width: cells.length, known: columns.filter((name) => cells.includes(name)).length };
    });
  // A row may hold the name of one column by chance. The header above it is then as wide as the row, and a title is not.
  const headers = candidates.filter(
    ({ known, width }, at) =>
      known > 1 || (known === 1 && candidates.slice(0, at).every((above) => above.width < Math.max(2, width))),
  );
  const { index = 0, delimiter = "," } = headers.sort((a, b) => b.known - a.known)[0] ?? candidates[0] ?? {};
  return { text: lines.fill("", 0, index).join("\n"), delimiter };
}

function commonestDelimiter(line: string): string {
  return DELIMITERS.toSorted((a, b) => line.split(b).length - line.split(a).length)[0] as string;
}
