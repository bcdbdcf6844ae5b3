import { z } from "zod";
import { Hash, hashData } from "./hash.ts";
import { groupBy } from "./memo.ts";
import { hashOfTask, type Task } from "./task.ts";

/**
 * What somebody says of a task, or of work on it.
 *
 * | sort | subject | value |
 * |---|---|---|
 * | `task` | | `accept` or `reject` |
 * | `edit` | | the new brief |
 * | `ruling` | the hash of a verdict, and a question's id | the answer that replaces the judge's |
 * | `score` | a submission's hash | from 0 to 1, given without seeing whose it is |
 * | `preference` | two submissions' hashes | `first`, `second` or `tie` |
 */
export const Label = z.object({
  task: z.string(),
  taskHash: Hash,
  sort: z.enum(["task", "edit", "ruling", "score", "preference"]),
  subject: z.string(),
  value: z.string(),
  person: z.string().min(1),
  /** `person` is a model's name. Only an edit can be a model's. */
  isModel: z.boolean().optional(),
  reason: z.string(),
  at: z.iso.datetime(),
});
export type Label = z.infer<typeof Label>;

export function topicOf({ taskHash, sort, subject }: Pick<Label, "taskHash" | "sort" | "subject">): string {
  return `${taskHash} ${sort} ${subject}`;
}

/** Two spellings of a name are one person. */
export function personOf({ person }: Pick<Label, "person">): string {
  return person.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
}

/** By topic: each person's latest label, in the order in which the people came. `labels` are oldest first. */
export function votesOn(labels: Label[]): Map<string, Label[]> {
  return new Map(
    [...groupBy(labels, topicOf)].map(([topic, own]) => [
      topic,
      [...groupBy(own, personOf).values()].map((theirs) => theirs.at(-1) as Label),
    ]),
  );
}

/** What most people say. While two values have as many votes, the matter is `disputed`; where three or more people all differ, the last decides. */
export function decisionOf(votes: Label[] = []): Label | "disputed" | undefined {
  const [most, next] = [...groupBy(votes, ({ value }) => value).values()].sort((a, b) => b.length - a.length);
  if (!most || most.length > (next?.length ?? 0)) return most?.at(-1);
  return votes.length > 2 && most.length === 1 ? votes.at(-1) : "disputed";
}

export function withBrief(task: Task, { value, isModel }: Pick<Label, "value" | "isModel">): Task {
  const tags = [...task.tags.filter((tag) => !EDITED.includes(tag)), EDITED[isModel ? 0 : 1] as string];
  return { ...task, brief: { prompt: value }, original: task.original ?? task.brief, tags };
}

const EDITED = ["brief:model-rewritten", "brief:edited"];

function editsByTask(labels: Label[]): Map<string, Label[]> {
  return groupBy(
    labels.filter(({ sort }) => sort === "edit"),
    ({ task }) => task,
  );
}

/** A task after its latest edit, with the hashes that it had on the way. An edit of another version of it is passed over. */
function replay({ original, ...task }: Task, edits: Label[]): { current: Task; hashes: Set<string> } {
  let current: Task = {
    ...task,
    brief: original ?? task.brief,
    tags: task.tags.filter((tag) => !EDITED.includes(tag)),
  };
  const hashes = new Set([hashData(current)]);
  for (const edit of edits) {
    if (!hashes.has(edit.taskHash)) continue;
    current = withBrief(current, edit);
    hashes.add(hashData(current));
  }
  return { current, hashes };
}

/** The tasks after the latest edit of each among `labels`, which are oldest first. */
export function withEdits(tasks: Task[], labels: Label[]): Task[] {
  const edits = editsByTask(labels);
  return tasks.map((task) => (edits.has(task.id) ? replay(task, edits.get(task.id) ?? []).current : task));
}

/** The labels, with each vote on an edited task moved to its present brief. One person's edit does not undo another's rejection. */
export function acrossEdits(tasks: Task[], labels: Label[]): Label[] {
  const edits = editsByTask(labels);
  const present = new Map(
    tasks.flatMap((task) =>
      [...(task.original ? replay(task, edits.get(task.id) ?? []).hashes : [])].map((hash) => [hash, hashOfTask(task)]),
    ),
  );
  return labels.map((label) =>
    label.sort === "task" ? { ...label, taskHash: present.get(label.taskHash) ?? label.taskHash } : label,
  );
}
