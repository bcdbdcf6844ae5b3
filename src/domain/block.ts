/** A comment on some lines of a file, numbered as they are after the change. */
export interface LineNote {
  path: string | null;
  startLine: number;
  endLine: number;
  text: string;
}

/** A part of a key or a submission, for the page to draw. Its content is `text`, or else that of the blob. */
export type Block = { title: string } /** A diff's `notes` are drawn on its own lines. */ & (
  | { type: "diff" | "text"; text?: string; blob?: string; notes?: LineNote[] }
  /** Drawn on the lines of the task's change. */
  | { type: "notes"; notes: LineNote[] }
  /** `flaw` says why a citation is not real. */
  | { type: "answer"; text: string; citations: { text: string; flaw: string | null }[] }
);

/** Something that a judge decided, and that a person can decide otherwise. */
export interface Ruling {
  id: string;
  /** The sort of label that answers it, if that is not `ruling`. */
  sort?: "finding";
  question: string;
  choices: { value: string; label: string }[];
  /** The value that the grade rests on. */
  current: string;
}
