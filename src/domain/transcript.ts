import { z } from "zod";
import { Usage } from "./usage.ts";

/** What happens in an attempt, in the same words for every agent. */
export const TranscriptEvent = z.discriminatedUnion("type", [
  /** `retry` and `note` are ours: a failed call that we make again, and all else. `stdout` and `stderr` are output that has no better type. */
  z.object({ type: z.enum(["prompt", "message", "reasoning", "retry", "note", "stdout", "stderr"]), text: z.string() }),
  z.object({ type: z.literal("tool-call"), id: z.string(), name: z.string(), input: z.unknown().optional() }),
  z.object({ type: z.literal("tool-result"), id: z.string(), text: z.string(), failed: z.boolean() }),
  z.object({
    type: z.literal("usage"),
    usage: Usage,
    /** `replayed`: from the reply cache, and not paid for again. `lost`: paid for, but the reply never came whole. */
    fate: z.enum(["used", "replayed", "lost"]),
  }),
]);
export type TranscriptEvent = z.infer<typeof TranscriptEvent>;

export type Emit = (event: TranscriptEvent) => void;

export const TimedEvent = z.intersection(TranscriptEvent, z.object({ at: z.iso.datetime() }));
export type TimedEvent = z.infer<typeof TimedEvent>;

/** A stored transcript has one JSON object a line. */
export function writeTranscript(events: TimedEvent[]): string {
  return events.map((event) => `${JSON.stringify(event)}\n`).join("");
}

export function readTranscript(text: string): TimedEvent[] {
  return text.split("\n").flatMap((line) => (line ? [TimedEvent.parse(JSON.parse(line))] : []));
}
