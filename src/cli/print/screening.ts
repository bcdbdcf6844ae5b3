import { tally } from "../../common/grouping.ts";
import { shellWord } from "../../common/shell-word.ts";
import { count } from "../../common/words.ts";
import { leftOutOf, leftOutText } from "../../domain/left-out.ts";
import type { TaskList } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { oneLine } from "./text.ts";

/** How many tasks were repaired, and how many count. It is empty if every task counts as it was proved. */
export function screeningText({ name, tasks }: TaskList): string {
  const repaired = tasks.filter(({ repairs }) => repairs.length > 0);
  const kinds = tally(repaired.flatMap(({ repairs }) => repairs.map((repair) => repair.name)));
  const listed = kinds.map(([repair, number]) => `${number} ${repair}`).join(", ");
  return [
    repaired.length > 0 && `Repaired ${count(repaired.length, "task")} (${listed}).`,
    leftOutNote(name, tasks),
    failedChecksText(tasks),
  ]
    .filter(Boolean)
    .join("\n");
}

export function leftOutNote(name: string, tasks: TaskList["tasks"]): string {
  const leftOut = leftOutOf(tasks.map((task) => task.leftOut));
  const joined = tasks.filter(({ yieldsToParts }) => yieldsToParts).length;
  if (leftOut.tasks + joined === 0) return "";
  const counting = tasks.length - leftOut.tasks - joined;
  const sentences = [`${count(counting, "task")} ${counting === 1 ? "counts" : "count"}.`];
  if (leftOut.tasks > 0)
    sentences.push(
      `Left out of runs and scores: ${leftOutText(leftOut)}.`,
      `\`repotrial tasks ${shellWord(name)} ID\` says why, and --only all includes them.`,
    );
  if (joined > 0)
    sentences.push(`By default, the parts of ${count(joined, "joined task")} count in place of the whole.`);
  return sentences.join(" ");
}

export function failedChecksText(tasks: TaskList["tasks"]): string {
  const failures = tasks.flatMap(({ unchecked }) => unchecked.map(({ check, message }) => `${check}: ${message}`));
  if (failures.length === 0) return "";
  const mostFrequent = tally(failures).slice(0, 5);
  const rows = mostFrequent.map(([text, number]) => [number, oneLine(text, 200)]);
  return `These checks could not be made, so their tasks may have flaws that are not known:\n${columnsText(rows)}`;
}
