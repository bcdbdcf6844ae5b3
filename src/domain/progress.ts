export type ProgressEvent =
  | { type: "stage"; label: string; total: number }
  /** `advance` is false for a step that brings the goal no nearer, and `cached` for one that took no work. */
  | { type: "step"; text: string; advance: boolean; cached: boolean }
  | { type: "note"; text: string }
  | { type: "stage-end" }
  /** What a running job has just turned to. `job` is a number that no other job of the command has. */
  | { type: "activity"; job: number; title: string; text: string }
  /** The end of a job that had an activity. */
  | { type: "job-end"; job: number };

export type Progress = (event: ProgressEvent) => void;

/** Takes a few words on what a job does from now on, such as "installing with npm". */
export type ReportActivity = (text: string) => void;
