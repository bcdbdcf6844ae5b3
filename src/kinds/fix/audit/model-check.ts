import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import { type Flag, flagged } from "../../../domain/audit.ts";
import { type ModelSpec, modelName } from "../../../domain/model.ts";
import type { Task } from "../../../domain/task.ts";
import { fill, promptOf, quoted } from "../../../settings/prompts.ts";
import type { AuditCheck } from "../../auditing.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { describesChange, MODEL_REWRITTEN } from "./origin.ts";
import { showTaskInParts } from "./show-task.ts";
import { survivorsOf } from "./weak.ts";

/** A guess at the characters in a prompt that shows a task, for dry runs. */
export const LIKELY_PROMPT_LENGTH = 20_000;

/** Tests that take more calls than this to read are not read. */
const MOST_PARTS = 5;

const Finding = z.object({ reason: z.string(), holds: z.boolean() });
const Opinion = z.object({
  clear: Finding,
  fair: Finding,
  solvable: Finding,
  tested: Finding,
  unspoiled: Finding,
  difficulty: z.enum(["under-15-minutes", "under-1-hour", "under-4-hours", "over-4-hours"]),
});

/** A model, and the template that it is asked with. */
export interface ModelPrompt {
  model: ModelSpec;
  prompt: string;
}

/**
 * Has a model read the brief against the fix and the tests. The question holds nothing else of the task, so a repair
 * that asks it about its result has also paid for the check that follows.
 */
export async function screenTask(
  task: Task<FixKey>,
  tools: Tools,
  { model, prompt }: ModelPrompt,
): Promise<{ flags: Flag[]; difficulty: string }> {
  const { shown, moreTests } = await showTaskInParts(task, tools);
  const values = { brief: quoted("brief", task.brief.prompt), ...shown };
  const screener = await tools.model(model);
  const opinionOn = (tests: string) => screener.structured({ prompt: fill(prompt, { ...values, tests }) }, Opinion);
  const opinion = await opinionOn(shown.tests);
  const findings = {
    "model:unclear": opinion.clear,
    "model:unfair": opinion.fair,
    "model:unsolvable": opinion.solvable,
    "model:untested": opinion.tested,
    "model:leaky": opinion.unspoiled,
  };
  const flagsOf = (name: string, { holds, reason }: z.infer<typeof Finding>) =>
    flagged(name, [!holds && (reason.trim() || "It gave no reason.")], modelName(model));
  const flags = Object.entries(findings).flatMap(([name, finding]) => flagsOf(name, finding));
  // One assertion can make a task unfair, so every one has to be read.
  if (moreTests.length < MOST_PARTS) {
    for (const tests of moreTests) flags.push(...flagsOf("model:unfair", (await opinionOn(tests)).fair));
  } else {
    const why = `Its tests would take ${moreTests.length + 1} calls to read, and the most is ${MOST_PARTS}.`;
    flags.push(...flagged("model:unread", [why], modelName(model)));
  }
  return { flags, difficulty: opinion.difficulty };
}

/** Whether a brief was made from the change, and so is not a request that someone really made. */
export function isWrittenAfterFix(task: Task): boolean {
  return describesChange(task) || task.tags.includes(MODEL_REWRITTEN);
}

export const modelCheck: AuditCheck<FixKey, FixSubmission, ModelPrompt> = {
  name: "model",
  version: 3,
  needs: "model",
  given: ({ model, method }) => ({ model: model as ModelSpec, prompt: promptOf(method, "fix/audit") }),
  callsFor: ({ brief }) => likelyCalls(1, LIKELY_PROMPT_LENGTH + brief.prompt.length, 600),

  async run(task, tools, screener) {
    const { flags, difficulty } = await screenTask(task, tools, screener);
    // A reporter's own guess at the cause is part of real work. The rules still flag a report that holds the fix's code.
    const isFlaw = ({ name }: Flag) => name !== "model:leaky" || isWrittenAfterFix(task);
    const passing = survivorsOf(task.key).flatMap(
      ({ evidence, isWrong, reason }) => isWrong && `${evidence} ${reason}`,
    );
    const weak = flagged("model:weak", passing, modelName(screener.model));
    return { flags: [...flags.filter(isFlaw), ...weak], tags: [`model-difficulty:${difficulty}`] };
  },
};
