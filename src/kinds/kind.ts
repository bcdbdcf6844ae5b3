import type { z } from "zod";
import type { AttemptingKind } from "./attempting.ts";
import type { AuditingKind } from "./auditing.ts";
import type { BuildingKind, Candidate } from "./building.ts";
import type { DiagnosingKind } from "./diagnosing.ts";
import type { GradingKind } from "./grading.ts";
import type { PresentingKind } from "./presenting.ts";

export type { Candidate, Proved } from "./building.ts";
export type { Grader } from "./grading.ts";
export type { JudgeRequest } from "./judge-request.ts";
export type { Source, Step } from "./source.ts";
export type { Tools } from "./tools.ts";

/** A type of task that agents are measured on. Each stage takes only the part that it uses. */
export interface Kind<Item extends Candidate = Candidate, Key = unknown, Submission = unknown>
  extends BuildingKind<Item, Key>,
    AttemptingKind<Key, Submission>,
    GradingKind<Key, Submission>,
    DiagnosingKind<Key, Submission>,
    AuditingKind<Key, Submission>,
    PresentingKind<Key, Submission> {
  schemas: { candidate: z.ZodType<Item>; key: z.ZodType<Key>; submission: z.ZodType<Submission> };
}
