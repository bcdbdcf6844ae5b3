import { z } from "zod";
import type { Assessment } from "../domain/assessment.ts";
import type { Grade } from "../domain/grade.ts";
import { type Judge, OverlayFiles } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { Settings } from "../settings/settings.ts";
import type { JudgeRequest } from "./judge-request.ts";
import type { Tools } from "./tools.ts";

/** What the maker of a submission had before it. It does not say who that was. */
export const Author = z.object({
  /** The submission is the control `gold`. An agent's may be equal to it. */
  isGold: z.boolean(),
  hasWorkspace: z.boolean(),
  /** The files that were laid over the base tree for it. */
  files: OverlayFiles.optional(),
});
export type Author = z.infer<typeof Author>;

export interface AssessmentRequest<Key = unknown> {
  task: Task<Key>;
  submission: unknown;
  options: unknown;
  /** A judge gets it only for `gold`. */
  author?: Author | undefined;
  judge?: Judge | undefined;
}

/** Looks at graded submissions for a further metric. It is a job of its own, so it can be redone without the grade. */
export interface Assessor<Key = unknown> {
  name: string;
  /** Raise it when a result could change. */
  version: number;
  /**
   * Makes it a judge, which runs only where the user names one. The judge's `grader` must be the assessor's name. The
   * task's own grader still gives the score.
   */
  chooseJudge?(request: JudgeRequest): Judge | undefined;
  /** The settings that its results depend on. */
  optionsIn?(settings: Settings): unknown;
  /** The result, where it follows from the grade and needs no job. */
  shortcut(grade: Grade, author: Author): Assessment | undefined;
  assess(request: AssessmentRequest<Key>, tools: Tools): Promise<Assessment>;
}
