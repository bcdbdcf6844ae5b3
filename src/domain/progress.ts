export type ProgressEvent =
  | { type: "stage"; label: string; total: number }
  /** `advance` is false for a step that brings the goal no nearer, and `cached` for one that took no work. */
  | { type: "step"; text: string; advance: boolean; cached: boolean }
  | { type: "note"; text: string }
  | { type: "stage-end" };

export type Progress = (event: ProgressEvent) => void;
