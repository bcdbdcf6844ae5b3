import { join } from "node:path";
import type { Emit } from "../../domain/transcript.ts";
import { readReport } from "../../execution/runners/read-report.ts";
import type { Box } from "../../execution/sandboxes/sandbox.ts";
import { COMMAND_NOTE_PREFIX, historyLookups } from "../../report/transcript-marks.ts";

const FILE = "git-trace";
const MOST_NOTES = 20;

/** A shell line reports no tool calls, so git's own trace is used to find the commands that look at history. */
export function gitTrace(box: Box): { variables: Record<string, string>; emitLookups(emit: Emit): Promise<void> } {
  return {
    variables: { GIT_TRACE: join(box.inside("out"), FILE) },
    async emitLookups(emit) {
      const trace = await readReport(join(box.host("out"), FILE));
      const commands = trace.match(/(?<=trace: (built-in|exec): )git.*/g);
      const lookups = [...new Set(commands)].filter((command) => historyLookups(command, false).length > 0);
      for (const command of lookups.slice(0, MOST_NOTES))
        emit({ type: "note", text: COMMAND_NOTE_PREFIX + command.slice(0, 300) });
    },
  };
}
