import { z } from "zod";
import { Origin } from "../../../core/benchmark.ts";
import { CommitId, Hash } from "../../../core/hash.ts";
import { Isolation } from "../../../core/run.ts";
import { Settings } from "../../../core/settings.ts";
import { TimedEvent } from "../../../core/transcript.ts";
import { Trail } from "../../../repository/trees/pointees.ts";
import type { Service } from "./calls.ts";

/** What all of one command's jobs run under. A worker that cannot meet it takes none of them. */
export const Terms = z.object({
  isolation: Isolation,
  hasImages: z.boolean(),
  origins: z.array(Origin),
  mounts: z.array(z.string()),
  settings: Settings.pick({ prices: true, retries: true, limits: true, queue: true }),
});
export type Terms = z.infer<typeof Terms>;

const bytes = z.string();
const holds = z.array(z.string());
const id = z.number();
const dollars = z.number().min(0);
const Store = z.object({ repository: z.string(), ofSubmodules: z.boolean() });

/** What a coordinator asks of a worker. `greet` comes first, and keeps its version and its refusal in every release. */
export const WORKER = {
  greet: {
    given: z.object({ version: z.string(), terms: z.unknown() }),
    answer: z.object({ slots: z.number().int().positive(), holds }),
  },
  work: {
    given: z.object({
      id,
      job: z.string(),
      input: z.unknown(),
      fresh: z.union([z.boolean(), z.string()]),
      isLimited: z.boolean(),
      /** Changes when the coordinator's repositories gain commits. */
      revision: z.number(),
      footprint: z.string().optional(),
    }),
    answer: z.object({ result: z.unknown(), holds }),
  },
  /** Answered once its jobs have ended, and what they spent has been told. */
  stop: { given: z.null() },
} satisfies Service;

/** What a worker asks of a coordinator. Bytes are in Base64. */
export const COORDINATOR = {
  emit: { given: z.object({ id, event: TimedEvent }) },
  /** Leave for a call: the job's only one, or a further one of at most `ceiling` dollars, where null is no bound. */
  hold: {
    given: z.object({ id, hold: id, beside: z.object({ ceiling: dollars.nullable() }).optional() }),
    answer: z.boolean(),
  },
  settle: { given: z.object({ id, hold: id.optional(), cost: dollars }) },
  putBlob: { given: bytes, answer: Hash },
  getBlob: { given: Hash, answer: bytes },
  tips: { given: Store, answer: z.array(CommitId) },
  pack: { given: Store.extend({ wants: z.array(CommitId), haves: z.array(CommitId) }), answer: Hash },
  /** Empty past the end. */
  readPack: { given: z.object({ pack: Hash, offset: z.number().int().min(0) }), answer: bytes },
  submodule: { given: z.object({ repository: z.string(), commit: CommitId, trail: Trail }) },
  largeFile: { given: z.object({ repository: z.string(), id: Hash, pointer: z.string() }), answer: bytes },
  /** The worker is stopping. The answer tells it that all it sent has arrived. */
  leave: { given: z.null() },
} satisfies Service;

/** A worker ends a job with this when it is stopped. That says nothing of the job. */
export const STOPPED = "worker-stopped";
