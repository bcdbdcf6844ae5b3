import type { Grade } from "../../domain/grade.ts";
import { type Metric, share } from "../../domain/metric.ts";
import type { FixKey } from "./key.ts";

/** Counts are averaged over the attempts at a task. */
const ROUNDING = 1e-9;

export const RESOLVED: Metric = { ...share("resolved", ["resolved"], ["tasks"]), isMain: true };

/**
 * The share of attempts for which an assessor found `name`. It is unknown unless all have the count `assessed`: those that
 * lack it are mostly the resolved ones, so a share of the others would be too low.
 */
function assessedShare(name: string, assessed: string): Metric {
  return {
    ...share(name, [name], [assessed]),
    whole: ({ tasks = 0, [assessed]: known = 0 }) => (known > tasks - ROUNDING ? known : 0),
    isMean: true,
  };
}

export const METRICS = [RESOLVED, assessedShare("mergeable", "checked"), assessedShare("accepted", "judged")];

export function countsOf(
  key: Pick<FixKey, "failToPass" | "passToPass">,
  resolved: number,
  fixed: number,
  kept: number,
): Grade["counts"] {
  return { tasks: 1, resolved, failToPass: key.failToPass.length, fixed, passToPass: key.passToPass.length, kept };
}
