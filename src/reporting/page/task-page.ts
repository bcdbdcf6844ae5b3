import { auditStatusesOf } from "../../benchmarks/audit-statuses.ts";
import { labelsOn } from "../../benchmarks/curation/match-labels.ts";
import { rulingPrefix, withRulings } from "../../benchmarks/curation/rulings.ts";
import { referenceBlocks, submissionBlocks } from "../../benchmarks/present-task.ts";
import type { StoredRun } from "../../benchmarks/stored-runs.ts";
import { groupBy } from "../../common/grouping.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { assessedChecks } from "../../domain/grade.ts";
import { named } from "../../domain/named.ts";
import { readProposal } from "../../domain/proposal.ts";
import { firstBriefOf } from "../../domain/repair.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { AttemptPage, TaskPage } from "../../report/page.ts";

/** Returns a function that makes the page of one of the benchmark's tasks. A page holds the task's key. */
export function taskPages(
  context: Context,
  benchmark: Benchmark,
  runs: StoredRun[],
  hasTranscripts: boolean,
): (task: Task) => Promise<TaskPage> {
  const { store } = context;
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const statuses = auditStatusesOf(context, benchmark);
  const ruled = withRulings(kind, benchmark.tasks, runs, labelsOn(context, benchmark));
  const attempts = groupBy(
    runs.flatMap((stored, runIndex) =>
      stored.attempts.map((original, index) => ({
        stored,
        original,
        attempt: ruled[runIndex]?.attempts[index] ?? original,
      })),
    ),
    ({ original }) => original.taskHash,
  );
  return async (task) => {
    const pages: AttemptPage[] = [];
    for (const { stored, original, attempt } of attempts.get(hashOfTask(task)) ?? []) {
      const { work, error, number } = attempt;
      const [grade] = attempt.grades;
      const log = grade?.score === 1 ? undefined : (grade?.log ?? error?.log);
      const open = original.grades[0] ? (kind.rulings?.open(task, original.grades[0]) ?? []) : [];
      const prefix = open.length > 0 ? rulingPrefix(stored.run, original) : "";
      pages.push({
        run: stored.id.slice(0, 8),
        attempt: number,
        checks: grade?.checks ?? [],
        assessed: assessedChecks(grade),
        submission: work ? await submissionBlocks(context, kind, task, work.submission, grade) : [],
        rulings: open.map((ruling) => ({ ...ruling, subject: prefix + ruling.id })),
        transcript: (hasTranscripts && work?.transcript) || null,
        log: (hasTranscripts && log) || null,
      });
    }
    const proposal = task.proposal && (await readProposal(task.proposal, store.blobs));
    return {
      brief: task.brief.prompt,
      originalBrief: firstBriefOf(task)?.prompt || null,
      canEdit: !task.proposal,
      evidence: statuses.get(task)?.evidence ?? [],
      change: proposal ? (proposal.diff ?? proposal.commits.map(({ diff }) => diff).join("\n")) : null,
      reference: await referenceBlocks(context, kind, task),
      attempts: pages,
    };
  };
}
