import { groupBy, tally } from "../../common/grouping.ts";
import { shellWord } from "../../common/shell-word.ts";
import { count, dollars } from "../../common/words.ts";
import { variantText } from "../../domain/benchmark.ts";
import type { Built, TaskList } from "../../index.ts";
import { columnsText, tableText } from "../../report/text.ts";
import { declaredKind } from "../declared-help.ts";
import { guessedCost } from "./plan.ts";
import { leftOutNote, screeningText } from "./screening.ts";
import { oneLine, paragraphs } from "./text.ts";

type DroppedCandidate = TaskList["dropped"][number];

/** How many tasks a build or an import made, and what was dropped. */
export function yieldText(list: TaskList): string {
  const { name, kind, hash, candidates, tasks, dropped, tables } = list;
  const hasEmptyRange = candidates === 0 && !declaredKind(kind).ignoresHistory;
  return [
    `${name} (${hash.slice(0, 12)}): ${count(tasks.length, "task")} from ${originText(list)}.`,
    tagCountsText(list),
    screeningText(list),
    droppedText(dropped),
    ...tables.map(tableText),
    hasEmptyRange &&
      "No change in that range is a candidate. Widen --since, leave out --strict, or ask `repotrial survey` why.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** The same in one line, unless there is no task, or the user could win some back. */
export function shortYieldText(list: TaskList): string {
  const { name, tasks, dropped } = list;
  if (tasks.length === 0) return yieldText(list);
  const lost = dropped.filter(({ cause }) => cause === "environment");
  const heading = `${name}: ${count(tasks.length, "task")} from ${originText(list)}.`;
  return [heading, leftOutNote(name, tasks), droppedText(lost)].filter(Boolean).join("\n");
}

function originText({ variant, candidates, tasks, dropped }: TaskList): string {
  if (variant) return `the ${variant.instances} of the set ${variantText(variant)}`;
  const seen = tasks.length + dropped.length;
  return seen < candidates ? `the latest ${seen} of ${count(candidates, "candidate")}` : count(seen, "candidate");
}

/** Counts the tasks that name their source by the tags that their kind declares. */
function tagCountsText({ kind, tasks }: TaskList): string {
  const { summaryTags = [] } = declaredKind(kind);
  const isCounted = (tag: string) => summaryTags.some((own) => (own.endsWith(":") ? tag.startsWith(own) : tag === own));
  const groups = tasks
    .filter(({ tags }) => tags.some((tag) => tag.startsWith("source:")))
    .map(({ tags }) => tags.filter(isCounted).join(", "));
  const counts = tally(groups).sort(([a], [b]) => b.localeCompare(a));
  return columnsText(counts.map(([group, number]) => [number, group]));
}

/** The candidates that were lost to the environment come first, with their remedies. */
function droppedText(dropped: DroppedCandidate[]): string {
  if (dropped.length === 0) return "";
  const lost = dropped.filter(({ cause }) => cause === "environment");
  const unfit = dropped.filter(({ cause }) => cause === "change");
  const table = columnsText([...droppedRows(lost), ...droppedRows(unfit)]);
  return `${droppedHeading(dropped.length, lost.length)}:\n${table}`;
}

function droppedHeading(dropped: number, lost: number): string {
  const heading = `Dropped ${count(dropped, "candidate")}`;
  if (lost === 0) return heading;
  return `${heading}${lost < dropped ? `, ${lost} of them` : ""} because installing or testing failed here`;
}

/** A row for each reason and remedy, the most frequent first. */
function droppedRows(dropped: DroppedCandidate[]): (string | number)[][] {
  const groups = [...groupBy(dropped, ({ reason, cure }) => `${reason} ${cure}`).values()];
  groups.sort((a, b) => b.length - a.length);
  return groups.flatMap((group) => {
    const { reason, message, cure } = group[0] as DroppedCandidate;
    const row = [group.length, reason, oneLine(message, 140)];
    return cure ? [row, ["", "", `→ ${cure}`]] : [row];
  });
}

export function builtText(built: Built): string {
  const { plan, spending, candidates, dropped } = built;
  if (!plan) return paragraphs(yieldText(built), spending && buildSpendingText(spending));
  const calls =
    plan.calls > 0 ? ` That takes up to ${count(plan.calls, "call")} to a model, ${guessedCost(plan.cost)}.` : "";
  const heading = `A dry run: no model was called and no test was run. Of ${count(candidates, "candidate")}, ${plan.candidates} would be proved.${calls}`;
  return paragraphs(heading, droppedText(dropped));
}

function buildSpendingText({ spent, stopped }: NonNullable<Built["spending"]>): string {
  if (spent === null) return "The model's price is unknown, and so is what this cost.";
  const stop = " The budget ended the build. The same command goes on from here, and spends up to its budget again.";
  return `This command spent ${dollars(spent)}.${stopped ? stop : ""}`;
}

export function taskListText(list: TaskList): string {
  const { ignoresHistory, listedTags = [] } = declaredKind(list.kind);
  const isListed = (tag: string, tags: string[]) =>
    listedTags.some((listed) => listed.tag === tag && !tags.some((other) => other === listed.unlessTagged));
  const tasks = list.tasks.map(({ id, date, title, tags, flags, leftOut }) => [
    id,
    ...(ignoresHistory ? [] : [date.slice(0, 10)]),
    ...tags.filter((tag) => isListed(tag, tags)),
    oneLine(title, ignoresHistory ? 110 : 70),
    [...new Set([...flags, ...leftOut])].join(", ") + (leftOut.length > 0 ? " (left out)" : ""),
  ]);
  const dropped = list.dropped.map(({ change, reason, subject }) => [
    change.slice(0, 10),
    reason,
    oneLine(subject, 70),
  ]);
  return paragraphs(
    tasks.length > 0 && `Tasks\n${columnsText(tasks)}`,
    dropped.length > 0 && `Dropped\n${columnsText(dropped)}`,
    yieldText(list),
    `\`repotrial tasks ${shellWord(list.name)} ID_OR_COMMIT\` shows one in full.`,
  );
}

/** A build fails if it made no task, and another try might make one. */
export function exitStatusOfBuild(lists: TaskList[]): number {
  const hasTasks = lists.some(({ tasks }) => tasks.length > 0);
  const mayBeTemporary = lists.some(({ dropped }) => dropped.some(({ retry }) => retry));
  return !hasTasks && mayBeTemporary ? 1 : 0;
}
