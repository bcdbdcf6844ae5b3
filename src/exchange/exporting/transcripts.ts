import { currentRuns, withoutJudges } from "../../benchmarks/stored-runs.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { repriced } from "../../domain/price.ts";
import { hashOfTask } from "../../domain/task.ts";
import { readTranscript } from "../../domain/transcript.ts";
import type { AttemptTranscript } from "../../formats/exporter.ts";

/** Each attempt that the report shows and that has a transcript. */
export async function* transcriptsOf(context: Context, benchmark: Benchmark): AsyncIterable<AttemptTranscript> {
  const { prices } = context.settings;
  const tasks = new Map(benchmark.tasks.map((task) => [hashOfTask(task), task]));
  for (const { id: runId, run, attempts } of withoutJudges(currentRuns(context, benchmark))) {
    for (const attempt of attempts) {
      const task = tasks.get(attempt.taskHash);
      const { work } = attempt;
      if (!task || !work?.transcript) continue;
      const stored = await context.store.blobs.get(work.transcript);
      const events = readTranscript(stored.toString()).map((event) =>
        event.type === "usage" ? { ...event, usage: repriced(event.usage, prices) } : event,
      );
      // The prompt of a `cmd:` agent is the brief itself, so its transcript does not repeat it.
      if (!events.some(({ type }) => type === "prompt"))
        events.unshift({ type: "prompt", text: task.brief.prompt, at: events[0]?.at ?? "" });
      const usage = work.usage.map((one) => repriced(one, prices));
      yield { runId, run, task, attempt, events, usage };
    }
  }
}
