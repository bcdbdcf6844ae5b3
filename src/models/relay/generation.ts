import type { ReplyOutput } from "../protocols/protocol.ts";
import { type StopKind, stopKindOf } from "../protocols/stop-reasons.ts";

const LONGEST_REFUSAL = 300;

/** What a model has written in one reply, and why it stopped. It is fed a whole reply, or each event of a stream. */
export class Generation {
  /** The provider's word for why it stopped, or empty. */
  reason = "";
  private hasText = false;
  private hasToolCall = false;
  private refusalText = "";

  add({ text, hasToolCall, refusal, reason }: ReplyOutput): void {
    this.hasText ||= text.trim() !== "";
    this.hasToolCall ||= hasToolCall;
    // The last event of a Responses stream repeats the whole refusal.
    if (!this.refusalText.endsWith(refusal)) this.refusalText += refusal;
    this.reason = reason || this.reason;
  }

  /** It holds no text and no tool call, though it may hold reasoning. */
  get isEmpty(): boolean {
    return !this.hasText && !this.hasToolCall;
  }

  get kind(): StopKind {
    const stated = this.reason ? stopKindOf(this.reason) : "complete";
    return stated === "complete" && this.refusalText && !this.hasToolCall ? "refused" : stated;
  }

  /** The words of a refusal, or else the reason for it. */
  get refusal(): string | undefined {
    return this.kind === "refused" ? this.refusalText.slice(0, LONGEST_REFUSAL) || this.reason : undefined;
  }

  /** Whether it ended for no stated reason. Some servers never state one, and their text is taken as whole. */
  lacksEnding(serverStatesReasons: boolean): boolean {
    if (this.reason || this.hasToolCall || this.refusalText) return false;
    return !this.hasText || serverStatesReasons;
  }
}
