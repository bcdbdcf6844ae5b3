import { z } from "zod";
import type { Scaffold } from "../../agents/agent.ts";
import { textAt } from "../../common/json.ts";
import type { Budget } from "../../domain/budget.ts";
import type { ReportActivity } from "../../domain/progress.ts";
import type { AgentSpec, Isolation, Limits } from "../../domain/run.ts";
import { TimedEvent } from "../../domain/transcript.ts";
import type { Kind, Tools } from "../../kinds/kind.ts";
import type { Models } from "../../models/models.ts";
import type { GoldPasses } from "./gold-passes.ts";

/** So many jobs may wait for a model side by side, however few cores there are. */
export const MODEL_JOBS_AT_ONCE = 16;

/** All that a handler may use. It is given no store. */
export interface JobContext {
  kinds: Kind[];
  scaffolds: Scaffold[];
  models: Models;
  goldPasses: GoldPasses;
  signal: AbortSignal;
  tools(
    place: { repository: string; isolation: Isolation; limits: Limits },
    report: ReportActivity,
  ): Promise<Omit<Tools, "model">>;
}

/** An event of a job's transcript, or what the job does from now on, which is only shown. */
export const JobEvent = z.union([TimedEvent, z.object({ type: z.literal("activity"), text: z.string() })]);
export type JobEvent = z.infer<typeof JobEvent>;

/** A running job's connection to the command that asked for it. */
export interface JobChannel {
  budget: Budget;
  /** Takes each event as it happens. */
  emit(event: JobEvent): void;
  /** If set, cached model replies are not used. A string names a round of `--fresh`, whose own replies are used. */
  fresh: boolean | string;
  /** The job spends its time waiting for a model, so it need not take the place of one that computes. */
  onlyWaits?: boolean;
}

/**
 * An idempotent piece of work. Its input holds all that its result depends on, as data that any machine can read,
 * and the result is kept under the hash of that input.
 */
export interface Job<Input, Result> {
  name: string;
  input: z.ZodType<Input>;
  result: z.ZodType<Result>;
  handle(input: Input, context: JobContext, channel: JobChannel): Promise<Result>;
  /** The agent that it starts, which must be the same on every machine. */
  agentOf?(input: Input): AgentSpec;
  /** True for a result that may be the fault of one machine, and so is worth a try on another. */
  isDoubtful?(result: Result, input: Input): boolean;
  /** False for a result that may be different next time, and so is not kept. */
  shouldStore?(result: Result, input: Input): boolean;
}

/** Names a job for the user, as in "grade click-1a2b3c". */
export function titleOf({ name }: { name: string }, input: unknown): string {
  const subject = textAt(input, "task.id") || textAt(input, "candidate.id");
  return `${name} ${subject}`.trim();
}
