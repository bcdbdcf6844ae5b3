import { shellWord } from "../../common/shell-word.ts";
import { columnsText } from "../../report/text.ts";
import type { SharedOptions } from "../shared-options.ts";

/** What a command would do, and its words after the program's name. */
export type NextStep = [purpose: string, words: string[]];

/** The commands keep the user's store and settings, so that they can be pasted. */
export function nextStepsText(steps: NextStep[], { store, settings }: SharedOptions, program = "repotrial"): string {
  const shared = [...(store ? ["--store", store] : []), ...(settings ? ["--settings", settings] : [])];
  const rows = steps.map(([purpose, words]) => [purpose, [program, ...[...words, ...shared].map(shellWord)].join(" ")]);
  return steps.length > 0 ? `Next\n${columnsText(rows)}` : "";
}
