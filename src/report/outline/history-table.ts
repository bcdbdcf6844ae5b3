import { count, dollars } from "../../common/words.ts";
import type { Table } from "../../domain/table.ts";
import { secondsText } from "../cells.ts";
import type { AgentVersion } from "../document.ts";
import { tableOf } from "./run-tables.ts";

/** The versions of one agent. */
export function historyTable(label: string, versions: AgentVersion[]): Table {
  const { tasks = 0, metric = "", isRepresentative = true } = versions[0] ?? {};
  const about = {
    name: "history",
    title: `${label}, on the ${count(tasks, "task")} that its versions share`,
    ...(!isRepresentative && {
      note: "These tasks were picked for telling agents apart, so the scores are not representative.",
    }),
  };
  return tableOf(about, versions, [
    ["date", "text", ({ startedAt }) => startedAt?.slice(0, 10) ?? null],
    ["run", "text", ({ run, name }) => (name ? `${run} (${name})` : run)],
    [metric, "share", ({ score }) => score ?? "too few tasks"],
    ["per attempt", "number", ({ costPerAttempt }) => (costPerAttempt === null ? null : dollars(costPerAttempt))],
    ["time", "number", ({ secondsPerAttempt }) => (secondsPerAttempt === null ? null : secondsText(secondsPerAttempt))],
    ["what changed", "text", ({ changes }) => changes.join("; ")],
  ]);
}
