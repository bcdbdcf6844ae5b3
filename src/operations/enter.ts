import type { Chosen } from "../benchmarks/choose-tasks.ts";
import { currentRuns, placeInReport, type StoredRun, storedRuns, withoutJudges } from "../benchmarks/stored-runs.ts";
import { hashData } from "../common/hash.ts";
import { count, dollars } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { openPipeline } from "../context/open-pipeline.ts";
import { restoreCommits } from "../context/restore-commits.ts";
import type { SandboxConfig } from "../context/sandbox-config.ts";
import { attemptNumbers } from "../domain/attempt.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { judgeWarning } from "../domain/judge-check.ts";
import { named } from "../domain/named.ts";
import { isControl, type Run, runId } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Ledger } from "../models/ledger.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { checkJudge } from "../pipeline/run/check-judge.ts";
import type { Entrant } from "../pipeline/run/entrants.ts";
import { countWithheld, type FreshAttempts } from "../pipeline/run/fresh-attempts.ts";
import { graderOf } from "../pipeline/run/grading.ts";
import { type Ran, runAgents } from "../pipeline/run/run-agents.ts";
import type { Report } from "../report/document.ts";
import { Clones } from "../repository/clones.ts";

export interface Entry {
  benchmark: Benchmark;
  tasks: Task[];
  sandboxConfig: SandboxConfig;
  ledger: Ledger;
  attempts?: number | undefined;
  jobs?: number | undefined;
  /** What is done anew, under `--fresh`. */
  fresh?: FreshAttempts | undefined;
  entrants(pipeline: Pipeline, kind: Kind): Entrant[];
}

export interface Entered extends Ran, Chosen {
  /** With all their attempts. */
  runs: StoredRun[];
  attempts: number;
}

export interface RunResult extends Report {
  spending: {
    budget: number | null;
    /** By this call, in US dollars. A call whose price is unknown counts with its stand-in, or not at all. */
    spent: number;
    /** Why it ended before its last attempt. */
    stopped: "budget" | "outage" | null;
    notStarted: number;
  };
}

/** Runs entrants on some of a benchmark's tasks. It clones only what that work needs. */
export async function enter(
  context: Context,
  { benchmark, tasks, sandboxConfig, entrants, attempts = 1, jobs, ledger, fresh }: Entry,
): Promise<Entered> {
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const clones = new Clones(context.cache, context.progress);
  await using pipeline = openPipeline(context, { clones, origins: benchmark.origins }, sandboxConfig, {
    purpose: { benchmark: benchmark.name, part: "runs" },
    jobs,
    ledger,
  });
  const entered = entrants(pipeline, kind);
  const numbers = attemptNumbers(attempts);
  const runsHere = (task: Task, { run, gradeOf, lacks }: Entrant) => {
    const grader = graderOf(kind, task, run.judge);
    const isInImage = sandboxConfig.hasImages && grader.hasImage?.(task) && !grader.needsRepository?.(task);
    return grader.runsTests && !gradeOf && !lacks?.(task) && !isInImage;
  };
  const needsRepository = (task: Task) =>
    entered.some(
      (one) => runsHere(task, one) || (one.needsRepository && numbers.some((number) => one.isToDo?.(task, number))),
    );
  const isAllJudged = entered.every(({ gradeOf }) => gradeOf);
  for (const origin of isAllJudged ? [] : benchmark.origins) {
    const own = tasks.filter((task) => task.repository === origin.id);
    const needed = own.filter(needsRepository);
    await restoreCommits(context, clones, origin, needed);
    const isRead = (task: Task) =>
      entered.some(
        (one) =>
          graderOf(kind, task, one.run.judge).readsFiles &&
          one.run.spec.scaffold !== "none" &&
          !one.passesOver?.(task, 1),
      );
    if (needed.length > 0 || !own.some(isRead)) continue;
    await restoreCommits(context, clones, origin, own.filter(isRead)).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      context.progress({ type: "note", text: `${error.message} Going on without the checks that need them.` });
    });
  }
  const judge = entered.find(({ run }) => !isControl(run.spec.scaffold))?.run.judge;
  const warning =
    judge &&
    kind.warningOf?.(
      tasks.map(({ key }) => kind.schemas.key.parse(key)),
      judge,
    );
  if (warning) context.progress({ type: "note", text: warning });
  noteReplacedRuns(
    context,
    benchmark,
    entered.map(({ run }) => run),
  );
  if (!fresh) noteUnfinishedFresh(context, entered);
  const asking = entered.find(({ run, gradeOf }) => run.judge?.model && !gradeOf && run.spec.scaffold !== "none")?.run
    .judge;
  if (asking) {
    const request = { benchmark: benchmark.name, tasks, judge: asking, most: context.settings.audit.judgeTasks };
    const text = judgeWarning(asking.name, await checkJudge(pipeline, kind, request));
    if (text) context.progress({ type: "note", text });
  }
  const ran = await runAgents(pipeline, kind, tasks, entered, { attempts, fresh }).catch((error: unknown) => {
    if (ledger.spent > 0)
      context.progress({ type: "note", text: `This command spent about ${dollars(ledger.spent)}.` });
    throw error;
  });
  // The result of an unfinished `--fresh` is its new attempts alone, so that no gate is met by the old ones.
  const runs = storedRuns(context, benchmark)
    .filter(({ id }) => ran.ids.includes(id))
    .map((stored) => ({ ...stored, attempts: fresh?.withheld(stored.run) ?? stored.attempts }));
  return { ...ran, benchmark, tasks, runs, attempts };
}

function noteUnfinishedFresh({ store, progress }: Context, entrants: Entrant[]): void {
  for (const { run } of entrants) {
    const withheld = countWithheld(store, run);
    if (withheld === 0) continue;
    const text = `An unfinished --fresh has made ${count(withheld, "attempt")} of "${run.agent}". This command uses the earlier attempts; run it with --fresh to finish the new ones.`;
    progress({ type: "note", text });
  }
}

/** Says so where an agent starts anew under a name that has attempts, since those will be paid for again. */
export function noteReplacedRuns(context: Context, benchmark: Benchmark, runs: Run[]): void {
  const aspects = ({ spec, limits }: Run) => ({
    "another version": [spec.version, spec.model?.version],
    "another model, endpoint or model setting": { ...spec.model, version: undefined },
    "other limits": [limits, spec.allowance],
    "other hosts": [spec.hosts],
    "other files, prompts, arguments or variables": [spec.files, spec.options],
    "other drafts": [spec.drafts],
  });
  for (const { run: earlier } of withoutJudges(currentRuns(context, benchmark))) {
    const now = runs.find((run) => placeInReport(run) === placeInReport(earlier));
    const before = Object.values(aspects(earlier));
    const changed = Object.entries(now ? aspects(now) : {}).filter(
      ([, value], index) => hashData(value) !== hashData(before[index]),
    );
    if (!now || changed.length === 0 || context.store.attempts(runId(now)).length > 0) continue;
    const text = `"${earlier.agent}" ran before with ${changed.map(([what]) => what).join(" and ")}, so it starts anew. The report will show this run; that one is kept, and its command brings it back.`;
    context.progress({ type: "note", text });
  }
}
