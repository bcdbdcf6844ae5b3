import type { Table } from "../../domain/table.ts";
import { pText, signedPoints } from "../cells.ts";
import type { PooledDifference, PooledReport } from "../document.ts";
import { tableOf } from "./run-tables.ts";

export function byBenchmarkTable({ benchmarks, byBenchmark }: PooledReport): Table {
  const gapOn = (index: number) => (pair: PooledDifference) => {
    const found = pair.differences[index];
    return found ? `${signedPoints(found.difference.value)} (${found.wins} to ${found.losses})` : "-";
  };
  const note = "Points, with wins to losses. A p under 0.05 says that the gap really differs between the benchmarks.";
  return tableOf<PooledDifference>({ name: "by-benchmark", title: "The gap on each benchmark", note }, byBenchmark, [
    ["higher", "text", ({ first }) => first],
    ["lower", "text", ({ second }) => second],
    ...benchmarks.map((name, index): [string, "text", ReturnType<typeof gapOn>] => [name, "text", gapOn(index)]),
    ["p", "number", ({ disagreementP }) => (disagreementP === null ? null : pText(disagreementP))],
  ]);
}
