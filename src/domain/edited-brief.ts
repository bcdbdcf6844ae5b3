import { firstLine } from "../common/lines.ts";
import type { Brief, Task } from "./task.ts";

const EDITED_BY_MODEL = "brief:model-rewritten";
const EDITED_BY_PERSON = "brief:edited";

/** A line of an edited prompt is still a line of its template if the two share this much of their words. */
const TEMPLATE_LIKENESS = 0.7;

function tagsBeforeEdits({ tags }: Task): string[] {
  return tags.filter((tag) => tag !== EDITED_BY_MODEL && tag !== EDITED_BY_PERSON);
}

/** The task with another prompt. Stored attempts and labels refer to the hash of exactly this record. */
export function withBrief(task: Task, edit: { value: string; isModel?: boolean | undefined }): Task {
  const tags = [...tagsBeforeEdits(task), edit.isModel ? EDITED_BY_MODEL : EDITED_BY_PERSON];
  return { ...task, brief: { prompt: edit.value }, original: task.original ?? task.brief, tags };
}

/** The task as it was built. */
export function withoutEdits(task: Task): Task {
  const { original, ...rest } = task;
  return original ? { ...rest, brief: original, tags: tagsBeforeEdits(task) } : task;
}

/** The task's brief. An edit replaces the whole prompt, so the question of an edited task is read from that prompt. */
export function currentBrief(task: Task): Brief {
  const question = task.original?.question;
  return question === undefined ? task.brief : { ...task.brief, question: afterEdit(task, question) };
}

/** One line for lists. */
export function titleOf(task: Task): string {
  const { prompt, question } = currentBrief(task);
  if (task.original && question !== undefined) return firstLine(question);
  return task.title ?? firstLine(prompt);
}

/** What an edit made of `part` of the original prompt: the edited prompt without the template that stood around that part. */
export function afterEdit({ brief, original }: Pick<Task, "brief" | "original">, part: string): string {
  if (!original || original.prompt === brief.prompt) return part;
  const edited = brief.prompt.replaceAll("\r\n", "\n").trim();
  const start = original.prompt.indexOf(part.trim());
  if (start < 0) return edited;
  const before = original.prompt.slice(0, start).trim();
  const after = original.prompt.slice(start + part.trim().length).trim();

  let inner = edited;
  if (inner.startsWith(before)) inner = inner.slice(before.length);
  if (inner.endsWith(after)) inner = inner.slice(0, inner.length - after.length);
  // The editor may have changed the template too, or have built the task under another name for the repository.
  const templateLines = `${before}\n${after}`.split("\n");
  const isTemplate = (line: string) =>
    !part.includes(line.trim()) && templateLines.some((other) => likeness(line, other) >= TEMPLATE_LIKENESS);
  const ownLines = inner.split("\n").filter((line) => !isTemplate(line));
  return ownLines.join("\n").trim() || edited;
}

/** Dice's coefficient of the words of two lines. */
function likeness(first: string, second: string): number {
  const firstWords = new Set(first.match(/\S+/g));
  const secondWords = new Set(second.match(/\S+/g));
  const shared = [...firstWords].filter((word) => secondWords.has(word));
  return (2 * shared.length) / (firstWords.size + secondWords.size || 1);
}
