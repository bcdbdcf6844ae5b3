import type { Progress } from "../../domain/progress.ts";
import type { TimedEvent } from "../../domain/transcript.ts";
import { sumCharges } from "../../domain/usage.ts";

/** Follows jobs' calls to models: it tells once of each sort of retry, and hands on what each call cost. */
export function followCalls(progress: Progress): (onCost?: (cost: number) => void) => (event: TimedEvent) => void {
  const told = new Set<string>();
  return (onCost) => (event) => {
    if (event.type === "usage" && event.fate !== "replayed") onCost?.(sumCharges([event.usage]));
    if (event.type !== "retry" || told.has(event.text)) return;
    told.add(event.text);
    progress({ type: "note", text: `Retrying. ${event.text}` });
  };
}
