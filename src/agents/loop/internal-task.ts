import { z } from "zod";
import type { TranscriptEvent } from "../../domain/transcript.ts";
import type { Shell } from "../../execution/workspace/shell.ts";
import { runIn } from "../../execution/workspace/shell.ts";
import type { Model } from "../../models/model.ts";
import { CallFailure } from "../../models/relay/failure.ts";
import type { CodeIndex } from "../../repository/code/index/code-index.ts";
import { toolLoop } from "./tool-loop.ts";
import { clipped, findIn, type LoopTool, TOOLS } from "./tools.ts";

export const INTERNAL_TASK_STEPS = 30;
const TRIES = 4;
const LONGEST_COMMAND_SECONDS = 600;

export interface InternalTask<Value> {
  model: Model;
  workspace: Shell;
  code(): Promise<CodeIndex>;
  prompt: string;
  /** Describes to the model the answer that it must submit. */
  answer: string;
  /** Checks the model's answer. A problem is sent back to the model. */
  check(answer: string): Promise<{ value: Value } | { problem: string }>;
}

/**
 * Runs the tool loop on a task of our own, such as writing a test. The value comes from `check`, not from the model.
 */
export async function runInternalTask<Value>(
  task: InternalTask<Value>,
): Promise<{ value: Value | undefined; events: TranscriptEvent[] }> {
  const { model, workspace, prompt, check } = task;
  const events: TranscriptEvent[] = [];
  let tries = 0;
  let value: Value | undefined;
  const finish: LoopTool<{ answer: string }> = {
    description: `Hand the work in to be checked. If it fails you are told why, and have ${TRIES} tries in all.`,
    input: z.object({ answer: z.string().describe(task.answer) }),
    async use({ answer }) {
      if (value !== undefined || tries === TRIES) return { text: "The work is over.", failed: false };
      tries++;
      const result = await check(answer);
      if ("problem" in result) return { text: clipped(result.problem), failed: tries < TRIES };
      value = result.value;
      return { text: "It holds.", failed: false };
    },
  };

  let index: Promise<CodeIndex> | undefined;
  const code = () => (index ??= task.code());
  const { reply } = await toolLoop(prompt, {
    model,
    steps: INTERNAL_TASK_STEPS,
    tools: { ...TOOLS, finish },
    run: (argv, { stdin = "", seconds = 60 } = {}) =>
      runIn(workspace, { argv, stdin, seconds: Math.min(seconds, LONGEST_COMMAND_SECONDS) }),
    find: async (text) => findIn(await code(), text),
    emit: (event) => void events.push(event),
  }).catch((error: unknown) => {
    if (error instanceof CallFailure && error.ending) return { reply: "" };
    throw error;
  });
  // The model may have done the work and ended with a message, without calling `finish`.
  if (value === undefined && events.at(-1)?.type !== "tool-result") {
    const result = await check(reply);
    if ("value" in result) return { value: result.value, events };
    events.push({ type: "prompt", text: clipped(result.problem) });
  }
  return { value, events };
}
