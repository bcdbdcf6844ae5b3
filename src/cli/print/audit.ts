import { tally } from "../../common/grouping.ts";
import { shellWord } from "../../common/shell-word.ts";
import { count, dollars, percent } from "../../common/words.ts";
import type { Audited } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { guessedCost } from "./plan.ts";
import { failedChecksText, leftOutNote } from "./screening.ts";
import { oneLine, paragraphs } from "./text.ts";

type AuditedTask = Audited["tasks"][number];

const MOST_SHOWN = 60;

export function auditText({ name, version, hash, tasks, rewritten, alike, plan, spending }: Audited): string {
  if (plan) {
    const calls =
      plan.calls > 0 ? `, with up to ${count(plan.calls, "call")} to a model, ${guessedCost(plan.cost)}` : "";
    return `A dry run: nothing was checked. ${count(tasks.length, "task")} would get ${count(plan.checks, "check")}${calls}.`;
  }
  const flagged = tasks.filter(({ flags }) => flags.length > 0);
  const verified = tasks.filter((task) => task.verified).length;
  const unfinished = tasks.filter(
    ({ flaws, pending, decision }) => flaws.length === 0 && pending.length > 0 && !decision,
  );
  const sound = tasks.filter(({ flaws }) => flaws.length === 0).length;
  const heading = `${name} (${hash.slice(0, 12)}): ${sound} of ${count(tasks.length, "task")} ${sound === 1 ? "has" : "have"} no known flaw, and ${verified} ${verified === 1 ? "is" : "are"} verified by a person or a model.`;
  return paragraphs(
    ...flagged.slice(0, MOST_SHOWN).map(flaggedTaskText),
    flagged.length > MOST_SHOWN && `And ${flagged.length - MOST_SHOWN} more, which --json lists.`,
    `${heading}\n${flagCountsText(tasks)}`.trim(),
    leftOutNote(name, tasks),
    tasks.some(({ evidence }) => evidence.some(({ model }) => model)) &&
      "The flags that start with model: are model-labelled.",
    failedChecksText(tasks),
    unfinished.length > 0 &&
      `The checks that --quick leaves out may still find a flaw in ${count(unfinished.length, "task")}.`,
    idsText("Every agent passes", alike.allPass),
    idsText("No agent passes", alike.nonePass),
    rewritten.length > 0 &&
      `The audit repaired ${count(rewritten.length, "task")}, which makes version ${version}. Earlier runs are under ${shellWord(`${name}@${version - 1}`)}.`,
    spending &&
      (spending.spent === null ? "The model's price is unknown." : `This command spent ${dollars(spending.spent)}.`),
    spending?.stopped === "budget" && "The budget ended the model's work. The same command goes on from here.",
  );
}

/** A task's flags, each with the lines of its evidence. */
function flaggedTaskText({ id, title, flags, evidence }: AuditedTask): string {
  const rows = flags.flatMap((flag) => {
    const lines = evidence.filter(({ name }) => name === flag).flatMap((found) => found.evidence.split("\n"));
    const [first = "", ...rest] = [...new Set(lines)].map((line) => oneLine(line, 220));
    return [[flag, first], ...rest.map((line) => ["", line])];
  });
  return `${id}  ${oneLine(title, 70)}\n${columnsText(rows)}`;
}

function flagCountsText(tasks: AuditedTask[]): string {
  const counts = tally(tasks.flatMap(({ flags }) => flags));
  return columnsText(counts.map(([flag, number]) => [number, percent(number / tasks.length), flag]));
}

function idsText(title: string, ids: string[]): string {
  return ids.length > 0 ? `${title} ${count(ids.length, "task")}: ${oneLine(ids.join(", "), 400)}` : "";
}
