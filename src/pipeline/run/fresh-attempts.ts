import { hashData } from "../../common/hash.ts";
import { groupBy, memo } from "../../common/memo.ts";
import { count } from "../../common/words.ts";
import { Attempt, attemptNumbers } from "../../domain/attempt.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Progress } from "../../domain/progress.ts";
import { type AgentSpec, type Run, runId, workId } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import {
  discardItem,
  type FreshItem,
  type FreshJobs,
  type FreshOutcome,
  FreshRound,
  type ItemId,
  type ItemState,
  statesOf,
} from "../../store/fresh-round.ts";
import { attemptAt, replaceAttempt, runsSharingWork } from "../../store/record-attempt.ts";
import type { Store } from "../../store/store.ts";
import { isTemporary } from "../outages.ts";
import type { Entrant } from "./entrants.ts";

/** `run --fresh` makes and grades attempts anew. `grade --fresh` only grades them anew. */
export type Redo = "attempts" | "grades";

/** One run, under one judge, that a command does anew. */
export interface FreshRun extends Pick<Entrant, "run" | "passesOver"> {
  benchmark: Benchmark;
  tasks: Task[];
  attempts: number;
}

export type FreshPlan = Pick<FreshAttempts, "saltOf" | "runOf">;

/** Errors that are the task's own, so that another try would end in the same way. */
const TASK_ERRORS = ["set-aside", "gold-fails", "environment-changed"];

const subjectOf = (redo: Redo, run: Run) => `${redo} ${workId(run)}`;
const itemOf = (taskHash: string, number: number) => `${taskHash} ${number}`;
const itemOfAttempt = ({ taskHash, number }: Attempt) => itemOf(taskHash, number);
const isGraded = ({ grades }: Attempt) => grades.length > 0;

/** What the command found of one agent, under all its judges. */
interface Subject {
  /** Under the first judge. */
  run: Run;
  runs: FreshRun[];
  taskHashes: Set<string>;
  /** The published attempts, by item. */
  old: Map<string, Attempt[]>;
}

/**
 * The attempts that a command does anew. An agent's new attempts replace its old ones together, once the last is
 * graded, so no report mixes them. One that has no old attempts at stake gets its new ones as they come.
 */
export class FreshAttempts {
  private readonly subjects = new Map<string, Subject>();
  private readonly round: FreshRound;
  private readonly workIds = new Map<Run, string>();

  /** Writes nothing before `begin`, so that a dry run can use it. */
  constructor(
    private readonly store: Store,
    readonly redo: Redo,
    private readonly runs: FreshRun[],
  ) {
    for (const [name, own] of groupBy(runs, ({ run }) => subjectOf(redo, run))) {
      const { run, benchmark } = own[0] as FreshRun;
      const ids = redo === "attempts" ? runsSharingWork(store, run) : own.map((one) => runId(one.run));
      const old = groupBy(
        ids.flatMap((id) => store.attempts(id)),
        itemOfAttempt,
      );
      this.subjects.set(name, { run, runs: own, taskHashes: new Set(benchmark.tasks.map(hashOfTask)), old });
    }
    this.round = new FreshRound(store.sql, {
      items: [...this.subjects].flatMap(([name, subject]) => itemsOf(name, subject)),
      isGone: ({ subject, item }) => !this.subjects.get(subject)?.taskHashes.has(item.replace(/ .*/, "")),
      publish: (id, run, outcome) => this.publish(id, run, outcome),
    });
  }

  begin(progress: Progress): void {
    this.round.begin();
    const settled = this.round.settledBefore;
    if (settled === 0) return;
    progress({
      type: "note",
      text: `Going on with an unfinished --fresh, which has done ${count(settled, "attempt")}.`,
    });
  }

  /** Undefined for an attempt that is not done anew. */
  saltOf(run: Run | undefined, task: Task, number: number): string | undefined {
    return run && this.round.stateOf(this.idOf(run, hashOfTask(task), number))?.salt;
  }

  /** The run of an agent, if that is done anew. */
  runOf(benchmark: string, spec: AgentSpec): Run | undefined {
    return this.runs.find(({ run }) => run.benchmark === benchmark && hashData(run.spec) === hashData(spec))?.run;
  }

  /** The new attempts that the round had when the command began. Undefined for a run that is not done anew. */
  madeBefore(run: Run): Attempt[] | undefined {
    const name = subjectOf(this.redo, run);
    const subject = this.subjects.get(name);
    const states = subject && itemsOf(name, subject).flatMap((item) => this.round.stateOf(item) ?? []);
    return states && attemptsIn(states, run);
  }

  /** The run's new attempts, if the store still shows its old ones. */
  withheld(run: Run): Attempt[] | undefined {
    const states = this.round.withheld(subjectOf(this.redo, run));
    return states && attemptsIn(states, run);
  }

  save(run: Run, attempt: Attempt, jobs: FreshJobs): void {
    const id = this.idOf(run, attempt.taskHash, attempt.number);
    this.round.save(id, runId(run), { value: attempt, isFinal: this.isFinal(id, run, attempt) }, jobs);
  }

  /** Ends the command's part, and says what is left. */
  finish(progress: Progress): void {
    const note = (text: string) => progress({ type: "note", text });
    const isWithheld = this.runs.some(({ run }) => this.withheld(run));
    const { own, others } = this.round.finish();
    const meanwhile = isWithheld ? " Until then, reports show the earlier attempts." : "";
    if (own > 0) note(`--fresh has ${count(own, "attempt")} left, and the same command does only those.${meanwhile}`);
    else if (others > 0)
      note(`An earlier --fresh has ${count(others, "attempt")} left, and its command does only those.${meanwhile}`);
  }

  /**
   * Whether an attempt ends its item. An error does only where trying again is unlikely to help. It takes an old
   * grade's place only after it has come twice, while other attempts were graded.
   */
  private isFinal(id: ItemId, run: Run, { error }: Attempt): boolean {
    if (!error) return true;
    if (isTemporary(error.code)) return false;
    const old = this.subjects.get(id.subject)?.old.get(id.item) ?? [];
    const state = this.round.stateOf(id);
    const earlier = [...old, ...attemptsIn(state ? [state] : [], run)];
    const isRepeated = earlier.some((attempt) => attempt.error?.code === error.code);
    if (!old.some(isGraded)) return isRepeated || TASK_ERRORS.includes(error.code);
    return isRepeated && (this.madeBefore(run) ?? []).some(isGraded);
  }

  private publish({ subject, item }: ItemId, id: string, { value, isFinal }: FreshOutcome): void {
    const { store } = this;
    const { run } = this.subjects.get(subject) as Subject;
    const attempt = Attempt.parse(value);
    if (!isFinal && attemptAt(store, id, attempt)?.error === null) return;
    replaceAttempt(store, runsSharingWork(store, run), id, attempt);
    // An unfinished `grade --fresh` holds the old submission, and must not bring it back.
    if (this.redo === "attempts") discardItem(store.sql, { subject: subjectOf("grades", run), item });
  }

  private idOf(run: Run, taskHash: string, number: number): ItemId {
    return { subject: memo(this.workIds, run, () => subjectOf(this.redo, run)), item: itemOf(taskHash, number) };
  }
}

/** How many new attempts of a run an unfinished `run --fresh` holds back. */
export function countWithheld(store: Store, run: Run): number {
  return statesOf(store.sql, subjectOf("attempts", run)).filter(({ isHeld, isSettled }) => isHeld && isSettled).length;
}

function itemsOf(subject: string, { runs, old }: Subject): FreshItem[] {
  const items = new Map<string, FreshItem>();
  for (const { run, tasks, attempts, passesOver } of runs) {
    const id = runId(run);
    for (const task of tasks) {
      for (const number of attemptNumbers(attempts).filter((one) => !passesOver?.(task, one))) {
        const item = itemOf(hashOfTask(task), number);
        const replaces = old.get(item)?.some((attempt) => attempt.work || isGraded(attempt)) ?? false;
        memo(items, item, () => ({ subject, item, parts: [], replaces })).parts.push(id);
      }
    }
  }
  return [...items.values()];
}

function attemptsIn(states: ItemState[], run: Run): Attempt[] {
  const id = runId(run);
  const attempts = states.flatMap(({ outcomes }) => (outcomes[id] ? Attempt.parse(outcomes[id].value) : []));
  return attempts.sort((a, b) => a.number - b.number);
}
