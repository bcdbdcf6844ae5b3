import { count, dollars } from "../../common/words.ts";
import type { RunResult } from "../../index.ts";

export function spendingText({ benchmarks, spending: { budget, spent, stopped, notStarted } }: RunResult): string {
  const usage = benchmarks.flatMap(({ runs }) => runs.flatMap((run) => run.usage));
  const caveats = [
    usage.some(({ basis }) => basis === "subscription") && ", counting subscriptions at list price",
    usage.some(({ cost, standIn }) => cost === null && standIn !== undefined) &&
      ", counting unknown prices by a stand-in",
    usage.some(({ cost, standIn }) => cost === null && standIn === undefined) &&
      ", not counting calls whose price is unknown",
  ];
  const left = notStarted > 0 ? `${count(notStarted, "attempt")} did not start. ` : "";
  const isCut = benchmarks.some(({ runs }) =>
    runs.some(({ attempts }) => attempts.some(({ reason }) => reason === "budget-spent")),
  );
  const advice = isCut ? " An agent program's attempt that was cut off starts over, so give it enough to finish." : "";
  const stops = {
    budget: `The budget ended the run. ${left}The same command goes on from here, and spends up to its budget again.${advice}`,
    outage: `One agent met error after error, so the run ended. ${left}The same command goes on from here.`,
  };
  const of = budget === null ? "" : ` of ${dollars(budget)}`;
  const money = (of || spent > 0) && `This command spent ${dollars(spent)}${of}${caveats.filter(Boolean).join("")}.`;
  return [money, stopped && stops[stopped]].filter(Boolean).join(" ");
}
