export interface Waiting {
  /** What it is better off with, the most telling first. */
  wants: string[];
  /** The workers on which it has failed. */
  failedOn: ReadonlySet<string>;
  /** How many later jobs have gone before it. */
  passed: number;
}

export interface Seat {
  address: string;
  slots: number;
  busy: number;
  holds: ReadonlySet<string>;
}

/**
 * The next job to start, and where. A free worker takes the oldest job whose environment it holds, or else the oldest
 * that no other worker holds, or else the oldest. No job waits while a worker that may take it is idle, or for ever.
 */
export function assign<Job extends Waiting, Worker extends Seat>(
  waiting: Job[],
  workers: Worker[],
): [Job, Worker] | undefined {
  const free = workers.filter(({ busy, slots }) => busy < slots).sort((a, b) => a.busy / a.slots - b.busy / b.slots);
  if (free.length === 0) return undefined;
  const patience = 2 * workers.reduce((sum, { slots }) => sum + slots, 0);
  let best: { rank: number; pair: [Job, Worker] } | undefined;
  for (const job of waiting) {
    const hasChoice = workers.some(({ address }) => !job.failedOn.has(address));
    const isHeld = workers.some(({ holds }) => job.wants.some((one) => holds.has(one)));
    for (const worker of free.filter(({ address }) => !hasChoice || !job.failedOn.has(address))) {
      const held = job.wants.findIndex((one) => worker.holds.has(one));
      const fit = held >= 0 ? 1 + 1 / (1 + held) : Number(!isHeld);
      const rank = (job.passed >= patience ? 10 : 0) + fit;
      if (!best || rank > best.rank) best = { rank, pair: [job, worker] };
    }
  }
  return best?.pair;
}
