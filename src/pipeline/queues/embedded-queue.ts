import PQueue from "p-queue";
import { type JobContext, MODEL_JOBS_AT_ONCE } from "../jobs/job.ts";
import type { Queue } from "./queue.ts";

/** Runs jobs in this process. Data goes through JSON both ways, as it would on its way to another machine. */
export function embeddedQueue(context: JobContext, width: number): Queue {
  const queue = new PQueue({ concurrency: width });
  const waitingQueue = new PQueue({ concurrency: Math.max(width, MODEL_JOBS_AT_ONCE) });
  const sent = (data: unknown): unknown => JSON.parse(JSON.stringify(data));
  return {
    width,
    submit: (job, input, channel) =>
      (channel.onlyWaits ? waitingQueue : queue).add(async () =>
        job.result.parse(sent(await job.handle(job.input.parse(sent(input)), context, channel))),
      ),
    [Symbol.asyncDispose]: async () => void (await Promise.all([queue.onIdle(), waitingQueue.onIdle()])),
  };
}
