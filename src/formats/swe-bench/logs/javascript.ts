import { asPython, byLine, type Parser, type Statuses, stripped } from "./parser.ts";

export const jest = byLine(
  /^(?<mark>[✓✕○])\s(?<id>.+?)(\s\(\d+\s*m?s\))?$/,
  { "✓": "PASSED", "✕": "FAILED", "○": "SKIPPED" },
  stripped,
);

export const jestJson = byLine(/^\[(?<mark>[A-Z]+)\]\s(?<id>.+)$/, { PASSED: "PASSED", FAILED: "FAILED" });

/** A name that ends in a number loses it, as if it were a duration. */
export const vitest = byLine(/^(?<mark>[✓×↓])\s(?<id>.+?)(\s(\d+\s*m?s?|\[skipped\]))?$/, {
  "✓": "PASSED",
  "×": "FAILED",
  "↓": "SKIPPED",
});

/** Directives such as `# SKIP` are part of the id. */
export const tap = byLine(/^(?<mark>ok|not ok) \d+ (?<id>.+)$/, { ok: "PASSED", "not ok": "FAILED" });

const INDENTED = asPython(/^(\s*)([✔✖]?)\s(.*)$/);

/** Suites are recognised by their indent. A line that is less indented closes one suite, and does not open its own. */
export const karma: Parser = (log) => {
  const statuses: Statuses = new Map();
  const suites: string[] = [];
  let depth = -1;
  let hasStarted = false;
  for (const line of log.split("\n")) {
    if (line.startsWith("SUMMARY:")) break;
    if (line.includes("Starting browser")) {
      hasStarted = true;
      continue;
    }
    if (!hasStarted) continue;
    const [, indent, mark, name = ""] = INDENTED.exec(line) ?? [];
    if (mark) statuses.set([...suites, name].join(" > "), mark === "✔" ? "PASSED" : "FAILED");
    else if (indent) {
      if (indent.length > depth) suites.push(name);
      else if (indent.length < depth) suites.pop();
      depth = indent.length;
    }
  }
  return statuses;
};
