import { z } from "zod";
import { likelyCalls } from "../../../../agents/ask-once.ts";
import { flagged } from "../../../../domain/audit.ts";
import { type ModelSpec, modelName } from "../../../../domain/model.ts";
import { fill, promptOf, quoted } from "../../../../settings/prompts.ts";
import type { AuditCheck, BlindFailure } from "../../../auditing.ts";
import type { FixKey, FixSubmission } from "../../key.ts";
import { LIKELY_PROMPT_LENGTH, type ModelPrompt } from "../model-check.ts";
import { showTask } from "../show-task.ts";

const MOST_READ = 3;
const MAX_PATCH_LENGTH = 24_000;
const MAX_MISSED = 10;
const MAX_MESSAGE_LENGTH = 2000;

const Blame = z.object({ reason: z.string(), fault: z.enum(["task", "attempt"]) });

/** Has a model read the failures on a suspect task, each by itself. The task is flawed if most of them are its fault. */
export const blameCheck: AuditCheck<FixKey, FixSubmission, ModelPrompt & { failures: BlindFailure[] }> = {
  name: "failures",
  version: 1,
  needs: "model",
  readsFailures: true,
  given: ({ model, method, failures = [] }) => ({
    model: model as ModelSpec,
    prompt: promptOf(method, "fix/blame"),
    failures: failures.slice(0, MOST_READ),
  }),
  callsFor: ({ brief }) => likelyCalls(MOST_READ, LIKELY_PROMPT_LENGTH + brief.prompt.length, 400),

  async run(task, tools, { model, prompt, failures }) {
    const reader = await tools.model(model);
    const shown = { brief: quoted("brief", task.brief.prompt), ...(await showTask(task, tools)) };
    const reasons: string[] = [];
    for (const failure of failures) {
      const { fault, reason } = await reader.structured(
        { prompt: fill(prompt, { ...shown, ...show(failure) }) },
        Blame,
      );
      if (fault === "task") reasons.push(reason.trim() || "It gave no reason.");
    }
    if (2 * reasons.length <= failures.length) return { flags: [], tags: ["failures:attempts-at-fault"] };
    return { flags: flagged("model:task-at-fault", reasons, modelName(model)) };
  },
};

function show({ submission, missed }: BlindFailure): { attempt: string; failures: string } {
  const isLong = submission.length > MAX_PATCH_LENGTH;
  const messages = missed
    .slice(0, MAX_MISSED)
    .map(({ label, reason }) => `${label}\n${reason.slice(0, MAX_MESSAGE_LENGTH)}`);
  return {
    attempt: quoted("attempt", isLong ? `${submission.slice(0, MAX_PATCH_LENGTH)}\n(cut here)` : submission),
    failures: quoted("failures", messages.join("\n\n")),
  };
}
