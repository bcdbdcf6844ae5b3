import { Fault } from "../domain/errors.ts";
import { BUDGET_SPENT } from "../models/meter.ts";

const CODES = ["model-outage", "rate-limited", "quota-spent", "agent-not-started"];
const IN_A_ROW = 8;

/** An outage says nothing of the task, so the next task would meet it too. */
export const isOutage = (code: string | undefined) => code !== undefined && CODES.includes(code);

/** Whether an error says only that the work has to be done later. */
export const isTemporary = (code: string) => isOutage(code) || code === BUDGET_SPENT;

/** Counts the jobs in a row that ended in an outage. */
export class Outages {
  private count = 0;

  /** Takes how a job ended: the code of its error, if it had one. True once there is no use in going on. */
  note(code?: string): boolean {
    this.count = isOutage(code) ? this.count + 1 : 0;
    return this.count >= IN_A_ROW;
  }

  /** The same, where that is to end the command. */
  noteOrStop({ code, message }: { code: string; message: string }): void {
    if (this.note(code)) throw new Fault(code, `The work met error after error. ${message}`, { fatal: true });
  }
}
