import type { Ending } from "../domain/attempt.ts";

/** Whether an agent stopped before it came to answer. One that met the limit on output was answering, at too great length. */
export function brokeOff({ how }: Ending): boolean {
  return how !== "finished" && how !== "output-limit";
}
