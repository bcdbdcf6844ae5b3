import type { Benchmark } from "../domain/benchmark.ts";
import type { Context } from "./context.ts";

/** Defined where the format that grades the benchmark has a leaderboard that scores over the whole set. */
export function wholeSetScoreOf(
  { parts }: Context,
  { tasks }: Pick<Benchmark, "tasks">,
): { ungradedCountAs: string } | undefined {
  const format = parts.formats.find(({ grader }) => grader && tasks.some((task) => task.grader === grader.name));
  const ungradedCountAs = format?.ungradedCountAs;
  return ungradedCountAs === undefined ? undefined : { ungradedCountAs };
}
