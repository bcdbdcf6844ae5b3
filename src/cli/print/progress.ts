import { printable } from "../../common/printable.ts";
import type { ProgressEvent } from "../../domain/progress.ts";
import { oneLine } from "./text.ts";

const BAR_WIDTH = 20;
const REDRAW_MS = 500;
/** Without a terminal, the running jobs are listed after this long a silence. */
const SILENCE_MS = 30_000;
const MOST_JOBS_SHOWN = 8;

interface Stage {
  label: string;
  total: number;
  done: number;
  /** The finished steps that were not cached, from which the time left is estimated. */
  worked: number;
  cached: number;
  began: number;
}

interface RunningJob {
  title: string;
  began: number;
  activity: string;
  activityBegan: number;
}

/** A bar with the time left and the running jobs on a terminal, and plain lines anywhere else. It uses no colour. */
export class ProgressDisplay implements Disposable {
  private stage: Stage | undefined;
  private readonly jobs = new Map<number, RunningJob>();
  private readonly isTerminal: boolean;
  private readonly timer: NodeJS.Timeout;
  /** How many lines the last drawing took. The cursor stands in the last of them. */
  private drawnLines = 0;
  private lastLineAt = Date.now();

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.isTerminal = stream.isTTY && process.env.TERM !== "dumb";
    this.timer = setInterval(() => (this.isTerminal ? this.draw() : this.breakSilence()), REDRAW_MS).unref();
  }

  show(event: ProgressEvent): void {
    if (event.type === "activity") this.noteActivity(event);
    else if (event.type === "job-end") this.jobs.delete(event.job);
    else if (event.type === "note") this.line(event.text);
    else if (event.type === "stage") this.beginStage(event);
    else if (event.type === "step") this.noteStep(event);
    else this.endStage();
    if (this.isTerminal && event.type !== "activity") this.draw();
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    if (this.isTerminal) this.stream.write(this.erase());
  }

  private beginStage({ label, total }: ProgressEvent & { type: "stage" }): void {
    this.stage = { label, total, done: 0, worked: 0, cached: 0, began: Date.now() };
    if (!this.isTerminal && total > 0) this.line(`${label}: ${total}`);
  }

  private noteStep({ text, advance, cached }: ProgressEvent & { type: "step" }): void {
    const { stage } = this;
    if (!stage) return;
    if (advance) stage.done = Math.min(stage.done + 1, stage.total);
    if (cached) stage.cached++;
    else if (advance) stage.worked++;
    if (!cached && !this.isTerminal) this.line(`[${stage.done}/${stage.total}] ${oneLine(text, 120)}`);
  }

  private endStage(): void {
    const { stage } = this;
    this.stage = undefined;
    if (!stage?.total) return;
    const reused = stage.cached > 0 ? ` (${stage.cached} at hand already)` : "";
    this.line(`${stage.label}: done in ${duration(Date.now() - stage.began)}${reused}`);
  }

  private noteActivity({ job, title, text }: ProgressEvent & { type: "activity" }): void {
    const earlier = this.jobs.get(job);
    const now = Date.now();
    if (earlier?.activity !== text)
      this.jobs.set(job, { title, began: earlier?.began ?? now, activity: text, activityBegan: now });
  }

  private breakSilence(): void {
    if (Date.now() - this.lastLineAt < SILENCE_MS) return;
    for (const text of this.jobLines(MOST_JOBS_SHOWN)) this.line(oneLine(text, 160));
  }

  private line(text: string): void {
    this.lastLineAt = Date.now();
    this.stream.write(`${this.isTerminal ? this.erase() : ""}${printable(text)}\n`);
  }

  private draw(): void {
    // Lines that scroll off the screen could not be erased.
    const room = Math.max(0, Math.min(MOST_JOBS_SHOWN, (this.stream.rows || 24) - 3));
    const lines = [...this.barLine(), ...this.jobLines(room)];
    if (lines.length + this.drawnLines === 0) return;
    const width = (this.stream.columns || 80) - 1;
    this.stream.write(this.erase() + lines.map((text) => oneLine(text, width)).join("\n"));
    this.drawnLines = lines.length;
  }

  /** The codes that remove the last drawing. */
  private erase(): string {
    const up = this.drawnLines > 1 ? `\x1b[${this.drawnLines - 1}A` : "";
    this.drawnLines = 0;
    return `${up}\r\x1b[J`;
  }

  private barLine(): string[] {
    if (!this.stage?.total) return [];
    const { label, total, done, worked, began } = this.stage;
    const elapsed = Date.now() - began;
    const bar = "█".repeat(Math.round((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "░");
    const left = worked > 0 ? `, about ${duration((elapsed / worked) * (total - done))} left` : "";
    return [`${label} ${bar} ${done}/${total} ${duration(elapsed)}${left}`];
  }

  /** The oldest jobs come first. */
  private jobLines(most: number): string[] {
    const now = Date.now();
    const lines = [...this.jobs.values()].map(
      ({ title, began, activity, activityBegan }) =>
        `· ${title}, ${duration(now - began)}: ${activity} (${duration(now - activityBegan)})`,
    );
    return lines.length > most ? [...lines.slice(0, most), `· and ${lines.length - most} more`] : lines;
  }
}

function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}
