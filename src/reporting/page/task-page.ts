import { auditStatusesOf } from "../../benchmarks/audit-statuses.ts";
import { labelsOn } from "../../benchmarks/curation/match-labels.ts";
import { addedFindings, rulingPrefix, withFindings, withRulings } from "../../benchmarks/curation/rulings.ts";
import { referenceBlocks, submissionBlocks } from "../../benchmarks/present-task.ts";
import type { StoredRun } from "../../benchmarks/stored-runs.ts";
import { groupBy } from "../../common/grouping.ts";
import { hashBytes } from "../../common/hash.ts";
import type { Context } from "../../context/context.ts";
import type { Attempt } from "../../domain/attempt.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Block } from "../../domain/block.ts";
import { assessedChecks } from "../../domain/grade.ts";
import type { Label } from "../../domain/label.ts";
import { named } from "../../domain/named.ts";
import { readProposal } from "../../domain/proposal.ts";
import { firstBriefOf } from "../../domain/repair.ts";
import type { Run } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { AttemptPage, TaskPage } from "../../report/page.ts";

const EMPTY_BLOB = hashBytes("");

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
  const labels = labelsOn(context, benchmark);
  const ruled = withRulings(kind, benchmark.tasks, runs, labels);
  const addedTo = addedFindings(labels);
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
    const added = addedTo(hashOfTask(task));
    for (const { stored, original, attempt } of attempts.get(hashOfTask(task)) ?? []) {
      const { work, error, number } = attempt;
      const [grade] = attempt.grades;
      const log = grade?.score === 1 ? undefined : (grade ?? error)?.log;
      pages.push({
        run: stored.id.slice(0, 8),
        attempt: number,
        checks: grade?.checks ?? [],
        assessed: assessedChecks(grade),
        submission: work ? await submissionBlocks(context, kind, task, work.submission, grade) : [],
        rulings: rulingsOn(kind, task, stored.run, original, added),
        transcript: (hasTranscripts && work?.transcript) || null,
        log: (hasTranscripts && log !== EMPTY_BLOB && log) || null,
      });
    }
    const proposal = task.proposal && (await readProposal(task.proposal, store.blobs));
    return {
      brief: task.brief.prompt,
      originalBrief: firstBriefOf(task)?.prompt || null,
      canEdit: !task.proposal,
      evidence: statuses.get(task)?.evidence ?? [],
      change: proposal ? (proposal.diff ?? proposal.commits.map(({ diff }) => diff).join("\n")) : null,
      reference: [
        ...(await referenceBlocks(context, kind, task)),
        ...added.map(({ person, subject }): Block => ({ type: "text", title: `Added by ${person}`, text: subject })),
      ],
      attempts: pages,
    };
  };
}

const FINDING_CHOICES = [
  { value: "accept", label: "It is true, and joins the key for every agent" },
  { value: "reject", label: "It stays out of the key" },
];

/** What a person can decide about an attempt: the judge's decisions, and whether its other findings are true. */
function rulingsOn(kind: Kind, task: Task, run: Run, attempt: Attempt, added: Label[]): AttemptPage["rulings"] {
  const { rulings } = kind;
  const [judged] = attempt.grades;
  if (!rulings || !judged) return [];
  const prefix = rulingPrefix(run, attempt);
  const open = rulings.open(task, withFindings(kind, task, run, judged, added));
  const findings =
    rulings.findings?.offered(task, judged).filter((text) => !rulings.findings?.flawOf(task, text)) ?? [];
  return [
    ...open.map((ruling) => ({ ...ruling, subject: prefix + ruling.id })),
    ...findings.map((finding) => ({
      id: finding,
      sort: "finding" as const,
      subject: finding,
      question: `Is this finding true? ${finding}`,
      choices: FINDING_CHOICES,
      current: "reject",
    })),
  ];
}
