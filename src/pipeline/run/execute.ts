import { memo } from "../../common/memo.ts";
import { count, dollars } from "../../common/words.ts";
import type { Attempt } from "../../domain/attempt.ts";
import type { GradedRecordReader } from "../../domain/given-run.ts";
import { judgeWarning } from "../../domain/judge-check.ts";
import { named } from "../../domain/named.ts";
import type { Progress } from "../../domain/progress.ts";
import { isControl, type Run, runId } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import { sumCosts } from "../../domain/usage.ts";
import type { Kind } from "../../kinds/kind.ts";
import { attemptRecorder } from "../../store/record-attempt.ts";
import type { Store } from "../../store/store.ts";
import type { Pipeline } from "../pipeline.ts";
import { type AttemptContext, type CostTracker, makeAttempt } from "./attempt.ts";
import { checkJudge, storedJudgeCheck } from "./check-judge.ts";
import { EarlyStop, type StoppingRule } from "./early-stop.ts";
import { followCalls } from "./follow-calls.ts";
import { countWithheld, FreshAttempts } from "./fresh-attempts.ts";
import { Grading } from "./grading.ts";
import { type BudgetClaim, Pacer, type StopReason } from "./pacer.ts";
import { type AttemptGroup, type Batch, type PlannedAttempt, paymentStateOf, type RunPlan } from "./plan.ts";
import { recordStart } from "./record-start.ts";

/** What a plan is executed with. */
export interface RunResources {
  store: Store;
  progress: Progress;
  kinds: Kind[];
  /** Needed only for submissions that another harness has graded. */
  readers?: GradedRecordReader[];
  /** Opens a pipeline under the command's budget, with the commits that the batch needs. */
  openPipeline(batch: Batch): Promise<Pipeline & AsyncDisposable>;
  /** Needed only for a batch that runs until it is decided. */
  stoppingRuleFor?(batch: Batch): StoppingRule;
}

export interface BatchResult extends Batch, Stop {
  /** By run id, the new attempts of an unfinished `--fresh`. The store still shows the old ones. */
  withheld: Map<string, Attempt[]>;
}

interface Stop {
  /** Why the batch ended before its last attempt, if it did. */
  stopped: StopReason | "decided" | undefined;
  /** How many attempts that cost money were not started. */
  notStarted: number;
}

/** Executes a plan batch by batch, and saves each attempt as it ends. */
export async function executeRun(plan: RunPlan, resources: RunResources): Promise<BatchResult[]> {
  const { store, progress, readers = [] } = resources;
  const fresh = plan.redo && new FreshAttempts(store, plan.redo, plan.batches);
  fresh?.begin(progress);

  const stops = new Map<Batch, Stop>();
  for (const batch of plan.batches) {
    const kind = named(resources.kinds, batch.benchmark.kind, "kind");
    await using pipeline = await resources.openPipeline(batch);
    if (!fresh) noteUnfinishedFresh(batch, pipeline);
    await vetJudge(batch, kind, pipeline);
    try {
      const rule = batch.untilDecided && resources.stoppingRuleFor?.(batch);
      stops.set(batch, await executeAttempts(batch, pipeline, { kind, readers, fresh }, rule));
    } catch (error) {
      const { spent } = pipeline.ledger;
      if (spent > 0) progress({ type: "note", text: `This command spent about ${dollars(spent)}.` });
      throw error;
    }
  }

  const results = [...stops].map(([batch, stop]) => ({ ...batch, ...stop, withheld: withheldAttempts(batch, fresh) }));
  fresh?.finish(progress);
  return results;
}

async function executeAttempts(
  batch: Batch,
  pipeline: Pipeline,
  { kind, readers, fresh }: Pick<AttemptContext, "kind" | "readers" | "fresh">,
  rule: StoppingRule | undefined,
): Promise<Stop> {
  const { store, dispatcher, progress } = pipeline;
  const pacer = new Pacer(pipeline.ledger, pipeline.signal);
  for (const listed of batch.runs) {
    const id = recordStart(store, listed, batch);
    pacer.addRun(listed, store.attempts(id));
  }
  const recorders = new Map(batch.runs.map(({ run }) => [run, attemptRecorder(store, run)]));
  const context: AttemptContext = {
    store,
    dispatcher,
    kind,
    grading: new Grading(pipeline, kind, batch.judge, fresh?.redo === "grades"),
    readers,
    fresh,
    saveAttempt: (run, attempt) => recorders.get(run)?.(attempt),
  };

  const admissions = new Map<AttemptGroup, Promise<BudgetClaim[] | undefined>>();
  const admit = (group: AttemptGroup, runs: Run[]) => {
    const wanted = group.attempts.filter(({ run }) => runs.includes(run));
    const paid = wanted.filter((attempt) => paymentStateOf(attempt, store, fresh) === "paid");
    return pacer.admit(paid.map(({ run }) => run));
  };
  const follow = followCalls(progress);
  const queue = batch.groups.flatMap((group) => group.attempts.map((planned) => ({ group, planned })));
  const earlyStop = new EarlyStop(batch, rule ?? ((runs) => runs), pipeline.signal);
  let notStarted = 0;
  let spared = 0;

  const execute = async (group: AttemptGroup, planned: PlannedAttempt, runs: Run[]) => {
    const { run } = planned;
    const claims = await memo(admissions, group, () => admit(group, runs));
    if (!claims) {
      const cost = paymentStateOf(planned, store, fresh);
      if (cost === "paid") notStarted++;
      // Free attempts are left out with the paid ones, so that all runs end with the same tasks.
      if (cost !== "stored") return;
    }

    const claim = claims?.find((candidate) => candidate.run === run) ?? { run, spent: 0 };
    const costs: CostTracker = {
      onEvent: follow((cost) => (claim.spent += cost)),
      spent: () => claim.spent,
    };
    try {
      const { result: attempt, cached } = await makeAttempt(planned, costs, context);
      if (!cached) pacer.noteEnd(run, attempt);
      progress({ type: "step", text: describe(planned, attempt, claim.spent), advance: true, cached });
    } finally {
      pacer.release(claim);
    }
  };

  progress({ type: "stage", label: "Running and grading", total: queue.length });
  await dispatcher.each(queue, async ({ group, planned }) => {
    const runs = await earlyStop.runsFor(group.task);
    try {
      if (runs.includes(planned.run)) await execute(group, planned, runs);
      else if (paymentStateOf(planned, store, fresh) === "paid") spared++;
    } finally {
      earlyStop.noteEnd();
    }
  });
  progress({ type: "stage-end" });

  const isCutShort = notStarted > 0 || pacer.stopped === "budget";
  if (isCutShort) return { stopped: pacer.stopped, notStarted };
  return { stopped: earlyStop.isDecided ? "decided" : undefined, notStarted: earlyStop.isDecided ? spared : 0 };
}

/** Checks a model judge on controls if the plan says so, and warns of a judge that cannot be trusted on these tasks. */
async function vetJudge(batch: Batch, kind: Kind, pipeline: Pipeline): Promise<void> {
  const { benchmark, judge, judgeCheckTasks } = batch;
  if (!judge) return;
  const warn = (text: string | undefined) => {
    if (text) pipeline.progress({ type: "note", text });
  };

  const scaffolds = batch.runs.map(({ run }) => run.spec.scaffold);
  if (!judge.model && !scaffolds.every(isControl)) {
    const needsModel = ({ key }: Task) => kind.modelJudge?.isNeededFor?.(kind.schemas.key.parse(key));
    const unscored = batch.tasks.filter(needsModel).length;
    const text = `Only a model can judge ${unscored} of these tasks. Their submissions are kept unscored until \`repotrial grade BENCHMARK --judge MODEL\`.`;
    if (unscored > 0) warn(text);
  }
  if (judgeCheckTasks.length > 0) {
    warn(judgeWarning(judge.name, await checkJudge(pipeline, kind, benchmark.name, judgeCheckTasks, judge)));
  } else if (scaffolds.some((scaffold) => scaffold !== "none")) {
    warn(judgeWarning(judge.name, storedJudgeCheck(pipeline.store, benchmark.name, judge)));
  }
}

function noteUnfinishedFresh({ runs }: Batch, { store, progress }: Pipeline): void {
  for (const { run } of runs) {
    const withheld = countWithheld(store, run);
    if (withheld === 0) continue;
    const text = `An unfinished --fresh has made ${count(withheld, "attempt")} of "${run.agent}". This command uses the earlier attempts; run it with --fresh to finish the new ones.`;
    progress({ type: "note", text });
  }
}

function withheldAttempts({ runs }: Batch, fresh: FreshAttempts | undefined): Map<string, Attempt[]> {
  const withheld = new Map<string, Attempt[]>();
  for (const { run } of runs) {
    const attempts = fresh?.withheld(run);
    if (attempts) withheld.set(runId(run), attempts);
  }
  return withheld;
}

function describe({ run, task }: PlannedAttempt, { work, grades, error }: Attempt, spent: number): string {
  const failure = error?.isUnscored ? "unscored" : "error";
  const outcome = grades[0]?.reason ?? `${failure} (${error?.code})`;
  const isPriced = sumCosts(work?.usage ?? []) !== null;
  const cost = spent > 0 && isPriced ? `, ${dollars(spent)}` : "";
  return `${task.id} ${outcome}${cost}: ${run.agent}`;
}
