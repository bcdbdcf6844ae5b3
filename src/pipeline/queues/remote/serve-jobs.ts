import { once, setMaxListeners } from "node:events";
import PQueue from "p-queue";
import { Fault } from "../../../core/errors.ts";
import { textAt } from "../../../core/json.ts";
import { named } from "../../../core/named.ts";
import type { Progress } from "../../../core/progress.ts";
import type { AgentSpec } from "../../../core/run.ts";
import { atMost } from "../../../core/waiting.ts";
import type { Job, JobContext } from "../../jobs/job.ts";
import type { QueueAddress } from "./address.ts";
import { Calls, type Handlers } from "./calls.ts";
import { Exchange, type Peer } from "./exchange.ts";
import { FromCoordinator } from "./from-coordinator.ts";
import { COORDINATOR, STOPPED, Terms, WORKER } from "./protocol.ts";

const LEAVE_MS = 5000;

/** What a worker does one command's jobs with. */
export interface Workshop {
  context: JobContext;
  /** Throws unless the agent is here what it is on the coordinator, and can reach its model. */
  checkAgent(agent: AgentSpec, footprint: string | undefined): Promise<void>;
}

export interface ServeOptions {
  queue: QueueAddress;
  version: string;
  jobs: Job<unknown, unknown>[];
  slots: number;
  /** Throws if this machine cannot meet the terms. */
  open(terms: Terms, coordinator: FromCoordinator, signal: AbortSignal): Promise<Workshop>;
  /** The environments that this machine has. */
  holds(): string[];
  silenceSeconds: number;
  progress: Progress;
  signal: AbortSignal;
}

/** Does the jobs of any number of coordinators until the signal, and then hands back those that are under way. Tells how many it did. */
export async function serveJobs(options: ServeOptions): Promise<number> {
  const { queue, silenceSeconds, progress, signal, slots } = options;
  const lanes = new PQueue({ concurrency: slots });
  const engagements = new Set<Engagement>();
  let done = 0;
  await using exchange = await Exchange.open({
    ...{ queue, silenceSeconds, progress },
    accept(peer) {
      const engagement = new Engagement(peer, options, lanes, () => done++);
      engagements.add(engagement);
      peer.onEnd = (why) => {
        engagements.delete(engagement);
        engagement.end(`The coordinator ${peer.address} ${why}.`);
      };
    },
  });
  progress({ type: "note", text: `${exchange.address} takes jobs from ${queue.shown}, ${slots} at once.` });
  if (!signal.aborted) await once(signal, "abort");
  exchange.withdraw();
  await atMost(LEAVE_MS, Promise.all([...engagements].map((engagement) => engagement.leave())));
  for (const engagement of engagements) engagement.end("The worker is stopping.");
  await lanes.onIdle();
  return done;
}

/** A worker's end of the link to one coordinator. */
class Engagement {
  private readonly stopper = new AbortController();
  private readonly calls: Calls<typeof COORDINATOR, typeof WORKER>;
  private readonly coordinator: FromCoordinator;
  private readonly running = new Set<Promise<unknown>>();
  private workshop: Workshop | undefined;

  constructor(
    private readonly peer: Peer,
    private readonly options: ServeOptions,
    lanes: PQueue,
    private readonly onDone: () => void,
  ) {
    setMaxListeners(0, this.stopper.signal);
    const handlers: Handlers<typeof WORKER> = {
      greet: ({ version, terms }) => this.greet(version, terms),
      work: (order) => {
        const job = lanes.add(() => this.work(order));
        this.running.add(job);
        return job.finally(() => this.running.delete(job));
      },
      stop: () => this.stop(),
    };
    this.calls = new Calls(peer.link, { theirs: COORDINATOR, ours: WORKER }, handlers, ({ code, message }) => {
      if (code !== STOPPED) options.progress({ type: "note", text: message });
    });
    this.coordinator = new FromCoordinator(this.calls);
  }

  async leave(): Promise<void> {
    await this.stop();
    await this.calls.ask("leave", null).catch(() => {});
  }

  end(why: string): void {
    if (this.running.size > 0) this.options.progress({ type: "note", text: `${why} Its jobs are ended.` });
    void this.stop();
    this.calls.end(why);
  }

  private async stop(): Promise<void> {
    this.stopper.abort(new Fault(STOPPED, "The job was stopped."));
    await Promise.allSettled(this.running);
  }

  private async greet(version: string, given: unknown) {
    const { version: own, slots, holds, open } = this.options;
    if (version !== own) {
      throw new Fault("other-version", `The worker runs repotrial ${own}, and the coordinator ${version}.`, {
        next: "Install the same version on every machine.",
        fatal: true,
      });
    }
    const terms = Terms.parse(given);
    this.peer.silenceSeconds = terms.settings.queue.silenceSeconds;
    this.workshop = await open(terms, this.coordinator, this.stopper.signal);
    return { slots, holds: holds() };
  }

  private async work(order: Parameters<Handlers<typeof WORKER>["work"]>[0]) {
    const { workshop, coordinator, options, calls } = this;
    const { signal } = this.stopper;
    const began = performance.now();
    signal.throwIfAborted();
    if (!workshop) throw new Error("A job came before the greeting.");
    const job = named(options.jobs, order.job, "job");
    const input = job.input.parse(order.input);
    const { agent } = job.needs?.(input) ?? {};
    coordinator.revision = Math.max(coordinator.revision, order.revision);
    try {
      if (agent) await workshop.checkAgent(agent, order.footprint);
      const result = await job.handle(input, workshop.context, {
        budget: coordinator.budgetOf(order.id, order.isLimited),
        emit: (event) => calls.tell("emit", { id: order.id, event }),
        fresh: order.fresh,
      });
      // A handler may have taken the interruption for a failure of its work.
      signal.throwIfAborted();
      const [what, seconds] = [textAt(input, "task.id"), (performance.now() - began) / 1000];
      options.progress({ type: "note", text: `${`${job.name} ${what}`.trim()}: done in ${seconds.toFixed(1)} s` });
      this.onDone();
      return { result, holds: options.holds() };
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    }
  }
}
