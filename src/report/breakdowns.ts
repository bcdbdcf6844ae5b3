import { groupBy } from "../common/grouping.ts";
import { type Extent, sizeClassOf } from "../domain/extent.ts";
import type { Metric } from "../domain/metric.ts";
import { column, type Table } from "../domain/table.ts";
import type { Task } from "../domain/task.ts";
import type { ScoredRun } from "./document.ts";
import { estimates, type Scored } from "./estimate.ts";

/** Looks up a task's size, area and tags. The tags include its audit flags. */
export type TaskDetailsLookup = (task: Task) => (Extent & { area: string; tags: string[] }) | undefined;

const MOST_GROUPS = 12;
const NOTE = "Many small groups will show some differences by chance.";

/** Uses only Wilson's interval, since a bootstrap for each group would be slow. */
function scoreOn(metric: Metric, scored: Scored[]) {
  return estimates([{ ...metric, isClustered: false }], scored)[metric.name] ?? null;
}

/** The main metric of each agent by tag, area, size, date and the source of the brief, where the tasks differ in that. */
export function breakdownsOf(runs: ScoredRun[], metric: Metric, detailsOf: TaskDetailsLookup): Table[] {
  const tasks = [...new Set(runs.flatMap(({ scored }) => scored.map(({ task }) => task)))];
  const byTask = runs.map(({ scored }) => groupBy(scored, ({ task }) => task));
  const tagsOf = (task: Task) => detailsOf(task)?.tags ?? task.tags;
  const isBrief = (tag: string) => tag.startsWith("brief:");
  const years = new Set(tasks.map(({ date }) => date?.slice(0, 4)));
  const periodOf = ({ date = "" }: Task) =>
    years.size > 2 ? date.slice(0, 4) : `${date.slice(0, 4)} Q${Math.ceil(Number(date.slice(5, 7)) / 3)}`;
  const sizeOf = (task: Task) => sizeClassOf(detailsOf(task) ?? { paths: [], size: 0, unit: "line" });

  const table = (
    name: string,
    label: string,
    groupsOf: (task: Task) => string[],
    rankOf?: (task: Task) => number | string,
  ): Table[] => {
    const members = tasks.flatMap((task) => groupsOf(task).map((group) => ({ group, task })));
    const all = [...groupBy(members, ({ group }) => group)]
      .map(([group, entries]) => ({ group, groupTasks: entries.map(({ task }) => task) }))
      .filter(({ groupTasks }) => groupTasks.length < tasks.length)
      .sort((a, b) => b.groupTasks.length - a.groupTasks.length || a.group.localeCompare(b.group));
    const groups = all.slice(0, MOST_GROUPS);
    if (rankOf) groups.sort((a, b) => (rankOf(a.groupTasks[0] as Task) < rankOf(b.groupTasks[0] as Task) ? -1 : 1));
    const rows = groups.map(({ group, groupTasks }) => {
      const scores = byTask.map((scored, index) => {
        const attempts = groupTasks.flatMap((task) => scored.get(task) ?? []);
        return [`run${index}`, scoreOn(metric, attempts)];
      });
      return { group, tasks: groupTasks.length, ...Object.fromEntries(scores) };
    });
    const agents = Object.fromEntries(runs.map(({ report }, index) => [`run${index}`, column.share(report.label)]));
    const columns = { group: column.text(label), tasks: column.number("tasks"), ...agents };
    const cut = all.length > groups.length ? `The ${MOST_GROUPS} largest of ${all.length}. ` : "";
    return rows.length > 0
      ? [{ name: `by-${name}`, title: `${metric.name} by ${label}`, columns, rows, note: cut + NOTE }]
      : [];
  };
  return [
    ...table("tag", "tag or flag", (task) => tagsOf(task).filter((tag) => !isBrief(tag))),
    ...table("area", "area", (task) => [detailsOf(task)?.area ?? "unknown"]),
    ...table(
      "size",
      "size",
      (task) => [sizeOf(task).label],
      (task) => sizeOf(task).rank,
    ),
    ...table("date", "date", (task) => [periodOf(task)], periodOf),
    ...table("brief", "source of the brief", (task) => [
      tagsOf(task).filter(isBrief).join(", ").replaceAll("brief:", "") || "other",
    ]),
  ];
}

/** `cutoffOf` gives the first moment that a run's model cannot have seen, and the date as the user wrote it. */
export function splitAtCutoffs(
  runs: ScoredRun[],
  metric: Metric,
  cutoffOf: (run: ScoredRun["run"]) => { moment: number; text: string } | undefined,
): Table[] {
  const rows = runs.flatMap(({ run, report, scored }) => {
    const cutoff = cutoffOf(run);
    if (!cutoff) return [];
    const sides = groupBy(scored, ({ task }) => Date.parse(task.date) >= cutoff.moment);
    const before = sides.get(false) ?? [];
    const after = sides.get(true) ?? [];
    const tasksIn = (attempts: Scored[]) => new Set(attempts.map(({ task }) => task)).size;
    return {
      agent: report.name,
      cutoff: cutoff.text,
      tasksBefore: tasksIn(before),
      before: scoreOn(metric, before),
      tasksAfter: tasksIn(after),
      after: scoreOn(metric, after),
    };
  });
  const columns = {
    agent: column.text("agent"),
    cutoff: column.text("cut-off"),
    tasksBefore: column.number("tasks up to it"),
    before: column.share(metric.name),
    tasksAfter: column.number("tasks after it"),
    after: column.share(metric.name),
  };
  const note = "A model may have seen the earlier changes in training. The later ones may also just be harder.";
  return rows.length > 0
    ? [{ name: "by-cutoff", title: "Before and after the training cut-off", columns, rows, note }]
    : [];
}
