import type { Grade } from "../../domain/grade.ts";
import { type Metric, share } from "../../domain/metric.ts";
import type { FixKey } from "./key.ts";

/** Counts are averaged over the attempts at a task. */
const ROUNDING = 1e-9;

export const RESOLVED: Metric = {
  ...share("resolved", ["resolved"], ["tasks"]),
  meaning: "the hidden tests pass",
  isMain: true,
};

/**
 * The share of attempts for which an assessor found `name`. It is unknown unless all have the count `assessed`: those that
 * lack it are mostly the resolved ones, so a share of the others would be too low.
 */
function assessedShare(name: string, assessed: string): Metric {
  return {
    ...share(name, [name], [assessed]),
    whole: ({ tasks = 0, [assessed]: known = 0 }) => (known > tasks - ROUNDING ? known : 0),
    isMean: true,
    isAlsoCompared: true,
  };
}

const MERGEABLE: Metric = {
  ...assessedShare("mergeable", "checked"),
  meaning: "resolved, and passes the merge checks",
  rulesOf: ({ assessments }) => assessments?.find(({ name }) => name === "checks")?.rules,
};
const ACCEPTED: Metric = {
  ...assessedShare("accepted", "judged"),
  meaning: "a model judge would merge it",
  isJudged: true,
};

export const METRICS = [RESOLVED, MERGEABLE, ACCEPTED];

export function countsOf(
  key: Pick<FixKey, "failToPass" | "passToPass">,
  resolved: number,
  fixed: number,
  kept: number,
): Grade["counts"] {
  return { tasks: 1, resolved, failToPass: key.failToPass.length, fixed, passToPass: key.passToPass.length, kept };
}
