import { auditStatusesOf } from "../../benchmarks/audit-statuses.ts";
import { labelsOn } from "../../benchmarks/curation/match-labels.ts";
import { rulingPrefix, withRulings } from "../../benchmarks/curation/rulings.ts";
import type { StoredRun } from "../../benchmarks/stored-runs.ts";
import { groupBy } from "../../common/memo.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Block } from "../../domain/block.ts";
import { titleOf } from "../../domain/edited-brief.ts";
import type { Grade } from "../../domain/grade.ts";
import { named } from "../../domain/named.ts";
import { readProposal } from "../../domain/proposal.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { AttemptPage, PageTask, TaskPage } from "../../report/page.ts";

/** Without what people decided, which those who label next must not see. */
export function pageTasks(context: Context, benchmark: Benchmark, tasks: Task[]): PageTask[] {
  return [...auditStatusesOf(context, { ...benchmark, tasks })].map(([task, { tags, flags }]) => ({
    id: task.id,
    title: titleOf(task).slice(0, 200),
    date: task.date,
    tags,
    flags,
  }));
}

export async function submissionBlocks(
  { store }: Context,
  kind: Kind,
  task: Task,
  submission: unknown,
  grade?: Grade,
): Promise<Block[]> {
  const own = kind.present?.submission(task, submission, grade);
  return own ?? [{ type: "text", title: "", text: await kind.presentSubmission(submission, store.blobs) }];
}

async function referenceBlocks({ store }: Context, kind: Kind, task: Task): Promise<Block[]> {
  if (kind.present) return kind.present.reference(task);
  const texts = Object.entries(await kind.presentKey(task.key, store.blobs));
  return texts.flatMap(([title, text]) => (text ? { type: "text" as const, title, text } : []));
}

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
