import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { sum } from "../../../domain/metric.ts";
import type { GitOptions } from "../../git.ts";
import { type BlobBatch, indexBatch } from "./index-blob.ts";

/** A thread cannot run TypeScript, so this is the built file also where the source is what runs. */
const WORKER = new URL("../../../../dist/repository/code/index/index-worker.js", import.meta.url);
const BATCH_BYTES = 2 ** 19;
/** Less than this does not pay for starting a thread. */
const BYTES_PER_WORKER = 2 ** 20;
const MOST_WORKERS = 16;

type Blob = BlobBatch["blobs"][number] & { size: number };

/** Indexes blobs on all cores, and hands over each record as it comes. */
export async function indexBlobs<Item extends Blob>(
  options: GitOptions,
  blobs: Item[],
  onRecord: (blob: Item, record: Uint8Array) => void,
  signal: AbortSignal | undefined,
): Promise<void> {
  const batches: Item[][] = [];
  let room = 0;
  for (const blob of blobs) {
    if (room <= 0) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(blob);
    room -= blob.size + 100;
  }
  const drainBatches = async (index: (batch: BlobBatch) => Promise<Uint8Array[]>) => {
    for (let batch = batches.shift(); batch; batch = batches.shift()) {
      signal?.throwIfAborted();
      const records = await index({ options, blobs: batch });
      for (const [at, blob] of batch.entries()) onRecord(blob, records[at] as Uint8Array);
    }
  };
  const wanted = Math.floor(sum(blobs.map(({ size }) => size)) / BYTES_PER_WORKER);
  if (wanted < 2) return drainBatches(indexBatch);

  const count = Math.min(wanted, availableParallelism(), MOST_WORKERS);
  const workers = Array.from(
    { length: count },
    () => new Worker(WORKER, { execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 128 } }),
  );
  const failed = new Set<Worker>();
  const indexWith = (worker: Worker) => async (batch: BlobBatch) => {
    if (!failed.has(worker)) {
      worker.postMessage(batch);
      const answer = await once(worker, "message").catch(() => void failed.add(worker));
      if (answer) return answer[0] as Uint8Array[];
    }
    // Only this thread can repair a damaged clone, and any other error comes again here.
    return indexBatch(batch);
  };
  try {
    await Promise.all(workers.map((worker) => drainBatches(indexWith(worker))));
  } finally {
    batches.length = 0;
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}
