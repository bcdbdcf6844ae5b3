import { errorLine, lastLine } from "../../common/lines.ts";
import type { Ending } from "../../domain/attempt.ts";
import type { Exit } from "../../execution/sandboxes/sandbox.ts";
import { describeExit } from "../../execution/sandboxes/supervise.ts";

const LIMIT_ENDINGS = {
  time: "time-limit",
  stall: "time-limit",
  memory: "memory-limit",
  output: "output-limit",
  disk: "output-limit",
} as const;

/** The shell's own words for a program that it could not find or start. In a pipeline, its status does not tell. */
const NOT_STARTED = /^(?:\/bin\/)?sh: .*: (?:(?:command )?not found|Permission denied)$/m;
/** Any program can exit with 126 or 127, so those statuses count only together with one of these messages. */
const EXEC_ERROR =
  /not found|no such file|ENOENT|denied|cannot (exec|open)|can't|is a directory|format error|bad interpreter/i;

/** `errors` is what the agent wrote to standard error. */
export function endingOf(exit: Exit, errors: string): Ending {
  if (exit.stopped) return { how: LIMIT_ENDINGS[exit.stopped], detail: `The agent ${describeExit(exit)}.` };
  const shellError = NOT_STARTED.exec(errors)?.[0];
  const isExecError = (exit.code === 126 || exit.code === 127) && EXEC_ERROR.test(errors);
  if (isExecError || shellError?.endsWith("not found")) {
    const cause = (shellError ?? lastLine(errors)).slice(0, 300);
    const detail = `A program could not be started: ${cause}. Check its path, and that it is executable.`;
    return { how: "not-found", detail };
  }
  if (exit.code === 0) return { how: "finished" };
  const reason = errors.trim() ? `: ${errorLine(errors)}` : ".";
  return { how: "failed", detail: `The agent ${describeExit(exit)}${reason}` };
}
