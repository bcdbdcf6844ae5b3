import type { z } from "zod";
import type { Blobs } from "../domain/blobs.ts";
import type { Mark } from "../domain/mark.ts";
import type { Judge } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { Calls } from "../domain/usage.ts";
import type { AttemptingKind } from "./attempting.ts";
import type { AuditingKind } from "./audit.ts";
import type { BuildingKind, Candidate } from "./building.ts";
import type { GradingKind, JudgeControl } from "./grading.ts";
import type { PresentingKind } from "./presenting.ts";

export type { Candidate, Proved } from "./building.ts";
export type { Grader, JudgeRequest } from "./grading.ts";
export type { Source, Step } from "./source.ts";
export type { Tools } from "./tools.ts";

/** A type of task that agents are measured on. Each stage takes only the part that it uses. */
export interface Kind<Item extends Candidate = Candidate, Key = unknown, Submission = unknown>
  extends BuildingKind<Item, Key>,
    AttemptingKind<Key, Submission>,
    GradingKind<Key, Submission>,
    AuditingKind<Key, Submission>,
    PresentingKind<Key, Submission> {
  schemas: { candidate: z.ZodType<Item>; key: z.ZodType<Key>; submission: z.ZodType<Submission> };
  // The members below go once their readers use the parts.
  isOfOneCommit?: boolean;
  judgeControls?(key: Key, gold: Submission): JudgeControl<Submission>[];
  marksOf?(task: Task<Key>, submission: Submission, blobs: Blobs): Promise<Mark[]>;
  callsToJudge?(key: Key, judge: Judge): Calls;
  warningOf?(keys: Key[], judge: Judge): string | undefined;
}
