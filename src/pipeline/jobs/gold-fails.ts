import { firstLine } from "../../common/lines.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { Fault } from "../../domain/errors.ts";
import type { Grade } from "../../domain/grade.ts";

/** The fault for a task whose reference solution got this failing grade. */
export async function goldFails({ checks, log }: Grade, code: string, blobs: Blobs): Promise<Fault> {
  const missed = checks.find(({ result }) => result !== "met");
  const message = `The task's reference does not pass on this machine: ${missed?.label}: ${firstLine(missed?.reason ?? "")}`;
  return new Fault(code, message, { log: log ? (await blobs.get(log)).toString() : "" });
}
