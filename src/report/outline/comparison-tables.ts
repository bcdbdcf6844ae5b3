import type { Table } from "../../core/table.ts";
import { pText } from "../cells.ts";
import type { Comparison } from "../compare.ts";
import type { Effect, RunReport } from "../document.ts";
import { tableOf } from "./run-tables.ts";

const TESTS = {
  mcnemar: "the exact McNemar test",
  "sign-flip": "the sign-flip test",
  bootstrap: "a bootstrap over tasks",
};
const signed = (share: number) => (100 * share).toFixed(1).replace(/^(?=\d)/, "+");

function cellsOf<Row extends Comparison>(): Parameters<typeof tableOf<Row>>[2] {
  return [
    ["higher", "text", ({ first }) => first],
    ["lower", "text", ({ second }) => second],
    ["points", "number", ({ difference }) => signed(difference.value)],
    [
      "95% interval",
      "text",
      ({ difference: { low, high } }) => (low === null || high === null ? "-" : `${signed(low)} to ${signed(high)}`),
    ],
    ["wins", "number", ({ wins }) => wins],
    ["losses", "number", ({ losses }) => losses],
    ["ties", "number", ({ ties }) => ties],
    ["p", "number", ({ adjustedP }) => pText(adjustedP)],
    ["real?", "text", ({ significant }) => (significant ? "yes" : "cannot tell")],
  ];
}

function methodOf(rows: Comparison[]): string {
  const tests = [...new Set(rows.map(({ test }) => TESTS[test]))].join(" or ");
  return `p is from ${tests}${rows.length > 1 ? `, Holm-corrected for ${rows.length} comparisons` : ""}. It decides; the interval is approximate.`;
}

export function comparisonsTable(comparisons: Comparison[]): Table {
  const title = `Pairs, by ${comparisons[0]?.metric} on the tasks that both were graded on`;
  return tableOf({ name: "comparisons", title, note: methodOf(comparisons) }, comparisons, cellsOf());
}

export function effectsTable(effects: Effect[]): Table {
  return tableOf(
    { name: "effects", title: "The model's effect and the scaffold's", note: methodOf(effects) },
    effects,
    [
      ["effect of", "text", ({ of }) => of],
      ...cellsOf<Effect>(),
      ["averaged over", "text", ({ across }) => across.join(", ")],
    ],
  );
}

export function passesTable(agents: RunReport[]): Table {
  const rows = agents.flatMap(({ agent, passes }) => passes.map((one) => ({ agent, ...one })));
  const note = "pass@k: at least one of k attempts gets the full score. pass^k: all of them do.";
  return tableOf({ name: "passes", title: "Over several attempts", note }, rows, [
    ["agent", "text", ({ agent }) => agent],
    ["k", "number", ({ k }) => k],
    ["pass@k", "share", ({ passAtK }) => passAtK],
    ["pass^k", "share", ({ passHatK }) => passHatK],
    ["tasks", "number", ({ tasks }) => tasks],
  ]);
}
