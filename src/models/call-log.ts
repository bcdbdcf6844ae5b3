import { memo } from "../common/memo.ts";
import type { Ending } from "../domain/attempt.ts";
import { Fault } from "../domain/errors.ts";
import type { CallFailure } from "./relay/failure.ts";

/** A provider that sent nothing for this long, or for half of the attempt, is taken to be down. */
const LONG_SILENCE_MS = 300_000;
/** An agent that fails after giving up on a call that was silent for this long has failed because of it. */
const SHORT_SILENCE_MS = 500;

/** An agent program may try to get past a refusal or an empty reply, until it has had so many in a row. */
const MOST_REFUSALS = 3;
const MOST_EMPTY_REPLIES = 6;

/** How long a caller had received nothing when it gave up on a call. */
export interface Silence {
  ms: number;
  /** The server had begun a stream. */
  hasStreamed: boolean;
  /** The stream was open and the answer had not begun, which is how a model looks whose reasoning is hidden. */
  mayBeThinking: boolean;
}

interface Thread {
  isAnswered: boolean;
  /** What has gone wrong since its last answer. */
  failure?: CallFailure | undefined;
  /** A call after that failure was being answered when its caller left. */
  isRecovering?: boolean;
  silences: Silence[];
  refusals: number;
  emptyReplies: number;
  /** The time that all its failed calls took. */
  lostMs: number;
  /** When the thread last went wrong, on the clock that counts events. */
  failedAt: number;
}

export interface CallRecord {
  answered(reply: { refusal: CallFailure | undefined; isEmpty: boolean }): void;
  failed(failure: CallFailure): void;
  /** Records the time of a try that failed through the provider's fault. */
  lost(ms: number): void;
  abandoned(silence: Silence): void;
}

/**
 * Records how an attempt's calls ended, to decide whether a failed call spoiled the attempt. Agent programs cannot be
 * trusted on that: some exit with status 0 after an outage. They also make side calls, such as for a title, whose
 * outcome says nothing of the work. So calls are grouped into threads, by their model and whether they offer tools.
 */
export class CallLog {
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

  /** The ending of an agent that keeps asking a model which gives it nothing. */
  get stuckEnding(): Ending | undefined {
    const { failure, refusals = 0, emptyReplies = 0 } = this.main.thread ?? {};
    if (refusals >= MOST_REFUSALS) return failure?.ending;
    if (emptyReplies < MOST_EMPTY_REPLIES) return undefined;
    return { how: "failed", detail: `The model gave ${emptyReplies} empty replies in a row.` };
  }

  begin(name: string, bytes: number): CallRecord {
    const began = ++this.clock;
    const thread = memo(this.threads, name, newThread);
    if (bytes > this.main.bytes) this.main = { thread, bytes };
    const failed = (failure: CallFailure) => {
      thread.failure = failure;
      thread.isRecovering = false;
      thread.failedAt = ++this.clock;
      if (failure.why === "refusal") thread.refusals++;
    };
    return {
      answered: ({ refusal, isEmpty }) => {
        this.answered++;
        this.refusal = undefined;
        thread.isAnswered = true;
        if (refusal) return failed(refusal);
        thread.refusals = 0;
        thread.emptyReplies = isEmpty ? thread.emptyReplies + 1 : 0;
        // An answer does not clear a failure that happened after its call began.
        if (thread.failedAt > began) return;
        thread.failure = undefined;
        thread.silences = [];
      },
      failed,
      lost: (ms) => {
        thread.lostMs += ms;
      },
      abandoned: (silence) => {
        thread.silences.push(silence);
        thread.isRecovering = silence.hasStreamed;
        thread.failedAt = ++this.clock;
      },
    };
  }

  /** Records a request that the gateway refused to pass on. */
  refused(message: string): void {
    this.refusal = message;
  }

  /** Returns the attempt's ending. Throws if the agent never recovered from a failure that was not its own. */
  verdict(ending: Ending): Ending {
    const hasFailed = ending.how === "failed";
    const sideThread = hasFailed ? [...this.threads.values()].findLast(({ failure }) => failure) : undefined;
    const wasPastFailure = ending.how === "time-limit" && this.main.thread?.isRecovering;
    const failure = wasPastFailure ? undefined : (this.main.thread?.failure ?? sideThread?.failure);
    if (failure?.ending) return failure.ending;
    if (failure) throw failure;
    if (this.wasKeptWaiting(ending)) throw new Fault("model-outage", "The model did not answer in time.");
    if (hasFailed && this.refusal)
      throw new Fault("request-refused", `The agent failed after a refusal. ${this.refusal}`);
    return ending;
  }

  /** Whether the provider's silence, or the time that its failures took, decided how the attempt ended. */
  private wasKeptWaiting({ how }: Ending): boolean {
    const { silences, lostMs } = this.main.thread ?? newThread();
    const silentMs = sumMs(silences);
    if (how === "failed") return silentMs > SHORT_SILENCE_MS;
    const downMs = sumMs(silences.filter(({ mayBeThinking }) => !mayBeThinking)) + (how === "time-limit" ? lostMs : 0);
    return Math.max(silentMs, downMs) > LONG_SILENCE_MS || downMs > (performance.now() - this.since) / 2;
  }
}

function newThread(): Thread {
  return { isAnswered: false, silences: [], refusals: 0, emptyReplies: 0, lostMs: 0, failedAt: 0 };
}

function sumMs(silences: Silence[]): number {
  return silences.reduce((sum, { ms }) => sum + ms, 0);
}
