/** What a hunk expects to find. A line is known by its text and, where the header gives one, its number. */
interface Spot {
  path: string;
  text: string;
  lines: string[];
  /** Those that it removes, or adds something after. */
  edited: string[];
}

/** Whether a patch edits a place that an earlier one did, and so is an alternative to it and no further part. */
export function isAnotherTry(patch: string, earlier: string): boolean {
  const edits = (one: Spot, other: Spot) => one.edited.some((line) => other.lines.includes(line));
  const meet = (a: Spot, b: Spot) => a.path === b.path && (a.text === b.text || edits(a, b) || edits(b, a));
  const taken = spotsOf(earlier);
  return patch === earlier || spotsOf(patch).some((spot) => taken.some((other) => meet(spot, other)));
}

/** A model's counts are often wrong, so a hunk runs to the next header. */
function spotsOf(patch: string): Spot[] {
  const [, ...files] = `\n${patch.replaceAll("\r", "")}`.split(/^(?=--- .*\n\+\+\+ )/m);
  return files.flatMap((file) => {
    const [header = "", ...hunks] = file.split(/^(?=@@)/m);
    const names = header.split("\n", 2).map((line) => line.replace(/^.{4}([ab]\/)?|\t.*/g, ""));
    const path = names.findLast((name) => name !== "/dev/null") ?? "";
    return hunks.map((hunk) => spotOf(path, hunk));
  });
}

function spotOf(path: string, hunk: string): Spot {
  const [, start] = /^@@ -(\d+)/.exec(hunk) ?? [];
  const body = hunk
    .trimEnd()
    .split("\n")
    .slice(1)
    .filter((line) => /^([-+ ]|$)/.test(line));
  const spot: Spot = { path, text: "", lines: [], edited: [] };
  for (const line of body) {
    if (!line.startsWith("+")) {
      spot.lines.push(`${start ? Number(start) + spot.lines.length : ""} ${line.slice(1)}`);
      spot.text += `${line.slice(1)}\n`;
    }
    // Without a number, a brace or a blank line could be anywhere.
    const last = spot.lines.at(-1) ?? "";
    if (/^[-+]/.test(line) && /\w/.test(last)) spot.edited.push(last);
  }
  return spot;
}
