import type { Ending } from "../core/attempt.ts";
import { Fault } from "../core/errors.ts";
import { memo } from "../core/memo.ts";
import type { CallFailure } from "./relay/failure.ts";

/** A provider that said nothing for this long, or for half of the attempt, was down and not thinking. */
const LONG_SILENCE_MS = 300_000;
/** An agent that fails after giving up on a call that was silent for this long has failed because of it. */
const SHORT_SILENCE_MS = 500;

/** What has gone wrong in a thread since its last answer. */
interface Thread {
  isAnswered: boolean;
  failure?: CallFailure | undefined;
  silentMs: number;
  /** When it last went wrong, by the count of events. */
  at: number;
}

export interface CallRecord {
  answered(): void;
  failed(failure: CallFailure): void;
  /** The caller left after hearing nothing for so long. */
  left(silentMs: number): void;
}

/**
 * Tells whether an attempt was spoiled by a failed call. Agent programs cannot be asked: some exit with status 0 after
 * an outage. They also make calls on the side, such as for a title, whose failure or success says nothing of the work.
 * So calls are told apart by their thread, which is the model and whether it is offered tools.
 */
export class Troubles {
  answered = 0;
  private clock = 0;
  private main: { thread?: Thread; bytes: number } = { bytes: -1 };
  private refusal: string | undefined;
  private readonly threads = new Map<string, Thread>();
  private readonly since = performance.now();

  /** Whether the thread that does the work, which is the one with the largest request, has had any answer. */
  get isMainAnswered(): boolean {
    return this.main.thread?.isAnswered ?? false;
  }

  begin(name: string, bytes: number): CallRecord {
    const began = ++this.clock;
    const thread = memo<string, Thread>(this.threads, name, () => ({ isAnswered: false, silentMs: 0, at: 0 }));
    if (bytes > this.main.bytes) this.main = { thread, bytes };
    return {
      answered: () => {
        this.answered++;
        this.refusal = undefined;
        Object.assign(thread, { isAnswered: true }, thread.at < began && { failure: undefined, silentMs: 0 });
      },
      failed: (failure) => void Object.assign(thread, { failure, at: ++this.clock }),
      left: (ms) => void Object.assign(thread, { silentMs: thread.silentMs + ms, at: ++this.clock }),
    };
  }

  /** Notes a request that we would not pass on. */
  refused(message: string): void {
    this.refusal = message;
  }

  /** Throws a failure of ours that the agent never got past. */
  verdict(ending: Ending): Ending {
    const hasFailed = ending.how === "failed";
    const aside = hasFailed ? [...this.threads.values()].findLast(({ failure }) => failure) : undefined;
    const failure = this.main.thread?.failure ?? aside?.failure;
    if (failure?.ending) return failure.ending;
    if (failure) throw failure;
    const patience = hasFailed ? SHORT_SILENCE_MS : Math.min(LONG_SILENCE_MS, (performance.now() - this.since) / 2);
    if ((this.main.thread?.silentMs ?? 0) > patience)
      throw new Fault("model-outage", "The model did not answer in time.");
    if (hasFailed && this.refusal)
      throw new Fault("request-refused", `The agent failed after a refusal. ${this.refusal}`);
    return ending;
  }
}
