import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import { count } from "../../common/words.ts";
import { Attempt, slotOf } from "../../domain/attempt.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Progress } from "../../domain/progress.ts";
import { type Run, runId, workId } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import {
  discardItem,
  type FreshItem,
  type FreshOutcome,
  FreshRound,
  type FreshScope,
  type ItemId,
  type ItemState,
  statesOf,
} from "../../store/fresh-round.ts";
import { attemptAt, replaceAttempt, runsSharingWork } from "../../store/record-attempt.ts";
import type { Store } from "../../store/store.ts";
import type { AttemptInput } from "../jobs/attempt-job.ts";
import { isTemporary } from "../outages.ts";
import type { ListedAttempt, ListedRun } from "./list-attempts.ts";
import type { Redo } from "./request.ts";

/** One run, under one judge, that a command redoes. */
interface FreshRun extends ListedRun {
  benchmark: Benchmark;
}

/** Errors that are the task's own, so that another try would end in the same way. */
const TASK_ERRORS = ["set-aside", "gold-fails", "environment-changed"];

const subjectOf = (redo: Redo, run: Run) => `${redo} ${workId(run)}`;
const taskHashIn = (item: string) => item.slice(0, item.indexOf(" "));
const itemOfAttempt = ({ taskHash, number }: Attempt) => slotOf(taskHash, number);
const isGraded = ({ grades }: Attempt) => grades.length > 0;

/** One agent under all its judges. Its attempts are the items of a round. */
interface Subject {
  /** Under the first judge. */
  run: Run;
  runs: FreshRun[];
  taskHashes: Set<string>;
  /** The published attempts, by item. */
  old: Map<string, Attempt[]>;
}

/**
 * The attempts that `--fresh` redoes. An agent's new attempts replace its old ones together, once the last is
 * graded, so no report mixes them. An agent without old attempts gets each new one as soon as it is graded.
 */
export class FreshAttempts {
  private readonly subjects = new Map<string, Subject>();
  private readonly round: FreshRound;
  private readonly runs: FreshRun[];
  private readonly subjectNames = new Map<Run, string>();

  /** Writes nothing before `begin`, so that a plan can be made with it. */
  constructor(
    private readonly store: Store,
    readonly redo: Redo,
    batches: { benchmark: Benchmark; runs: ListedRun[] }[],
  ) {
    const all = batches.flatMap(({ benchmark, runs }) => runs.map((listed) => ({ ...listed, benchmark })));
    this.runs = redo === "attempts" ? all.filter(({ isAgent }) => isAgent) : all;
    for (const [name, runs] of groupBy(this.runs, ({ run }) => subjectOf(redo, run))) {
      const { run, benchmark } = runs[0] as FreshRun;
      const ids = redo === "attempts" ? runsSharingWork(store, run) : runs.map((listed) => runId(listed.run));
      const stored = ids.flatMap((id) => store.attempts(id));
      const taskHashes = new Set(benchmark.tasks.map(hashOfTask));
      this.subjects.set(name, { run, runs, taskHashes, old: groupBy(stored, itemOfAttempt) });
    }
    this.round = new FreshRound(store.sql, {
      items: [...this.subjects].flatMap(([name, subject]) => itemsOf(name, subject)),
      isGone: ({ subject, item }) => !this.subjects.get(subject)?.taskHashes.has(taskHashIn(item)),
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

  /** What the jobs of an attempt run under. Undefined for an attempt that is not redone. */
  jobsOf({ run, task, number }: Omit<ListedAttempt, "source">): FreshScope | undefined {
    const state = this.round.stateOf(this.idOf(run, hashOfTask(task), number));
    return state && { salt: state.salt, keys: new Set() };
  }

  /** A draft is another agent's attempt. It is redone only if the command redoes that agent too. */
  jobsOfDraft({ benchmark }: Run, task: Task, { agent, number }: AttemptInput): FreshScope | undefined {
    const drafter = this.runs.find(({ run }) => run.benchmark === benchmark && hashData(run.spec) === hashData(agent));
    return drafter && this.jobsOf({ run: drafter.run, task, number });
  }

  /** The new attempts that the round had when the command began. Undefined for a run that is not redone. */
  madeBefore(run: Run): Attempt[] | undefined {
    const name = subjectOf(this.redo, run);
    const subject = this.subjects.get(name);
    if (!subject) return undefined;
    const states = itemsOf(name, subject).flatMap((item) => this.round.stateOf(item) ?? []);
    return attemptsIn(states, run);
  }

  /** The run's new attempts, if the store still shows its old ones. */
  withheld(run: Run): Attempt[] | undefined {
    const states = this.round.withheld(subjectOf(this.redo, run));
    return states && attemptsIn(states, run);
  }

  save(run: Run, attempt: Attempt, jobs: FreshScope): void {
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
   * Whether the round is done with an attempt. After an error it is done only where another try is unlikely to help.
   * An error replaces an old grade only after it has come twice, while other attempts were graded.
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
    return { subject: memo(this.subjectNames, run, () => subjectOf(this.redo, run)), item: slotOf(taskHash, number) };
  }
}

/** How many new attempts of a run an unfinished `run --fresh` holds back. */
export function countWithheld(store: Store, run: Run): number {
  return statesOf(store.sql, subjectOf("attempts", run)).filter(({ isHeld, isSettled }) => isHeld && isSettled).length;
}

function itemsOf(subject: string, { runs, old }: Subject): FreshItem[] {
  const items = new Map<string, FreshItem>();
  for (const { run, attempts } of runs) {
    const id = runId(run);
    for (const { task, number } of attempts) {
      const item = slotOf(hashOfTask(task), number);
      const replaces = old.get(item)?.some((attempt) => attempt.work || isGraded(attempt)) ?? false;
      const { parts } = memo(items, item, () => ({ subject, item, parts: [], replaces }));
      parts.push(id);
    }
  }
  return [...items.values()];
}

function attemptsIn(states: ItemState[], run: Run): Attempt[] {
  const id = runId(run);
  const attempts = states.flatMap(({ outcomes }) => (outcomes[id] ? Attempt.parse(outcomes[id].value) : []));
  return attempts.sort((a, b) => a.number - b.number);
}
