import { diskFull, Fault, isDiskFull, messageOf } from "../../domain/errors.ts";
import type { TimedEvent } from "../../domain/transcript.ts";

/** Longer than an attempt may keep the disk full. */
const PATIENCE_MS = 20_000;

/** Saves an attempt's events in order, and holds them back while the store's disk is full for a moment. */
export class EventSaver implements Disposable {
  private readonly unsaved: TimedEvent[] = [];
  private fullSince: number | undefined;

  constructor(private readonly save: (event: TimedEvent) => void) {}

  /** Returns a fault if the attempt must stop. It is called from streams and timers, where nothing would catch one. */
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
      return performance.now() - this.fullSince > PATIENCE_MS ? diskFull() : undefined;
    }
  }
}
