/** What a hunk expects to find. A line is known by its text and, where the header gives one, its number. */
interface HunkTarget {
  path: string;
  text: string;
  lines: string[];
  /** The lines that the hunk removes, or adds something after. */
  edited: string[];
}

/** Whether a patch edits a place that an earlier one did. It is then an alternative to that one, and not a further part. */
export function isAlternative(patch: string, earlier: string): boolean {
  const edits = (target: HunkTarget, other: HunkTarget) => target.edited.some((line) => other.lines.includes(line));
  const overlap = (a: HunkTarget, b: HunkTarget) =>
    a.path === b.path && (a.text === b.text || edits(a, b) || edits(b, a));
  const earlierTargets = targetsOf(earlier);
  return patch === earlier || targetsOf(patch).some((target) => earlierTargets.some((other) => overlap(target, other)));
}

/** A model's counts are often wrong, so a hunk runs to the next header. */
function targetsOf(patch: string): HunkTarget[] {
  const [, ...files] = `\n${patch.replaceAll("\r", "")}`.split(/^(?=--- .*\n\+\+\+ )/m);
  return files.flatMap((file) => {
    const [header = "", ...hunks] = file.split(/^(?=@@)/m);
    const names = header.split("\n", 2).map((line) => line.replace(/^.{4}([ab]\/)?|\t.*/g, ""));
    const path = names.findLast((name) => name !== "/dev/null") ?? "";
    return hunks.map((hunk) => targetOf(path, hunk));
  });
}

function targetOf(path: string, hunk: string): HunkTarget {
  const [, start] = /^@@ -(\d+)/.exec(hunk) ?? [];
  const body = hunk
    .trimEnd()
    .split("\n")
    .slice(1)
    .filter((line) => /^([-+ ]|$)/.test(line));
  const target: HunkTarget = { path, text: "", lines: [], edited: [] };
  for (const line of body) {
    if (!line.startsWith("+")) {
      target.lines.push(`${start ? Number(start) + target.lines.length : ""} ${line.slice(1)}`);
      target.text += `${line.slice(1)}\n`;
    }
    // Without a number, a brace or a blank line could be anywhere.
    const last = target.lines.at(-1) ?? "";
    if (/^[-+]/.test(line) && /\w/.test(last)) target.edited.push(last);
  }
  return target;
}
