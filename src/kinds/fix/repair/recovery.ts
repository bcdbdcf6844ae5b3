import { groupBy } from "../../../common/grouping.ts";
import { TestedChange } from "../../../execution/validation/tested-changes.ts";
import { withFallback } from "../../../settings/fallback.ts";
import { promptOf } from "../../../settings/prompts.ts";
import type { Loss, Recovery } from "../../building.ts";
import type { FixCandidate } from "../candidate.ts";
import { repairStep } from "./repair.ts";

/** The reasons for a drop that other settings can remove. */
const REPAIRABLE = ["install-failed", "no-runner", "fails-with-fix", "needs-service"];

export const recovery: Recovery<FixCandidate> = {
  withFallback: (candidate, fallback) => ({
    ...candidate,
    settings: withFallback(candidate.settings, fallback),
    isFallback: true,
  }),

  /** Takes the most common cause first. A cause that the model has tried, and that remains, waits for the others. */
  nextToRepair(losses, tried, settings) {
    if (tried.size >= settings.fix.repairs) return undefined;
    const byCause = groupBy(losses.filter(isRepairable), ({ dropped }) => `${dropped.reason} ${dropped.cure}`);
    const causes = [...byCause.values()].map((group) => {
      const untried = group.filter(({ candidate }) => !tried.has(candidate.change));
      return { untried, failures: group.length - untried.length };
    });
    causes.sort((a, b) => a.failures - b.failures || b.untried.length - a.untried.length);
    const [next] = causes.flatMap(({ untried }) => untried);
    return next?.candidate;
  },

  async repair(candidate, model, { work, method }) {
    const input = { ...TestedChange.parse(candidate), model, prompt: promptOf(method, "fix/repair") };
    const [found] = await work(repairStep, [input], "Working out settings");
    return found ?? null;
  },
};

function isRepairable({ candidate, dropped }: Loss<FixCandidate>): boolean {
  return !candidate.writer && !candidate.parts && REPAIRABLE.includes(dropped.reason);
}
