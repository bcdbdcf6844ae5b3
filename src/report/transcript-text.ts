import type { TranscriptEvent } from "../domain/transcript.ts";

/** A transcript for people to read. The output of a `cmd:` agent stays as it was printed. */
export function transcriptText(events: TranscriptEvent[]): string {
  const isStructured = events.some(({ type }) => type === "prompt");
  const parts: string[] = [];
  const entry = (label: string, text: string) => {
    const opening = (parts.at(-1) ?? "\n").endsWith("\n") ? "" : "\n";
    parts.push(`${opening}[${label}] ${text.trim().replaceAll("\n", "\n  ")}\n`);
  };
  for (const event of events) {
    if (!isStructured && (event.type === "stdout" || event.type === "stderr")) parts.push(event.text);
    else if (event.type === "tool-call") entry(`call ${event.name}`, JSON.stringify(event.input) ?? "");
    else if (event.type === "tool-result") entry(event.failed ? "failed" : "result", event.text);
    else if (event.type !== "usage") entry(event.type, event.text);
  }
  return parts.join("");
}
