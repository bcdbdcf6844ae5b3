import type { Ending } from "../core/attempt.ts";
import type { CallFailure } from "./relay/failure.ts";

/**
 * Tells whether an attempt was spoiled by a failed call. Agent programs cannot be asked: some exit with status 0 after
 * an outage. They also make calls on the side, such as for a title, whose failure or success says nothing of the work.
 * So calls are told apart by their thread, which is the model and whether it is offered tools.
 */
export class Troubles {
  answered = 0;
  private clock = 0;
  private main = { thread: "", bytes: -1 };
  private readonly open = new Map<string, { failure: CallFailure; at: number }>();

  /** Notes the start of a call, and gives the means to note its end. */
  begin(thread: string, bytes: number): { answered(): void; failed(failure: CallFailure): void } {
    const began = ++this.clock;
    if (bytes > this.main.bytes) this.main = { thread, bytes };
    return {
      answered: () => {
        this.answered++;
        if ((this.open.get(thread)?.at ?? 0) < began) this.open.delete(thread);
      },
      failed: (failure) => this.open.set(thread, { failure, at: ++this.clock }),
    };
  }

  /** Throws a failure of ours that the agent never got past. */
  verdict(ending: Ending): Ending {
    const aside = ending.how === "failed" ? [...this.open.values()].at(-1) : undefined;
    const failure = (this.open.get(this.main.thread) ?? aside)?.failure;
    if (!failure) return ending;
    if (failure.ending) return failure.ending;
    throw failure;
  }
}
