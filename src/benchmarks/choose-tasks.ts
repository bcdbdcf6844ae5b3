import { globMatcher } from "../common/globs.ts";
import { shellWord } from "../common/shell-word.ts";
import { listSome } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { parseSince, parseUntil } from "../context/parse-dates.ts";
import { type AuditStatus, REJECTED } from "../domain/audit-status.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { sizeClassOf } from "../domain/extent.ts";
import { leftOutOf, leftOutText } from "../domain/left-out.ts";
import { sampleOfTasks, withOtherHalves, withoutHalfPairs } from "../domain/pairs.ts";
import type { Task } from "../domain/task.ts";
import { auditStatusesOf } from "./audit-statuses.ts";
import { extentsOf } from "./extents.ts";
import { overlapNote, withoutOverlap } from "./overlap.ts";

export interface IdChoice {
  /** Only these tasks. */
  ids?: string[] | undefined;
  /** Leave these tasks out. An id that no benchmark has is ignored. */
  ignoreIds?: string[] | undefined;
}

export interface TaskChoice extends IdChoice {
  /** `sound`, `verified`, `flagged`, or `all`. By default it is the tasks that count. */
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

interface WideChoice extends TaskChoice {
  /** For a command that works on flawed tasks too: without `only`, it leaves out just what people rejected. */
  withFlawed?: boolean;
  /** For a command that scores nothing: it takes a joined task beside its parts. */
  withOverlap?: boolean;
  /** For a page on which people can bring tasks back: it is no error if every task is left out by default. */
  mayLeaveOutAll?: boolean;
  /** For such a page once it is open: nor is it an error if the choice itself no longer leaves a task. */
  mayChooseNone?: boolean;
}

export interface ChosenTasks {
  benchmark: Benchmark;
  tasks: Task[];
}

const ONLY: Record<string, (status: AuditStatus) => boolean> = {
  sound: ({ flaws }) => flaws.length === 0,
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
  choice: WideChoice,
): Promise<ChosenTasks[]> {
  const empty = benchmarks.find(({ tasks }) => tasks.length === 0);
  if (empty) {
    const next = `\`repotrial tasks ${shellWord(empty.name)}\` says why.`;
    throw new UserError("no-tasks", `The benchmark "${empty.name}" has no tasks.`, next);
  }
  return narrow(context, benchmarks, choice);
}

/** Like `chooseTasks`, but an empty benchmark is allowed. */
export async function narrow(context: Context, benchmarks: Benchmark[], choice: WideChoice): Promise<ChosenTasks[]> {
  const all = benchmarks.flatMap(({ tasks }) => tasks);
  const unknown = choice.ids?.filter((id) => !all.some((task) => isNamed(id, task))) ?? [];
  if (unknown.length > 0) throw unknownTasks(benchmarks[0] as Benchmark, unknown);
  if (choice.only !== undefined && !Object.hasOwn(ONLY, choice.only))
    throw new UserError(
      "wrong-usage",
      `--only ${choice.only} is not a known subset.`,
      "Choose sound, verified, flagged or all.",
    );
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
  const mayBeEmpty = all.length === 0 || choice.mayChooseNone || (choice.mayLeaveOutAll && !choiceText(choice));
  if (!mayBeEmpty && chosen.every(({ tasks }) => tasks.length === 0)) {
    const cause = choiceText(choice) ? `${choiceText(choice)} leaves no task.` : "Every task is left out.";
    throw new UserError("no-tasks", cause, hint || "Choose more tasks, or add --only all.");
  }
  if (hint) context.progress({ type: "note", text: hint });
  return chosen;
}

async function filterTasks(
  context: Context,
  benchmark: Benchmark,
  statuses: Map<Task, AuditStatus>,
  choice: WideChoice,
) {
  const { ids, ignoreIds = [], only, tags = [], withoutTags = [], paths, since, until, sample, seed = 1 } = choice;
  const from = since === undefined ? Number.NEGATIVE_INFINITY : parseSince(since);
  const before = until === undefined ? Number.POSITIVE_INFINITY : parseUntil(until);
  const isWanted = (only ? ONLY[only] : undefined) ?? ((status) => reasonsToLeaveOut(status, choice).length === 0);
  const statusOf = (task: Task) => statuses.get(task) as AuditStatus;
  const has = (task: Task) => (list: string) =>
    list.split(",").some((tag) => statusOf(task).tags.includes(tag) || statusOf(task).flags.includes(tag));
  const isAskedFor = (task: Task) => {
    const date = Date.parse(task.date);
    const isListed = ids?.some((id) => isNamed(id, task)) ?? true;
    return isListed && isWanted(statusOf(task)) && tags.every(has(task)) && date >= from && date < before;
  };
  const isExcluded = (task: Task) => ignoreIds.some((id) => isNamed(id, task)) || withoutTags.some(has(task));
  // Asking for one member of a pair takes both, and excluding one leaves out both.
  const allowed = withoutHalfPairs(benchmark.tasks.filter((task) => !isExcluded(task)));
  let tasks = withOtherHalves(allowed.filter(isAskedFor), allowed);
  const apart = (chosen: Task[]) => {
    const kept = choice.withOverlap ? chosen : withoutOverlap(chosen, choice);
    if (kept.length < chosen.length) context.progress({ type: "note", text: overlapNote(benchmark, chosen, kept) });
    return kept;
  };
  if (!paths && sample === undefined) return apart(tasks);
  const extentOf = await extentsOf(context, benchmark);
  const matches = globMatcher(paths ?? []);
  const isUnderPaths = (task: Task) => extentOf(task).paths.some(matches);
  if (paths) tasks = withOtherHalves(tasks.filter(isUnderPaths), tasks);
  tasks = apart(tasks);
  if (sample === undefined) return tasks;
  return sampleOfTasks(tasks, sample, seed, (task) => [extentOf(task).area, sizeClassOf(extentOf(task)).label]);
}

/** Why a choice leaves out a task without having been asked to. A task that is named by its id is always taken. */
export function reasonsToLeaveOut({ leftOut }: AuditStatus, { only, ids, withFlawed }: WideChoice): string[] {
  if (only || ids) return [];
  return withFlawed ? leftOut.filter((reason) => reason === REJECTED) : leftOut;
}

function noteLeftOut(
  { progress }: Context,
  { name, tasks }: Benchmark,
  statuses: Map<Task, AuditStatus>,
  choice: WideChoice,
) {
  const own = tasks.map((task) => statuses.get(task) as AuditStatus);
  if (choice.only === "verified" && !choice.mayChooseNone && own.length > 0 && !own.some(({ verified }) => verified)) {
    const next = `Accept tasks in \`repotrial view\`, or have a model read them with \`repotrial audit ${shellWord(name)} --model MODEL\`. --only sound takes those with no known flaw.`;
    throw new UserError("not-audited", `No task of "${name}" is verified by a person or a model.`, next);
  }
  const leftOut = leftOutOf(own.map((status) => reasonsToLeaveOut(status, choice)));
  if (leftOut.tasks > 0)
    progress({ type: "note", text: `Left out of "${name}": ${leftOutText(leftOut)}. --only all includes them.` });

  const kept = leftOutOf(own.map((status) => (status.leftOut.length === 0 ? status.flaws : [])));
  if (kept.tasks > 0 && !choice.only && !choice.ids && !choice.withFlawed) {
    const text = `Flawed in "${name}": ${leftOutText(kept)}. They count, as in the set's published scores. --only sound leaves them out.`;
    progress({ type: "note", text });
  }
}
