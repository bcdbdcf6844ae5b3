import { join } from "node:path";
import type { Emit } from "../../domain/transcript.ts";
import { readReport } from "../../execution/runners/read-report.ts";
import type { Box } from "../../execution/sandboxes/sandbox.ts";
import { historyLookups, RAN } from "../../report/transcript-marks.ts";

const FILE = "git-trace";
const MOST_NOTES = 20;

/** A shell line tells of no tool call, so git itself is made to say what it was asked. */
export function gitTrace(box: Box): { variables: Record<string, string>; tell(emit: Emit): Promise<void> } {
  return {
    variables: { GIT_TRACE: join(box.inside("out"), FILE) },
    async tell(emit) {
      const commands = (await readReport(join(box.host("out"), FILE))).match(/(?<=trace: (built-in|exec): )git.*/g);
      const lookups = [...new Set(commands)].filter((command) => historyLookups(command, false).length > 0);
      for (const command of lookups.slice(0, MOST_NOTES)) emit({ type: "note", text: RAN + command.slice(0, 300) });
    },
  };
}
