import { shortened } from "../../src/common/words.ts";
import type { TranscriptEvent } from "../../src/domain/transcript.ts";
import { useLoaded } from "../hooks.ts";
import { loadBlob } from "../source.ts";
import { Folded } from "./folded.tsx";
import { LongText } from "./long-text.tsx";

/** Output that comes piece by piece is one step. */
function stepsOf(transcript: string): { label: string; text: string }[] {
  const steps: { label: string; text: string }[] = [];
  for (const line of transcript.split("\n").filter(Boolean)) {
    const event: TranscriptEvent = JSON.parse(line);
    const last = steps.at(-1);
    if (event.type === "usage") continue;
    if (event.type === "tool-call") steps.push({ label: event.name, text: JSON.stringify(event.input, null, 2) ?? "" });
    else if (event.type === "tool-result") steps.push({ label: event.failed ? "failed" : "result", text: event.text });
    else if (last?.label === event.type && event.type.startsWith("std")) last.text += event.text;
    else steps.push({ label: event.type, text: event.text });
  }
  return steps;
}

export function Transcript({ blob, text }: { blob: string | null; text: string | undefined }) {
  const { value, error } = useLoaded(blob ?? "", async () => (blob ? loadBlob(blob) : undefined));
  const whole = blob ? value : text;
  if (whole === undefined) return <p class="note">{error ?? "Loading…"}</p>;
  const steps = stepsOf(whole);
  return (
    <ol class="transcript">
      {steps.length === 0 && <li>It printed nothing.</li>}
      {steps.map((step, at) => (
        <li key={at}>
          <Folded title={`${step.label}: ${shortened(step.text.slice(0, 400), 110)}`} isOpen={steps.length === 1}>
            {() => <LongText text={step.text} />}
          </Folded>
        </li>
      ))}
    </ol>
  );
}
