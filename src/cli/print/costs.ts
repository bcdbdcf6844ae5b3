import { count, dollars } from "../../common/words.ts";
import type { RunResult } from "../../index.ts";

/** What the command spent, and why it stopped early if it did. */
export function spendingText(result: RunResult): string {
  return [moneyText(result), stopText(result)].filter(Boolean).join(" ");
}

function moneyText({ benchmarks, spending: { budget, spent } }: RunResult): string {
  if (budget === null && spent <= 0) return "";
  const usage = benchmarks.flatMap(({ runs }) => runs.flatMap((run) => run.usage));
  const unpriced = usage.filter(({ cost }) => cost === null);
  const parts = [budget === null ? dollars(spent) : `${dollars(spent)} of ${dollars(budget)}`];
  if (usage.some(({ basis }) => basis === "subscription")) parts.push("counting subscriptions at list price");
  if (unpriced.some(({ standIn }) => standIn !== undefined)) parts.push("counting unknown prices by a stand-in");
  if (unpriced.some(({ standIn }) => standIn === undefined)) parts.push("not counting calls whose price is unknown");
  return `This command spent ${parts.join(", ")}.`;
}

function stopText({ benchmarks, spending: { stopped, notStarted } }: RunResult): string {
  if (!stopped) return "";
  const left = notStarted > 0 ? `${count(notStarted, "attempt")} did not start. ` : "";
  if (stopped === "decided") return `The comparison is settled, which saved ${count(notStarted, "attempt")}.`;
  if (stopped === "outage")
    return `One agent had too many errors in a row, so the run ended. ${left}The same command goes on from here.`;
  const attempts = benchmarks.flatMap(({ runs }) => runs.flatMap((run) => run.attempts));
  const wasCutOff = attempts.some(({ reason }) => reason === "budget-spent");
  const advice = wasCutOff
    ? " An agent program's attempt that was cut off starts over, so give it enough to finish."
    : "";
  return `The budget ended the run. ${left}The same command goes on from here, and spends up to its budget again.${advice}`;
}
