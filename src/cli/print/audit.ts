import { count, dollars, percent, shellWord, tally } from "../../common/words.ts";
import type { Audited } from "../../index.ts";
import { columnsText } from "../../report/text.ts";
import { oneLine, paragraphs } from "./text.ts";

const MOST_SHOWN = 60;

export function auditText({ name, version, hash, tasks, rewritten, alike, plan, spending }: Audited): string {
  if (plan) {
    const cost = plan.cost === null ? "whose cost is unknown" : `for a guessed ${dollars(plan.cost)}`;
    const calls = plan.calls > 0 ? `, with up to ${count(plan.calls, "call")} to a model, ${cost}` : "";
    return `A dry run: nothing was checked. ${count(tasks.length, "task")} would get ${count(plan.checks, "check")}${calls}.`;
  }
  const flagged = tasks.filter(({ flags }) => flags.length > 0);
  const details = flagged.slice(0, MOST_SHOWN).map(({ id, title, flags, evidence }) => {
    const rows = flags.flatMap((flag) => {
      const lines = evidence.flatMap((one) => (one.name === flag ? one.evidence.split("\n") : []));
      return [...new Set(lines.length > 0 ? lines : [""])].map((line, at) => [
        at === 0 ? flag : "",
        oneLine(line, 220),
      ]);
    });
    return `${id}  ${oneLine(title, 70)}\n${columnsText(rows)}`;
  });
  const shares = tally(tasks.flatMap(({ flags }) => flags)).map(([flag, number]) => [
    number,
    percent(number / tasks.length),
    flag,
  ]);
  const verified = tasks.filter((task) => task.verified).length;
  const unchecked = tally(tasks.flatMap((task) => task.unchecked.map(({ check, message }) => `${check}: ${message}`)));
  const unfinished = tasks.filter(
    ({ flags, pending, decision }) => flags.length === 0 && pending.length > 0 && !decision,
  );
  const extremes = Object.entries({ "Every agent passes": alike.allPass, "No agent passes": alike.nonePass });
  return paragraphs(
    ...details,
    flagged.length > MOST_SHOWN && `And ${flagged.length - MOST_SHOWN} more, which --json lists.`,
    `${name} (${hash.slice(0, 12)}): ${verified} of ${count(tasks.length, "task")} ${verified === 1 ? "is" : "are"} verified.\n${columnsText(shares)}`.trim(),
    tasks.some(({ evidence }) => evidence.some(({ model }) => model)) &&
      "The flags that start with model: are model-labelled.",
    unchecked.length > 0 &&
      `These checks could not be made, so their tasks are not verified:\n${columnsText(unchecked.slice(0, 5).map(([text, number]) => [number, oneLine(text, 200)]))}`,
    unfinished.length > 0 &&
      `No flag so far on ${count(unfinished.length, "task")}. To be verified, a task also needs the checks that --quick leaves out.`,
    ...extremes.map(
      ([title, ids]) => ids.length > 0 && `${title} ${count(ids.length, "task")}: ${oneLine(ids.join(", "), 400)}`,
    ),
    rewritten.length > 0 &&
      `The model rewrote ${count(rewritten.length, "brief")}, which makes version ${version}. Earlier runs are under ${shellWord(`${name}@${version - 1}`)}.`,
    spending &&
      (spending.spent === null ? "The model's price is unknown." : `This command spent ${dollars(spending.spent)}.`),
    spending?.stopped === "budget" && "The budget ended the model's work. The same command goes on from here.",
    verified > 0 &&
      verified < tasks.length &&
      `Leave out the rest:  repotrial run ${shellWord(name)} --only verified --agent …`,
  );
}
