import { percent } from "../../src/common/words.ts";
import type { AttemptReport, RunReport } from "../../src/report/document.ts";
import { hrefOf, type PageRoute } from "../route.ts";

/** An attempt that has ended, or one that was only started. */
export type MarkedAttempt = AttemptReport | Pick<AttemptReport, "task" | "attempt">;

/** Each has a sign and a shape of its own, beside its colour. */
const MARKS = {
  pass: ["✓", "passed"],
  part: ["50", "partly right, in per cent"],
  fail: ["✕", "failed"],
  error: ["!", "error, not counted"],
  unscored: ["?", "unscored, not counted"],
  started: ["…", "started"],
} as const;

export function glyphOf(tried: MarkedAttempt): { name: keyof typeof MARKS; glyph: string } {
  const { outcome = "started", score } = tried as Partial<AttemptReport>;
  if (outcome !== "graded") return { name: outcome, glyph: MARKS[outcome][0] };
  if (score === 1) return { name: "pass", glyph: MARKS.pass[0] };
  if (score === 0) return { name: "fail", glyph: MARKS.fail[0] };
  // A partial score must not be rounded to 0 or 100.
  const perCent = Math.min(99, Math.max(1, Math.round(100 * (score ?? 0))));
  return { name: "part", glyph: `${perCent}` };
}

interface Props {
  /** The route of the attempt screen, without the attempt. */
  base: PageRoute;
  run: RunReport;
  tried: MarkedAttempt;
  isInGrid?: boolean;
  isCurrent?: boolean;
}

export function MarkLink({ base, run, tried, isInGrid, isCurrent }: Props) {
  const { name, glyph } = glyphOf(tried);
  const { reason, score = null, marks = [] } = tried as Partial<AttemptReport>;
  const words = [name === "part" ? percent(score ?? 0) : MARKS[name][1], reason, ...marks.map((mark) => mark.name)];
  const label = `${run.name}, attempt ${tried.attempt}: ${words.filter(Boolean).join(", ")}`;
  return (
    <a
      class={`mark ${name}${marks.length > 0 ? " marked" : ""}`}
      href={hrefOf({ ...base, task: tried.task, run: run.id, attempt: `${tried.attempt}` })}
      aria-label={label}
      aria-current={isCurrent ? "true" : undefined}
      title={label}
      tabIndex={isInGrid ? -1 : 0}
    >
      {glyph}
    </a>
  );
}

export const NotTried = () => (
  <span class="untried" role="img" aria-label="not tried" title="not tried">
    –
  </span>
);

export function Legend() {
  return (
    <ul class="legend" aria-label="What the marks mean">
      {Object.entries(MARKS).map(([name, [glyph, meaning]]) => (
        <li key={name}>
          <span class={`mark ${name}`}>{glyph}</span>
          {meaning}
        </li>
      ))}
      <li>
        <NotTried />
        not tried
      </li>
      <li>
        <span class="mark pass marked">✓</span>worth a look
      </li>
      <li class="keys">Arrow keys move between marks.</li>
    </ul>
  );
}
