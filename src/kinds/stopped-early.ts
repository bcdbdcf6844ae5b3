import type { Ending } from "../domain/attempt.ts";

/** Whether an agent stopped before it answered. One that reached the output limit was answering, only at too great length. */
export function stoppedEarly({ how }: Ending): boolean {
  return how !== "finished" && how !== "output-limit";
}
