import { currentRuns, withoutJudges } from "../../benchmarks/stored-runs.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { repriced } from "../../domain/price.ts";
import { hashOfTask } from "../../domain/task.ts";
import { readTranscript } from "../../domain/transcript.ts";
import { toAtif } from "../../formats/atif/to-atif.ts";

/** Each attempt that the report shows and that has a transcript, as ATIF, with a path that is its own. */
export async function* trajectories(
  context: Context,
  benchmark: Benchmark,
): AsyncIterable<{ path: string; row: unknown }> {
  const { prices } = context.settings;
  const tasks = new Map(benchmark.tasks.map((task) => [hashOfTask(task), task]));
  const safe = (name: string) =>
    name
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[.-]+/, "")
      .slice(0, 100);
  for (const { id, run, attempts } of withoutJudges(currentRuns(context, benchmark))) {
    for (const attempt of attempts) {
      const task = tasks.get(attempt.taskHash);
      const { work } = attempt;
      if (!task || !work?.transcript) continue;
      const events = readTranscript((await context.store.blobs.get(work.transcript)).toString()).map((event) =>
        event.type === "usage" ? { ...event, usage: repriced(event.usage, prices) } : event,
      );
      // A `cmd:` agent is given the brief as it is, which is not stored twice.
      if (!events.some(({ type }) => type === "prompt"))
        events.unshift({ type: "prompt", text: task.brief.prompt, at: events[0]?.at ?? "" });
      const usage = work.usage.map((one) => repriced(one, prices));
      yield {
        path: `${safe(run.agent)}-${id.slice(0, 8)}/${safe(task.id)}.${attempt.number}.json`,
        row: toAtif(run, attempt, events, usage),
      };
    }
  }
}
