import { printable } from "../../common/printable.ts";
import type { ProgressEvent } from "../../domain/progress.ts";
import { oneLine } from "./text.ts";

const BAR_WIDTH = 20;
const CLEAR_LINE = "\r\x1b[K";

interface Stage {
  label: string;
  total: number;
  done: number;
  /** The finished steps that were not cached, from which the time left is estimated. */
  worked: number;
  cached: number;
  began: number;
}

/** A bar with the time left on a terminal, and plain lines anywhere else. It uses no colour. */
export class ProgressDisplay implements Disposable {
  private stage: Stage | undefined;
  /** Redraws the bar. It is set only on a terminal. */
  private readonly timer: NodeJS.Timeout | undefined;

  constructor(private readonly stream: NodeJS.WriteStream) {
    if (stream.isTTY && process.env.TERM !== "dumb") this.timer = setInterval(() => this.draw(), 500).unref();
  }

  show(event: ProgressEvent): void {
    const { stage } = this;
    if (event.type === "note") this.line(event.text);
    else if (event.type === "stage") {
      this.stage = { ...event, done: 0, worked: 0, cached: 0, began: Date.now() };
      if (!this.timer && event.total > 0) this.line(`${event.label}: ${event.total}`);
    } else if (event.type === "step" && stage) {
      if (event.advance) stage.done = Math.min(stage.done + 1, stage.total);
      if (event.cached) stage.cached++;
      else {
        if (event.advance) stage.worked++;
        if (!this.timer) this.line(`[${stage.done}/${stage.total}] ${oneLine(event.text, 120)}`);
      }
    } else if (stage) {
      this.stage = undefined;
      const reused = stage.cached > 0 ? ` (${stage.cached} at hand already)` : "";
      if (stage.total > 0) this.line(`${stage.label}: done in ${duration(Date.now() - stage.began)}${reused}`);
    }
    this.draw();
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    if (this.timer) this.stream.write(CLEAR_LINE);
  }

  private line(text: string): void {
    this.stream.write(`${this.timer ? CLEAR_LINE : ""}${printable(text)}\n`);
  }

  private draw(): void {
    if (!this.timer || !this.stage?.total) return;
    const { label, total, done, worked, began } = this.stage;
    const elapsed = Date.now() - began;
    const bar = "█".repeat(Math.round((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "░");
    const left = worked > 0 ? `, about ${duration((elapsed / worked) * (total - done))} left` : "";
    const text = `${label} ${bar} ${done}/${total} ${duration(elapsed)}${left}`;
    this.stream.write(CLEAR_LINE + oneLine(text, (this.stream.columns || 80) - 1));
  }
}

function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}
