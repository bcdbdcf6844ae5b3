import { z } from "zod";
import { Hash } from "../common/hash.ts";
import { Grade } from "./grade.ts";
import { Mark } from "./mark.ts";
import { SetupPart } from "./setup-use.ts";
import { Usage } from "./usage.ts";

/** How an agent stopped. Every one of these is the agent's result: what it left is graded. */
export const Ending = z.object({
  how: z.enum([
    "finished",
    "failed",
    "not-found",
    "time-limit",
    "memory-limit",
    "output-limit",
    "step-limit",
    "cost-limit",
    "context-limit",
    "refused",
  ]),
  detail: z.string().optional(),
});
export type Ending = z.infer<typeof Ending>;

/** What an agent did and left behind. */
export const Work = z.object({
  ending: Ending,
  /** The task's kind defines its shape. */
  submission: z.unknown(),
  /** A blob of transcript events, one JSON object a line. */
  transcript: Hash.nullable(),
  /** This excludes the time spent waiting for a provider's limit or outage to end. */
  seconds: z.number(),
  /** Empty if it called no model that we know of. */
  usage: z.array(Usage),
  /** Reasons to doubt the attempt. */
  warnings: z.array(z.string()),
});
export type Work = z.infer<typeof Work>;

/** One try at one task. It has an error of ours, or else at least one grade. */
export const Attempt = z.object({
  task: z.string(),
  taskHash: Hash,
  number: z.number().int().positive(),
  work: Work.nullable(),
  grades: z.array(Grade),
  marks: z.array(Mark).optional(),
  /** The skills and MCP tools that its transcript shows in use. Absent where the transcript cannot tell. */
  uses: z.array(SetupPart).optional(),
  error: z
    .object({
      code: z.string(),
      message: z.string(),
      log: Hash.nullable(),
      spent: z.number().optional(),
      /** The agent finished its work, but the judge gave no verdict. */
      isUnscored: z.boolean().optional(),
    })
    .nullable(),
});
export type Attempt = z.infer<typeof Attempt>;

/** The numbers from 1 to `attempts`. */
export function attemptNumbers(attempts: number): number[] {
  return Array.from({ length: attempts }, (_, index) => index + 1);
}

/** Names one attempt within a run. Unfinished rounds of `--fresh` are stored under it. */
export function slotOf(taskHash: string, number: number): string {
  return `${taskHash} ${number}`;
}
