import { type CheckResult, findingText } from "../../src/domain/assessment.ts";

const LOOKS: Record<CheckResult["status"], { sign: string; style: string }> = {
  failed: { sign: "✕", style: "missed" },
  "not-run": { sign: "?", style: "not-run" },
  passed: { sign: "✓", style: "met" },
  "not-counted": { sign: "–", style: "not-counted" },
};
const ORDER = Object.keys(LOOKS);

/** The checks that were made after the grade, the failed ones first. */
export function Assessed({ checks }: { checks: CheckResult[] }) {
  if (checks.length === 0) return null;
  const sorted = checks.toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));
  return (
    <section aria-label="Checks">
      <h2>Checks</h2>
      <ul class="checks">
        {sorted.map(({ name, status, reason, findings }, at) => (
          <li key={at} class={LOOKS[status].style}>
            <span class="sign" aria-hidden="true">
              {LOOKS[status].sign}
            </span>
            <div>
              <span class="label">
                {name}: {status.replace("-", " ")}
              </span>
              <small>{[reason, ...findings.map(findingText)].filter(Boolean).join("\n")}</small>
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}
