import { z } from "zod";
import { groupBy } from "../../common/grouping.ts";
import { sum } from "../../domain/metric.ts";
import { shapeOf, type TestFunctions } from "../runners/test-ids.ts";
import type { TestResult, TestRun } from "../runners/test-run.ts";

/** The cases that a test function must generate, for a function whose ids do not say so. */
export const GeneratedCases = z.object({
  /** The fewest cases that a correct fix can leave. */
  least: z.number(),
  /** How many there are with the real fix, and how many of those fail. */
  withFix: z.number(),
  failing: z.number(),
  /** The shapes of the cases that failed without the fix and are still there with it, once for each such case. */
  fixed: z.array(z.string()),
});
export type GeneratedCases = z.infer<typeof GeneratedCases>;

export type Case = TestResult & { id: string };

/** The results of a run, by the name of their test function. */
export function casesByFunction(run: TestRun, functions: TestFunctions): Map<string, Case[]> {
  const cases = [...run.results].map(([id, result]) => ({ id, ...result }));
  return groupBy(cases, ({ id }) => functions.nameOf(id));
}

/** How many of the cases ran. Cases that share an id are each counted. */
export function countRun(cases: Case[]): number {
  return sum(cases.map(({ status, times }) => (status === "skipped" ? 0 : times)));
}

export function failedAmong(cases: Case[]): Case[] {
  return cases.filter(({ status }) => status === "failed");
}

function countOfShape(cases: { id: string }[], shape: string): number {
  return cases.filter(({ id }) => shapeOf(id) === shape).length;
}

/** One function's cases in each run that completed all of them. `after` is not empty. */
export interface Observations {
  after: Case[][];
  before: Case[][];
}

/** The shapes whose ids are not the same in every run. */
export function varyingShapes({ after, before }: Observations): Set<string> {
  const runs = [...after, ...before];
  const byId = groupBy(runs.flat(), ({ id }) => id);
  const varying = [...byId].filter(([, results]) => results.length < runs.length);
  return new Set(varying.map(([id]) => shapeOf(id)));
}

/** `namedByFix` counts the cases that the real fix is known to have named, if no run shows the base commit's cases. */
export function describeCases(
  { after, before }: Observations,
  varying: Set<string>,
  namedByFix: number,
): GeneratedCases {
  const counts = after.map(countRun);
  // A number that varies with the real fix says nothing.
  const withFix = new Set(counts).size === 1 ? (counts[0] ?? 1) : 1;
  const fixed = [...varying].sort().flatMap((shape) => {
    const passing = after.map((cases) => cases.filter(({ status }) => status === "passed"));
    const kept = [...passing, ...before.map(failedAmong)].map((cases) => countOfShape(cases, shape));
    return before.length > 0 ? Array<string>(Math.min(...kept)).fill(shape) : [];
  });
  return {
    least: Math.min(Math.max(1, withFix - namedByFix), ...before.map(countRun)),
    withFix,
    failing: Math.max(...after.map((cases) => failedAmong(cases).length)),
    fixed,
  };
}
