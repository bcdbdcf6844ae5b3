import type { Hold } from "../../../core/budget.ts";
import type { Fault, UserError } from "../../../core/errors.ts";
import type { JobLine } from "../../jobs/job.ts";
import type { Seat } from "./assign.ts";
import { Calls } from "./calls.ts";
import type { Peer } from "./exchange.ts";
import { COORDINATOR, type Terms, WORKER } from "./protocol.ts";
import type { suppliesOf } from "./supplies.ts";

/** A job as it is sent. */
export interface Order {
  job: string;
  input: unknown;
  line: JobLine;
  footprint: string | undefined;
}

/** A coordinator's end of the link to one worker. */
export class HiredWorker implements Seat {
  readonly address: string;
  /** None until it has accepted the terms, or once it is to get no more jobs. */
  slots = 0;
  readonly holds = new Set<string>();
  private readonly calls: Calls<typeof WORKER, typeof COORDINATOR>;
  private readonly running = new Map<number, { line: JobLine; holds: Map<number, Hold> }>();
  private count = 0;

  constructor(
    { link, address }: Peer,
    supplies: ReturnType<typeof suppliesOf>["handlers"],
    /** Takes a failure of the coordinator's own that no job can get past, such as a store that cannot be written. */
    halt: (error: Fault | UserError) => void,
  ) {
    this.address = address;
    this.calls = new Calls(
      link,
      { theirs: WORKER, ours: COORDINATOR },
      {
        ...supplies,
        emit: ({ id, event }) => this.running.get(id)?.line.emit(event),
        hold: ({ id, hold, beside }) => this.hold(id, hold, beside && (beside.ceiling ?? Number.POSITIVE_INFINITY)),
        settle: ({ id, hold = -1, cost }) => {
          const job = this.running.get(id);
          const held = job?.holds.get(hold);
          job?.holds.delete(hold);
          if (held) held.settle(cost);
          else job?.line.budget.charge(cost);
        },
        leave: () => {
          this.slots = 0;
        },
      },
      (error, isTold) => (isTold || error.code === "disk-full") && halt(error),
    );
  }

  get busy(): number {
    return this.running.size;
  }

  async greet(version: string, terms: Terms): Promise<void> {
    const { slots, holds } = await this.calls.ask("greet", { version, terms });
    this.slots = slots;
    for (const one of holds) this.holds.add(one);
  }

  async work({ line, ...order }: Order, revision: number): Promise<unknown> {
    const [id, open] = [this.count++, new Map<number, Hold>()];
    this.running.set(id, { line, holds: open });
    try {
      const given = { ...order, id, revision, fresh: line.fresh, isLimited: line.budget.isLimited };
      const { result, holds } = await this.calls.ask("work", given);
      for (const one of holds) this.holds.add(one);
      return result;
    } finally {
      this.running.delete(id);
      for (const hold of open.values()) hold.settle(0);
    }
  }

  async stop(): Promise<void> {
    await this.calls.ask("stop", null).catch(() => {});
  }

  end(why: string): void {
    this.calls.end(`The worker ${this.address} ${why}.`);
  }

  private async hold(id: number, number: number, ceiling: number | undefined): Promise<boolean> {
    const budget = this.running.get(id)?.line.budget;
    const hold = await (ceiling === undefined ? budget?.admit() : budget?.reserve(ceiling));
    // The job may have been lost in the meantime.
    if (hold && !this.running.get(id)?.holds.set(number, hold)) hold.settle(0);
    return hold !== undefined;
  }
}
