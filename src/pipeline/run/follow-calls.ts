import type { Progress } from "../../domain/progress.ts";
import type { TimedEvent } from "../../domain/transcript.ts";
import { sumCharges } from "../../domain/usage.ts";

/** Makes listeners for the events of jobs. They announce each cause of a retry once, and pass on what each call cost. */
export function followCalls(progress: Progress): (onCost?: (cost: number) => void) => (event: TimedEvent) => void {
  const announced = new Set<string>();
  return (onCost) => (event) => {
    if (event.type === "usage" && event.fate !== "replayed") onCost?.(sumCharges([event.usage]));
    if (event.type !== "retry" || announced.has(event.text)) return;
    announced.add(event.text);
    progress({ type: "note", text: `Retrying. ${event.text}` });
  };
}
