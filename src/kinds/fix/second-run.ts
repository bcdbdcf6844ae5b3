import { some } from "../../core/words.ts";

const START = "Passed only in a second run";

/** A grade's note on tests that wavered. The audit looks for it. */
export function secondRunNote(tests: string[]): string {
  return `${START}: ${some(tests)}.`;
}

export function isSecondRunNote(note: string): boolean {
  return note.startsWith(START);
}
