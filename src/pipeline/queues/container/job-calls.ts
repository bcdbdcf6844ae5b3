import { randomUUID } from "node:crypto";
import type { Budget, BudgetReservation } from "../../../domain/budget.ts";
import type { Job, JobChannel, JobEvent } from "../../jobs/job.ts";
import type { Peer } from "./peer.ts";

/** A job on its way to the container, with what its channel holds as data. */
export interface JobOrder extends Pick<JobChannel, "fresh" | "onlyWaits"> {
  id: string;
  job: string;
  input: unknown;
  isLimited: boolean;
}

type OrderTaker = { run(order: JobOrder): Promise<unknown> };

/** The host's side: it sends jobs, and connects what they report to their channels. */
export class SentJobs {
  private readonly channels = new Map<string, JobChannel>();
  private readonly holds = new Map<string, BudgetReservation>();
  /** The command's. It is also charged with costs that arrive after their job has ended. */
  private budget: Budget | undefined;

  readonly handlers = {
    emit: ({ id, event }: { id: string; event: JobEvent }) => this.channels.get(id)?.emit(event),
    hold: (request: HoldRequest) => this.hold(request),
    settle: ({ hold = "", cost }: { hold?: string | undefined; cost: number }) => {
      const reservation = this.holds.get(hold);
      this.holds.delete(hold);
      if (reservation) reservation.settle(cost);
      else this.budget?.charge(cost);
    },
  };

  constructor(private readonly peer: Pick<Peer<OrderTaker>, "call" | "closed">) {
    void peer.closed.then(() => {
      for (const hold of this.holds.keys()) this.handlers.settle({ hold, cost: 0 });
    });
  }

  async submit<Input, Result>(job: Job<Input, Result>, input: Input, channel: JobChannel): Promise<Result> {
    const id = randomUUID();
    const { budget, fresh, onlyWaits = false } = channel;
    this.budget = budget;
    this.channels.set(id, channel);
    try {
      const order = { id, job: job.name, input, fresh, onlyWaits, isLimited: budget.isLimited };
      return job.result.parse(await this.peer.call("run", order));
    } finally {
      this.channels.delete(id);
    }
  }

  /** Gives the name of a hold on the budget, or nothing if the money is spent. */
  private async hold({ id, ceiling }: HoldRequest): Promise<string | undefined> {
    const budget = this.channels.get(id)?.budget;
    const asked = ceiling === undefined ? budget?.admit() : budget?.reserve(ceiling ?? Number.POSITIVE_INFINITY);
    const reservation = await asked;
    if (!reservation) return undefined;
    // The container may have been lost in the meantime.
    if (!this.channels.has(id)) return void reservation.settle(0);
    const name = randomUUID();
    this.holds.set(name, reservation);
    return name;
  }
}

/** With a `ceiling` it is for a concurrent call, and null is how JSON writes infinity. */
interface HoldRequest {
  id: string;
  ceiling?: number | null | undefined;
}

/** The container's side: the channel of a job that was sent. */
export function channelOf(order: JobOrder, host: Pick<Peer<SentJobs["handlers"]>, "call" | "tell">): JobChannel {
  const { id, fresh, onlyWaits = false, isLimited } = order;
  const request = async (ceiling?: number) => {
    const hold = await host.call("hold", { id, ceiling });
    return hold ? { settle: (cost: number) => host.tell("settle", { hold, cost }) } : undefined;
  };
  return {
    fresh,
    onlyWaits,
    emit: (event) => host.tell("emit", { id, event }),
    budget: { isLimited, admit: () => request(), reserve: request, charge: (cost) => host.tell("settle", { cost }) },
  };
}
