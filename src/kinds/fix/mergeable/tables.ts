import { groupBy } from "../../../common/grouping.ts";
import type { CheckResult } from "../../../domain/assessment.ts";
import { isControl } from "../../../domain/run.ts";
import { column, type Table } from "../../../domain/table.ts";
import type { ScoredRun } from "../../../report/document.ts";
import type { Scored } from "../../../report/estimate.ts";

const assessmentOf = ({ grade }: Scored) => grade.assessments?.find(({ name }) => name === "checks");

/** How the resolved attempts fared in each check, and where the judge and the tests disagree. */
export function mergeTables(runs: ScoredRun[]): Table[] {
  const agents = runs.filter(({ run }) => !isControl(run.spec.scaffold));
  return [checksTable(agents), judgeTable(agents)];
}

/** A check that nothing failed, and that ran wherever it applied, gets no row of its own. */
function checksTable(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const checks = scored.flatMap((attempt) => assessmentOf(attempt)?.checks ?? []);
    return [...groupBy(checks, ({ name }) => name)].flatMap(([check, results]) => {
      const having = (status: CheckResult["status"]) => results.filter((result) => result.status === status).length;
      const row = {
        agent,
        check,
        failed: having("failed"),
        passed: having("passed"),
        notRun: having("not-run"),
        notCounted: having("not-counted"),
      };
      return row.failed + row.notRun > 0 ? row : [];
    });
  });
  const scored = runs.flatMap((run) => run.scored);
  const rules = new Set(scored.flatMap((attempt) => assessmentOf(attempt)?.rules ?? []));
  const unchecked = runs.filter((run) => run.scored.some(({ grade }) => !grade.counts.checked));
  for (const { report, scored: own } of unchecked) {
    const notRun = own.filter(({ grade }) => !grade.counts.checked).length;
    rows.push({ agent: report.name, check: "all", failed: 0, passed: 0, notRun, notCounted: 0 });
  }
  const notes = [
    unchecked.length > 0 && "Some attempts lack the checks, so their run has no mergeable score.",
    rules.size > 1 && "The attempts were not all checked with the same settings and release.",
    (unchecked.length > 0 || rules.size > 1) &&
      "`repotrial grade BENCHMARK` checks the stored attempts, and starts no agent.",
  ];
  const note = notes.filter(Boolean).join(" ");
  return {
    name: "checks",
    title: "Checks that resolved attempts failed, or that did not run",
    columns: {
      agent: column.text("agent"),
      check: column.text("check"),
      failed: column.number("failed"),
      passed: column.number("passed"),
      notRun: column.number("not run"),
      notCounted: column.number("not counted"),
    },
    rows,
    ...(note && { note }),
  };
}

function judgeTable(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const judged = scored.filter(({ grade }) => grade.counts.judged);
    const having = (resolved: number, accepted: number) =>
      judged.filter(({ grade }) => grade.score === resolved && grade.counts.accepted === accepted).length;
    return judged.length > 0
      ? { agent, both: having(1, 1), onlyResolved: having(1, 0), onlyAccepted: having(0, 1), neither: having(0, 0) }
      : [];
  });
  return {
    name: "judged",
    title: "The tests against the judge",
    columns: {
      agent: column.text("agent"),
      both: column.number("resolved and accepted"),
      onlyResolved: column.number("only resolved"),
      onlyAccepted: column.number("only accepted"),
      neither: column.number("neither"),
    },
    rows,
  };
}
