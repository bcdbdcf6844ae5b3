import { setTimeout as sleep } from "node:timers/promises";
import type { Queue } from "bullmq";
import { z } from "zod";
import { memo } from "../../../common/memo.ts";
import { untilAborted } from "../../../common/waiting.ts";
import { asFault } from "../../../domain/errors.ts";
import { ignore } from "./connect.ts";
import { errorFromData, errorToData } from "./protocol.ts";

const LONGEST_POLL_MS = 250;

/** A session is one worker's dealings with one coordinator. A worker that was taken for dead starts a new one. */
const Caller = z.object({ session: z.string(), worker: z.string() });
export type Caller = z.infer<typeof Caller>;
/** The caller has had the answers to all its calls before `oldest`. */
const Call = z.object({ caller: Caller, number: z.number(), oldest: z.number(), given: z.unknown() });
type Handlers = Record<string, (given: never, caller: Caller) => unknown>;

/** A handler that checks what it is given. */
export function handler<Given, Rest extends unknown[], Answer>(
  schema: z.ZodType<Given>,
  answer: (given: Given, ...rest: Rest) => Answer,
) {
  return (given: Given, ...rest: Rest) => answer(schema.parse(given), ...rest);
}

/** The processor of a coordinator's queue of calls. A call that comes twice is handled once. */
export function answerCalls(handlers: Handlers, onFatal: (error: unknown) => void) {
  const sessions = new Map<string, { oldest: number; answers: Map<number, Promise<string>> }>();
  return async ({ name, data }: { name: string; data: string }) => {
    const { caller, number, oldest, given } = Call.parse(JSON.parse(data));
    const session = memo(sessions, caller.session, () => ({ oldest: 0, answers: new Map() }));
    while (session.oldest < oldest) session.answers.delete(session.oldest++);
    if (number < session.oldest) return "";
    return memo(session.answers, number, async () => {
      try {
        return asciiJson({ answer: await handlers[name]?.(given as never, caller) });
      } catch (error) {
        if (errorToData(error).fatal) onFatal(asFault(error));
        return asciiJson({ error: errorToData(error) });
      }
    });
  };
}

/** Calls a coordinator. A call is a BullMQ job, and the answer is its return value. */
export class CallClient<Theirs extends Handlers> {
  /** How long the server has been seen to hold calls without any answer. An outage does not count. */
  private silentMs = 0;
  private readonly unanswered = new Set<number>();
  private count = 0;

  constructor(
    private readonly queue: Queue,
    private readonly caller: Caller,
    private readonly silenceSeconds: () => number,
    /** Ends all calls. It is aborted here once the coordinator has been silent for too long. */
    private readonly stopper: AbortController,
  ) {}

  async call<Name extends keyof Theirs & string>(
    name: Name,
    given: Parameters<Theirs[Name]>[0],
  ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
    const number = this.count++;
    const [oldest] = this.unanswered.add(number);
    const data = asciiJson({ caller: this.caller, number, oldest, given });
    const { answer, error } = JSON.parse(await untilAborted(this.stopper.signal, this.send(name, number, data)));
    this.unanswered.delete(number);
    this.silentMs = 0;
    if (error) throw errorFromData(error);
    return answer;
  }

  /** Adds the job, again if the server loses it, and polls until it is done. */
  private async send(name: string, number: number, data: string): Promise<string> {
    const jobId = `${this.caller.session}-${number}`;
    for (let pause = 2; ; pause = Math.min(2 * pause, LONGEST_POLL_MS)) {
      const state = await this.queue.getJobState(jobId).catch(ignore);
      if (state === "unknown") await this.queue.add(name, data, { jobId }).catch(ignore);
      const done = state === "completed" && (await this.queue.getJob(jobId).catch(ignore));
      if (done) {
        void done.remove().catch(ignore);
        return done.returnvalue;
      }
      const [oldest] = this.unanswered;
      if (state && number === oldest) this.silentMs += pause;
      if (this.silentMs > 1000 * this.silenceSeconds())
        await this.queue.obliterate({ force: true }).finally(() => this.stopper.abort());
      await sleep(pause, undefined, { signal: this.stopper.signal });
    }
  }
}

/** A database of any encoding can hold it. */
function asciiJson(data: unknown): string {
  return JSON.stringify(data).replace(/[^ -~]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
