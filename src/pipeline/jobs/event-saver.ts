import { diskFull, Fault, isDiskFull, messageOf } from "../../domain/errors.ts";
import type { TimedEvent } from "../../domain/transcript.ts";

/** This is longer than an attempt may keep the disk full. */
const MAX_WAIT_MS = 20_000;

/** Saves an attempt's events in order, and holds them back while the store's disk is full for a moment. */
export class EventSaver implements Disposable {
  private readonly unsaved: TimedEvent[] = [];
  private fullSince: number | undefined;

  constructor(private readonly save: (event: TimedEvent) => void) {}

  /** Returns a fault if the attempt must stop. It does not throw, since streams and timers call it. */
  add(event: TimedEvent): Fault | undefined {
    this.unsaved.push(event);
    return this.flush();
  }

  [Symbol.dispose](): void {
    this.flush();
  }

  private flush(): Fault | undefined {
    try {
      for (let event = this.unsaved[0]; event; event = this.unsaved[0]) {
        this.save(event);
        this.unsaved.shift();
      }
      this.fullSince = undefined;
      return undefined;
    } catch (error) {
      if (!isDiskFull(error))
        return new Fault("unwritable-store", `The transcript cannot be saved: ${messageOf(error)}`, { fatal: true });
      this.fullSince ??= performance.now();
      return performance.now() - this.fullSince > MAX_WAIT_MS ? diskFull() : undefined;
    }
  }
}
