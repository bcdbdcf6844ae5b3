import { globMatcher } from "../common/globs.ts";
import { balancedSample } from "../common/sample.ts";
import { shellWord } from "../common/shell-word.ts";
import { count, listSome } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { parseSince, parseUntil } from "../context/parse-dates.ts";
import type { AuditStatus } from "../domain/audit-status.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { sizeClassOf } from "../domain/extent.ts";
import type { Task } from "../domain/task.ts";
import { auditStatusesOf } from "./audit-statuses.ts";
import { extentsOf } from "./extents.ts";

export interface IdChoice {
  /** Only these tasks. */
  ids?: string[] | undefined;
  /** Leave these tasks out. An id that no benchmark has is ignored. */
  ignoreIds?: string[] | undefined;
}

export interface TaskChoice extends IdChoice {
  /** `verified`, `flagged`, or `all`. By default only the tasks that people rejected are left out. */
  only?: string | undefined;
  /** Only tasks with each of `tags`, and with none of `withoutTags`. Flags count as tags, and a comma means "or". */
  tags?: string[] | undefined;
  withoutTags?: string[] | undefined;
  /** Tasks about a file under one of these folders or globs. */
  paths?: string[] | undefined;
  /** The first and the last year, month or day. */
  since?: string | undefined;
  until?: string | undefined;
  /** A sample of this many of each benchmark's tasks, with the same mix of sizes and areas. */
  sample?: number | undefined;
  seed?: number | undefined;
}

export interface ChosenTasks {
  benchmark: Benchmark;
  tasks: Task[];
}

const ONLY: Record<string, (status: AuditStatus) => boolean> = {
  verified: ({ verified }) => verified,
  flagged: ({ flags }) => flags.length > 0,
  all: () => true,
};

/** `wanted` is a task's id, or the start of a change's hash. */
export const isNamed = (wanted: string, { id, change }: { id?: string; change: string }) =>
  id === wanted || (wanted.length >= 4 && change.startsWith(wanted));

export function unknownTasks({ name }: Benchmark, ids: string[]): UserError {
  const next = `\`repotrial tasks ${shellWord(name)}\` lists them.`;
  return new UserError("unknown-task", `The benchmark "${name}" has no task ${listSome(ids)}.`, next);
}

/** The choice as flags, or the empty text if it narrows nothing. */
export function choiceText({
  only,
  tags,
  withoutTags,
  paths,
  since,
  until,
  sample,
  seed,
  ids,
  ignoreIds,
}: TaskChoice): string {
  const flags = {
    only,
    tag: tags,
    "without-tag": withoutTags,
    path: paths,
    since,
    until,
    sample,
    seed: sample && seed,
  };
  return [
    ...Object.entries(flags).flatMap(([flag, values]) =>
      [values ?? []].flat().map((value) => `--${flag} ${shellWord(String(value))}`),
    ),
    ...(ids ? ["--ids"] : []),
    ...(ignoreIds ? ["--ignore-ids"] : []),
  ].join(" ");
}

/** Returns the chosen tasks of each benchmark. Throws if a benchmark is empty, or if the choice leaves no task. */
export async function chooseTasks(
  context: Context,
  benchmarks: Benchmark[],
  choice: TaskChoice,
): Promise<ChosenTasks[]> {
  const empty = benchmarks.find(({ tasks }) => tasks.length === 0);
  if (empty) {
    const next = `\`repotrial tasks ${shellWord(empty.name)}\` says why.`;
    throw new UserError("no-tasks", `The benchmark "${empty.name}" has no tasks.`, next);
  }
  return narrow(context, benchmarks, choice);
}

/** Like `chooseTasks`, but an empty benchmark is allowed. */
export async function narrow(context: Context, benchmarks: Benchmark[], choice: TaskChoice): Promise<ChosenTasks[]> {
  const all = benchmarks.flatMap(({ tasks }) => tasks);
  const unknown = choice.ids?.filter((id) => !all.some((task) => isNamed(id, task))) ?? [];
  if (unknown.length > 0) throw unknownTasks(benchmarks[0] as Benchmark, unknown);
  if (choice.only !== undefined && !Object.hasOwn(ONLY, choice.only))
    throw new UserError("wrong-usage", `--only ${choice.only} is no subset.`, "Choose verified, flagged or all.");
  if (choice.sample !== undefined && !(Number.isInteger(choice.sample) && choice.sample > 0))
    throw new UserError("wrong-usage", `${choice.sample} cannot be the size of a sample.`, "Give a whole number.");

  const statuses = new Map(benchmarks.flatMap((benchmark) => [...auditStatusesOf(context, benchmark)]));
  const known = new Set([...statuses.values()].flatMap(({ tags, flags }) => [...tags, ...flags]));
  const chosen: ChosenTasks[] = [];
  for (const benchmark of benchmarks) {
    noteLeftOut(context, benchmark, statuses, choice);
    chosen.push({ benchmark, tasks: await filterTasks(context, benchmark, statuses, choice) });
  }
  const absent = [...(choice.tags ?? []), ...(choice.withoutTags ?? [])]
    .flatMap((list) => list.split(","))
    .filter((tag) => !known.has(tag));
  const hint =
    absent.length > 0 &&
    `No task has the tag or flag ${listSome(absent)}. There are: ${listSome([...known].sort(), 30)}.`;
  if (all.length > 0 && chosen.every(({ tasks }) => tasks.length === 0)) {
    const cause = choiceText(choice) ? `${choiceText(choice)} leaves no task.` : "People have rejected every task.";
    throw new UserError("no-tasks", cause, hint || "Ask for more, or for --only all.");
  }
  if (hint) context.progress({ type: "note", text: hint });
  return chosen;
}

async function filterTasks(
  context: Context,
  benchmark: Benchmark,
  statuses: Map<Task, AuditStatus>,
  choice: TaskChoice,
) {
  const { ids, ignoreIds = [], only, tags = [], withoutTags = [], paths, since, until, sample, seed = 1 } = choice;
  const from = since === undefined ? Number.NEGATIVE_INFINITY : parseSince(since);
  const before = until === undefined ? Number.POSITIVE_INFINITY : parseUntil(until);
  // A task that is asked for by its id is taken even if people rejected it.
  const isAllowed = ({ decision }: AuditStatus) => ids !== undefined || decision !== "reject";
  const isWanted = (only ? ONLY[only] : undefined) ?? isAllowed;
  let tasks = benchmark.tasks.filter((task) => {
    const status = statuses.get(task) as AuditStatus;
    const has = (list: string) =>
      list.split(",").some((tag) => status.tags.includes(tag) || status.flags.includes(tag));
    const isListed = (ids?.some((id) => isNamed(id, task)) ?? true) && !ignoreIds.some((id) => isNamed(id, task));
    const date = Date.parse(task.date);
    return isListed && isWanted(status) && tags.every(has) && !withoutTags.some(has) && date >= from && date < before;
  });
  if (!paths && sample === undefined) return tasks;
  const extentOf = await extentsOf(context, benchmark);
  const matches = globMatcher(paths ?? []);
  if (paths) tasks = tasks.filter((task) => extentOf(task).paths.some(matches));
  if (sample === undefined) return tasks;
  return balancedSample(tasks, sample, seed, (task) => [extentOf(task).area, sizeClassOf(extentOf(task)).label]);
}

function noteLeftOut(
  { progress }: Context,
  { name, tasks }: Benchmark,
  statuses: Map<Task, AuditStatus>,
  { only, ids }: TaskChoice,
) {
  const taskStatuses = tasks.map((task) => statuses.get(task) as AuditStatus);
  const unseen = taskStatuses.filter(
    ({ pending, unchecked, decision }) => !decision && pending.length + unchecked.length > 0,
  ).length;
  const audit = `\`repotrial audit ${shellWord(name)}\``;
  const isUnaudited = ({ checked, unchecked, decision }: AuditStatus) =>
    !decision && checked.length + unchecked.length === 0;
  if (only === "verified" && taskStatuses.length > 0 && taskStatuses.every(isUnaudited))
    throw new UserError("not-audited", `No task of "${name}" has been audited or accepted.`, `Run ${audit} first.`);
  if (only === "verified" && unseen > 0)
    progress({
      type: "note",
      text: `Left out of "${name}": ${count(unseen, "task")} that ${audit} has not checked in full.`,
    });
  const rejected = taskStatuses.filter(({ decision }) => decision === "reject").length;
  if (!only && !ids && rejected > 0)
    progress({
      type: "note",
      text: `Left out of "${name}": ${count(rejected, "task")} that people rejected. --only all takes them.`,
    });
}
