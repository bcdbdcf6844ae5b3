import type { Blobs } from "../../core/blobs.ts";
import { Fault } from "../../core/errors.ts";
import type { Grade } from "../../core/grade.ts";
import { firstLine } from "../../core/words.ts";

export async function goldFails({ checks, log }: Grade, code: string, blobs: Blobs): Promise<Fault> {
  const missed = checks.find(({ result }) => result !== "met");
  const message = `The task's reference does not pass on this machine: ${missed?.label}: ${firstLine(missed?.reason ?? "")}`;
  return new Fault(code, message, { log: log ? (await blobs.get(log)).toString() : "" });
}
