import { randomUUID } from "node:crypto";
import { z } from "zod";
import { hashData } from "../../../common/hash.ts";
import { memo } from "../../../common/memo.ts";
import type { Budget, BudgetReservation } from "../../../domain/budget.ts";
import { Fault, UserError } from "../../../domain/errors.ts";
import type { Job, JobChannel } from "../../jobs/job.ts";
import { type Caller, handler } from "./calls.ts";
import { ErrorData, errorFromData, STOPPED, type Terms, Update } from "./protocol.ts";

/** A job that takes down so many workers may be the cause. */
const MOST_LOSSES = 3;
const Ending = z.object({ id: z.string(), result: z.unknown().optional(), error: ErrorData.optional() });
/** With a `ceiling` it is for a concurrent call, and null is how JSON writes infinity. */
const HoldRequest = z.object({ id: z.string(), ceiling: z.number().min(0).nullish() });

interface OpenJob {
  job: Job<unknown, unknown>;
  input: unknown;
  channel: JobChannel;
  footprint: string | undefined;
  run?: { caller: Caller; silentSeconds: number; holds: Map<string | undefined, BudgetReservation> } | undefined;
  losses: number;
  failedOn: Set<string>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Lets each of a command's jobs run on one worker at a time, and takes its events, its costs and its one result. */
export class Coordinator {
  readonly stopper = new AbortController();
  readonly jobs = new Map<string, OpenJob>();
  /** The workers on which a job has failed, by its content, so that its second try goes to another. */
  private readonly failures = new Map<string, Set<string>>();
  /** Why a worker gets no more of this command's jobs. */
  private readonly refusals = new Map<string, Fault | UserError>();
  private readonly lostSessions = new Set<string>();
  private workers: string[] | undefined;
  /** How long no job has been running. A worker that is listed may be asleep, so no job waits for one for ever. */
  private idleSeconds = 0;
  /** The command's. It is also charged with costs that arrive after their job has ended. */
  private budget: Budget | undefined;

  readonly handlers = {
    start: handler(z.string(), (id, caller: Caller) => this.start(id, caller)),
    heartbeat: handler(z.array(Update), (updates, caller: Caller) => this.heartbeat(updates, caller)),
    hold: handler(HoldRequest, (request, caller: Caller) => this.hold(request, caller)),
    finish: handler(Ending, (ending, caller: Caller) => this.finish(ending, caller)),
  };

  constructor(
    private readonly terms: Terms,
    private readonly silenceSeconds: number,
    private readonly note: (text: string) => void,
  ) {}

  get running(): number {
    return [...this.jobs.values()].filter(({ run }) => run).length;
  }

  add(id: string, order: Pick<OpenJob, "job" | "input" | "channel" | "footprint">): Promise<unknown> {
    this.budget = order.channel.budget;
    const failedOn = memo(this.failures, hashData([order.job.name, order.input]), () => new Set<string>());
    return new Promise((resolve, reject) => this.jobs.set(id, { ...order, losses: 0, failedOn, resolve, reject }));
  }

  /** Called for each second in which the server answered, so that an outage counts against no worker. */
  tick(workers: string[]): void {
    if (workers.length === 0 && this.workers?.length !== 0)
      this.note("Waiting for a worker. Start `repotrial worker` with the same --queue.");
    this.workers = workers;
    this.idleSeconds = this.running > 0 ? 0 : this.idleSeconds + 1;
    for (const [id, open] of this.jobs) {
      if (!open.run || ++open.run.silentSeconds <= this.silenceSeconds) continue;
      const message = `The worker ${open.run.caller.worker} has stopped answering.`;
      this.note(`${message} Its job goes to another.`);
      this.lostSessions.add(open.run.caller.session);
      this.endRun(open);
      if (++open.losses === MOST_LOSSES && this.jobs.delete(id)) open.reject(new Fault("worker-lost", message));
    }
  }

  /** Gives the job's input, or else tells whether BullMQ is to offer the job again. */
  private start(id: string, caller: Caller) {
    const open = this.jobs.get(id);
    const refusal = this.refusals.get(caller.worker);
    // What would stop a command on one machine may be that machine's alone, so it stops only once no worker is left.
    if (refusal && this.running === 0 && !this.hasWorkerBesides(new Set())) this.stopper.abort(refusal);
    if (!open || this.stopper.signal.aborted) return false;
    const isBetterElsewhere =
      open.failedOn.has(caller.worker) &&
      this.hasWorkerBesides(open.failedOn) &&
      this.idleSeconds <= this.silenceSeconds;
    if (open.run || refusal || isBetterElsewhere || this.lostSessions.has(caller.session)) return true;
    this.idleSeconds = 0;
    open.run = { caller, silentSeconds: 0, holds: new Map() };
    const { job, input, footprint, channel } = open;
    return {
      job: job.name,
      input,
      footprint,
      terms: this.terms,
      fresh: channel.fresh,
      isLimited: channel.budget.isLimited,
    };
  }

  /** Tells whether the worker is to go on. */
  private heartbeat(updates: Update[], caller: Caller): boolean {
    for (const { run } of this.jobs.values()) if (run?.caller.session === caller.session) run.silentSeconds = 0;
    for (const update of updates) {
      const open = this.runBy(update.id, caller);
      if ("cost" in update) {
        const hold = open?.run?.holds.get(update.hold);
        if (hold && open?.run?.holds.delete(update.hold)) hold.settle(update.cost);
        else this.budget?.charge(update.cost);
      } else if (update.event) open?.channel.emit(update.event);
    }
    return !this.lostSessions.has(caller.session) && !this.stopper.signal.aborted;
  }

  /** Gives the name of a hold on the budget, or nothing if the money is spent. */
  private async hold({ id, ceiling }: z.infer<typeof HoldRequest>, caller: Caller): Promise<string | undefined> {
    const budget = this.runBy(id, caller)?.channel.budget;
    const hold = await (ceiling === undefined ? budget?.admit() : budget?.reserve(ceiling ?? Number.POSITIVE_INFINITY));
    const name = randomUUID();
    // The job may have been lost in the meantime.
    if (hold && this.runBy(id, caller)?.run?.holds.set(name, hold)) return name;
    hold?.settle(0);
    return undefined;
  }

  /** Tells whether BullMQ is to offer the job again. */
  private finish({ id, result, error }: z.infer<typeof Ending>, caller: Caller): boolean {
    const open = this.runBy(id, caller);
    if (open) this.endRun(open);
    if (!open || error?.code === STOPPED) return true;
    const { worker } = caller;
    const thrown = error && errorFromData(error);
    if (thrown instanceof UserError || thrown?.fatal) {
      if (!this.refusals.has(worker)) this.note(`The worker ${worker} is left out. ${thrown.message}`);
      this.refusals.set(worker, thrown);
      return true;
    }
    if (thrown?.retry) this.note(`A job failed on the worker ${worker}. ${thrown.message}`);
    const isDoubtful = !thrown && open.job.isDoubtful?.(open.job.result.parse(result), open.input);
    const isFirstOpinion = open.failedOn.size === 0;
    if (thrown || isDoubtful) open.failedOn.add(worker);
    else if (open.job.isDoubtful)
      for (const other of open.failedOn) this.note(`Tests that pass on ${worker} do not pass on ${other}.`);
    if (isDoubtful && isFirstOpinion && this.hasWorkerBesides(open.failedOn)) return true;
    this.jobs.delete(id);
    if (thrown) open.reject(thrown);
    else open.resolve(result);
    return false;
  }

  private runBy(id: string, caller: Caller): OpenJob | undefined {
    const open = this.jobs.get(id);
    return open?.run?.caller.session === caller.session ? open : undefined;
  }

  private endRun(open: OpenJob): void {
    for (const hold of open.run?.holds.values() ?? []) hold.settle(0);
    open.run = undefined;
  }

  private hasWorkerBesides(these: Set<string>): boolean {
    return (this.workers ?? []).some((worker) => !these.has(worker) && !this.refusals.has(worker));
  }
}
