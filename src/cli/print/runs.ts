import { groupBy } from "../../common/grouping.ts";
import { count, dollars } from "../../common/words.ts";
import type { RunList } from "../../index.ts";
import { tableOf } from "../../report/outline/run-tables.ts";
import { shortener } from "../../report/short-names.ts";
import { textOf } from "../../report/text.ts";

type Entry = RunList["runs"][number];

export function runsText({ runs }: RunList): string {
  if (runs.length === 0) return "No runs yet. Start one with `repotrial run`.";
  const shorten = shortener(runs.map(({ agent }) => agent));
  const sections = [...groupBy(runs, ({ benchmark }) => benchmark)].map(([benchmark, own]) => {
    const hasOneMetric = new Set(own.map(({ metric }) => metric)).size === 1;
    const table = tableOf({ name: "runs", title: benchmark }, own, [
      ["run", "text", ({ id }) => id],
      ["name", "text", ({ name }) => name],
      ["date", "text", ({ startedAt }) => startedAt?.slice(0, 10) ?? null],
      ["agent", "text", ({ agent }) => shorten(agent)],
      ["set-up", "text", setupText],
      ["judge", "text", ({ judge }) => judge],
      ["metric", "text", ({ metric }) => (hasOneMetric ? null : metric)],
      [hasOneMetric ? (own[0] as Entry).metric : "score", "share", ({ score }) => score?.value ?? "-"],
      ["tasks", "number", ({ gradedTasks }) => gradedTasks],
      ["spent", "number", ({ spent }) => (spent === null ? null : dollars(spent))],
      ["status", "text", statusText],
    ]);
    return { benchmark, name: "scores" as const, title: benchmark, parts: [table] };
  });
  return textOf(sections);
}

function setupText({ scaffold, version, model, files }: Entry): string {
  const program = version ? `${scaffold} ${version}` : scaffold;
  return [program, model, files.length > 0 && count(files.length, "file")].filter(Boolean).join(", ");
}

function statusText({ status, stage, isRepresentative }: Entry): string {
  const parts = [status, stage !== "finished" && stage.replace("-", " "), !isRepresentative && "not representative"];
  return parts.filter(Boolean).join(", ");
}
