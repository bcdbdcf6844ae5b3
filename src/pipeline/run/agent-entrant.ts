import type { Scaffold } from "../../agents/agent.ts";
import { Work } from "../../domain/attempt.ts";
import { currentBrief } from "../../domain/edited-brief.ts";
import { sum } from "../../domain/metric.ts";
import { type AgentSpec, type Run, runId } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { TimedEvent } from "../../domain/transcript.ts";
import { mergeUsage } from "../../domain/usage.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { FreshJobs } from "../../store/fresh-round.ts";
import type { Start } from "../../store/journal.ts";
import { freshKey } from "../../store/results.ts";
import type { Store } from "../../store/store.ts";
import { keyOf } from "../dispatcher.ts";
import { type AttemptInput, attemptJob, PublicTask } from "../jobs/attempt-job.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Entrant, Turn } from "./entrants.ts";
import type { FreshPlan } from "./fresh-attempts.ts";

/** What shapes an attempt beside its run and its task. */
interface AttemptParts {
  kind: Kind;
  scaffolds: Scaffold[];
  /** Set under `--fresh`. */
  fresh?: FreshPlan | undefined;
}

export function agentEntrant(run: Run, parts: AttemptParts, { dispatcher, store }: Pipeline): Entrant {
  async function attempt(input: AttemptInput, { task, number, first, onEvent }: Turn, fresh: FreshJobs | undefined) {
    let start: Start | undefined;
    const follow = () => {
      const own = store.journal.start(runId(run), hashOfTask(task), number);
      start = own;
      return (event: TimedEvent) => {
        own.add(event);
        onEvent(event);
      };
    };
    // An environment that was built here is no part of the key: another one is no reason to pay for the attempt again.
    // Nor is the question of an edited brief, which follows from its prompt.
    const ready = async () => {
      const prepared = await first();
      return { task: PublicTask.parse({ ...prepared, brief: currentBrief(prepared) }) };
    };
    const done = await dispatcher.run(attemptJob, input, { first: ready, follow, fresh });
    start?.discard();
    return done;
  }

  return {
    run,
    isToDo: (task, number) => !isStored(store, run, parts, task, number),
    async work(turn) {
      const drafts: Work[] = [];
      for (const input of draftInputs(run, parts, turn.task, turn.number)) {
        // Drafts are other agents' attempts. They are new only if those agents are run anew too, which then publish them.
        const salt = saltOf(run, parts, turn.task, input);
        const fresh = salt === undefined ? undefined : { salt, keys: new Set<string>() };
        drafts.push((await attempt(input, turn, fresh)).result);
      }
      const { result, cached } = await attempt(inputOf(run, parts, turn.task, turn.number, drafts), turn, turn.fresh);
      const all = [...drafts, result];
      const usage = drafts.length > 0 ? mergeUsage(all.flatMap((work) => work.usage)) : result.usage;
      return { result: { ...result, usage, seconds: sum(all.map(({ seconds }) => seconds)) }, cached };
    },
  };
}

export function isStored(store: Store, run: Run, parts: AttemptParts, task: Task, number: number): boolean {
  const stored = (input: AttemptInput) => {
    const key = keyOf(attemptJob, input);
    const salt = saltOf(run, parts, task, input);
    return store.result(salt === undefined ? key : freshKey(key, salt));
  };
  const drafts = draftInputs(run, parts, task, number).map(stored);
  if (drafts.includes(undefined)) return false;
  return stored(inputOf(run, parts, task, number, Work.array().parse(drafts))) !== undefined;
}

/** The salt of the run's own attempt or of one of its drafts, if that is to be made anew. */
function saltOf(run: Run, { fresh }: AttemptParts, task: Task, { agent, number }: AttemptInput): string | undefined {
  return fresh?.saltOf(agent === run.spec ? run : fresh.runOf(run.benchmark, agent), task, number);
}

/** They are the very attempts that the drafters make in runs of their own. No two attempts of a run share one. */
function draftInputs(run: Run, parts: AttemptParts, task: Task, number: number): AttemptInput[] {
  const { count = 0, from = [] } = run.spec.drafts ?? {};
  return Array.from({ length: count }, (_, index) => {
    const own = (number - 1) * Math.ceil(count / from.length) + Math.floor(index / from.length) + 1;
    return inputOf({ ...run, spec: from[index % from.length] as AgentSpec }, parts, task, own, []);
  });
}

function inputOf(
  { spec, isolation, limits }: Run,
  { kind: { instructions }, scaffolds }: AttemptParts,
  task: Task,
  number: number,
  drafts: Work[],
): AttemptInput {
  const level = isolation === "sandbox" ? "sandbox" : "process";
  const given = drafts.length > 0 && { drafts: drafts.map(({ submission }) => submission) };
  const revealed = scaffolds.find(({ name }) => name === spec.scaffold)?.reveals?.(task.key);
  return {
    agent: spec,
    revealed,
    isolation: level,
    limits,
    instructions,
    task: PublicTask.parse(task),
    number,
    ...given,
  };
}
