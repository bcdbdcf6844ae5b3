import { groupBy } from "../../common/grouping.ts";
import { diffSections } from "./parse-diff.ts";

/** Starts of header lines, each with its opposite. */
const OPPOSITES = {
  "new file mode ": "deleted file mode ",
  "deleted file mode ": "new file mode ",
  "old mode ": "new mode ",
  "new mode ": "old mode ",
  "rename from ": "rename to ",
  "rename to ": "rename from ",
};

/** The patch that undoes one that git wrote for text files. */
export function reversePatch(patch: string): string {
  // A file that becomes a link is removed and then added, under one heading. Its reverse must also remove first.
  const byHeading = groupBy(diffSections(patch), (section) => section.split("\n", 1)[0]);
  return [...byHeading.values()]
    .flatMap((sections) => sections.reverse())
    .map((section) => {
      const start = section.indexOf("\n@@ ") + 1 || section.length;
      return reverseHeader(section.slice(0, start)) + reverseHunks(section.slice(start));
    })
    .join("");
}

function reverseHeader(header: string): string {
  const swapped = header.split("\n").map((line) => {
    for (const [start, opposite] of Object.entries(OPPOSITES)) {
      if (line.startsWith(start)) return opposite + line.slice(start.length);
    }
    return line;
  });
  const withPrefixReplaced = (name: string, side: string) => name.replace(/^("?)[ab]\//, `$1${side}/`);
  const withPrefix = (name: string, side: string) => name.replace(/^"?/, `$&${side}/`);
  return swapped
    .join("\n")
    .replace(
      /^diff --git [^\n]*(?=[\s\S]*\nrename to ([^\n]*)\nrename from ([^\n]*))/,
      (_, to, from) => `diff --git ${withPrefix(from, "a")} ${withPrefix(to, "b")}`,
    )
    .replace(/\nindex (\w+)\.\.(\w+)/, "\nindex $2..$1")
    .replace(
      /\n--- ([^\n]*)\n\+\+\+ ([^\n]*)/,
      (_, a, b) => `\n--- ${withPrefixReplaced(b, "a")}\n+++ ${withPrefixReplaced(a, "b")}`,
    );
}

/** Removed lines stay before added ones, each with its mark of a missing newline. */
function reverseHunks(hunks: string): string {
  const lines = hunks.match(/[^\n]*(\n(\\[^\n]*\n?)?|$)/g) ?? [];
  const result: string[] = [];
  const added: string[] = [];
  for (const line of lines) {
    if (line.startsWith("-")) added.push(`+${line.slice(1)}`);
    else if (line.startsWith("+")) result.push(`-${line.slice(1)}`);
    else result.push(added.splice(0).join(""), line.replace(/^@@ -(\S+) \+(\S+)/, "@@ -$2 +$1"));
  }
  return result.join("");
}
