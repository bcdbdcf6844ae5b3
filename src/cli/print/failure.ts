import { constants } from "node:os";
import { printable } from "../../common/printable.ts";
import { codeOf, diskFull, Fault, isDiskFull, messageOf, UserError } from "../../domain/errors.ts";
import { printJson } from "./text.ts";

export class Interrupted extends Error {
  constructor(readonly signal: NodeJS.Signals) {
    super("Stopped.");
  }
}

/** Prints one message with the next step, and returns the exit status. */
export function reportFailure(error: unknown, json: boolean): number {
  const { status, ...failure } = describe(isDiskFull(error) ? diskFull() : error);
  process.stderr.write(printable(`repotrial: ${failure.message}\n${failure.next}\n`));
  if (process.env.REPOTRIAL_DEBUG) console.error(error);
  if (json) printJson({ error: failure });
  return status;
}

function describe(error: unknown): { status: number; code: string; message: string; next: string } {
  const message = messageOf(error);
  const resume = "Finished work is saved, and the same command goes on from there.";
  if (error instanceof UserError) return { status: 2, code: error.code, message, next: error.next };
  if (error instanceof Fault) return { status: 1, code: error.code, message, next: error.next ?? resume };
  if (error instanceof Interrupted)
    return { status: 128 + constants.signals[error.signal], code: "interrupted", message, next: resume };
  if (["EACCES", "EROFS", "ENOTDIR", "EEXIST", "EPERM"].includes(codeOf(error) ?? "")) {
    return {
      status: 1,
      code: "unwritable-folder",
      message,
      next: "Point REPOTRIAL_CACHE, TMPDIR and --store at folders that you can write to.",
    };
  }
  return {
    status: 1,
    code: "internal-error",
    message,
    next: "This is a defect in repotrial. REPOTRIAL_DEBUG=1 shows where.",
  };
}
