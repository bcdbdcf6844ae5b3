import type { Grader } from "../../../kinds/kind.ts";
import { graders as qaGraders } from "../../../kinds/qa/judging/judges.ts";
import { graders as reviewGraders } from "../../../kinds/review/judging/judges.ts";

/** The kinds whose judges the helper carries. `text` is null where the agent left no file. */
export const JUDGED_KINDS: { name: string; graders: Grader[]; submissionOf(text: string | null): unknown }[] = [
  { name: "review", graders: reviewGraders, submissionOf: (text) => ({ review: text }) },
  { name: "qa", graders: qaGraders, submissionOf: (text) => ({ answer: text ?? "" }) },
];
