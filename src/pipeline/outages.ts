import { Fault } from "../domain/errors.ts";
import { BUDGET_SPENT } from "../models/meter.ts";

const OUTAGE_CODES = ["model-outage", "rate-limited", "quota-spent", "agent-not-started"];
const MAX_IN_A_ROW = 8;

/** An outage is not caused by the task, so the next task would meet it too. */
export const isOutage = (code: string | undefined) => code !== undefined && OUTAGE_CODES.includes(code);

/** Whether an error says only that the work has to be done later. */
export const isTemporary = (code: string) => isOutage(code) || code === BUDGET_SPENT;

/** Counts the jobs in a row that ended in an outage. */
export class Outages {
  private count = 0;

  /** Notes the end of a job, with its error code if it failed. Returns true once there is no use in going on. */
  note(code?: string): boolean {
    this.count = isOutage(code) ? this.count + 1 : 0;
    return this.count >= MAX_IN_A_ROW;
  }

  /** Notes an error, and throws a fatal fault once there is no use in going on. */
  noteOrStop({ code, message }: { code: string; message: string }): void {
    if (this.note(code)) throw new Fault(code, `There were too many errors in a row. ${message}`, { fatal: true });
  }
}
