import type { TaskPage } from "../../src/report/page.ts";
import { Chips } from "./chips.tsx";
import { Folded } from "./folded.tsx";
import { LongText } from "./long-text.tsx";

const SHORT = 1500;

export function TaskBrief({ detail: { brief, originalBrief } }: { detail: TaskPage }) {
  return (
    <>
      <Folded key={brief} title="The brief" isOpen={brief.length < SHORT}>
        {() => <LongText text={brief} isProse />}
      </Folded>
      {originalBrief !== null && (
        <Folded title="The brief before it was edited">{() => <LongText text={originalBrief} isProse />}</Folded>
      )}
    </>
  );
}

export function Evidence({ detail: { evidence } }: { detail: TaskPage }) {
  if (evidence.length === 0) return null;
  return (
    <ul class="evidence" aria-label="What the audit found">
      {evidence.map((flag) => (
        <li key={flag}>
          <Chips names={[flag.name]} isFlag /> {flag.evidence} {flag.model && <small>Labelled by {flag.model}.</small>}
        </li>
      ))}
    </ul>
  );
}
