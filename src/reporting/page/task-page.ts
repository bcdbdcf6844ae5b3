import { auditStatusesOf } from "../../benchmarks/audit-statuses.ts";
import { labelsOn } from "../../benchmarks/curation/match-labels.ts";
import { rulingPrefix, withRulings } from "../../benchmarks/curation/rulings.ts";
import { referenceBlocks, submissionBlocks } from "../../benchmarks/present-task.ts";
import type { StoredRun } from "../../benchmarks/stored-runs.ts";
import { groupBy } from "../../common/memo.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { named } from "../../domain/named.ts";
import { readProposal } from "../../domain/proposal.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { AttemptPage, TaskPage } from "../../report/page.ts";

/** Gives the page of each of a benchmark's tasks. It holds the task's key. */
export function taskPages(
  context: Context,
  benchmark: Benchmark,
  runs: StoredRun[],
  hasTranscripts: boolean,
): (task: Task) => Promise<TaskPage> {
  const { store } = context;
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const standings = auditStatusesOf(context, benchmark);
  const ruled = withRulings(kind, benchmark.tasks, runs, labelsOn(context, benchmark));
  const attempts = groupBy(
    runs.flatMap((stored, at) =>
      stored.attempts.map((given, index) => ({ stored, given, attempt: ruled[at]?.attempts[index] ?? given })),
    ),
    ({ given }) => given.taskHash,
  );
  return async (task) => {
    const pages: AttemptPage[] = [];
    for (const { stored, given, attempt } of attempts.get(hashOfTask(task)) ?? []) {
      const {
        work,
        error,
        number,
        grades: [grade],
      } = attempt;
      const open = given.grades[0] ? (kind.rulings?.open(task, given.grades[0]) ?? []) : [];
      const prefix = open.length > 0 ? rulingPrefix(stored.run, given) : "";
      pages.push({
        run: stored.id.slice(0, 8),
        attempt: number,
        checks: grade?.checks ?? [],
        submission: work ? await submissionBlocks(context, kind, task, work.submission, grade) : [],
        rulings: open.map((ruling) => ({ ...ruling, subject: prefix + ruling.id })),
        transcript: (hasTranscripts && work?.transcript) || null,
        log: (hasTranscripts && grade?.score !== 1 && (grade?.log ?? error?.log)) || null,
      });
    }
    const proposal = task.proposal && (await readProposal(task.proposal, store.blobs));
    return {
      brief: task.brief.prompt,
      originalBrief: task.original?.prompt || null,
      canEdit: !task.proposal,
      evidence: standings.get(task)?.evidence ?? [],
      change: proposal ? (proposal.diff ?? proposal.commits.map(({ diff }) => diff).join("\n")) : null,
      reference: await referenceBlocks(context, kind, task),
      attempts: pages,
    };
  };
}
