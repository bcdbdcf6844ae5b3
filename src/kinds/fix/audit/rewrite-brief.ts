import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import type { Flag } from "../../../domain/audit.ts";
import type { ModelSpec } from "../../../domain/model.ts";
import type { Repair } from "../../../domain/repair.ts";
import type { Task } from "../../../domain/task.ts";
import { fill, promptOf, quoted } from "../../../settings/prompts.ts";
import type { TaskRepair } from "../../auditing.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { splitBrief, withoutRequirements } from "../new-names.ts";
import { flagsOfBrief } from "./brief.ts";
import { isWrittenAfterFix, LIKELY_PROMPT_LENGTH, type ModelPrompt, screenTask } from "./model-check.ts";
import { MODEL_REWRITTEN } from "./origin.ts";
import { requirementsOf } from "./requirements/requirements.ts";
import { tagsAfterStating, withRequirements } from "./requirements/state-requirements.ts";
import { showTask } from "./show-task.ts";
import { unfairCheck } from "./unfair.ts";

const TRIES = 2;
const Report = z.object({ report: z.string() });

/** Turns a description that was made from the change into the report or request that could have come before it. */
export const rewriteBrief: TaskRepair<FixKey, FixSubmission, ModelPrompt> = {
  name: "rewrite",
  version: 2,
  needs: ["model"],
  fixes: ["thin", "leaky", "model:leaky"],
  isFor: (task) => isWrittenAfterFix(task) && !task.tags.includes(MODEL_REWRITTEN),
  given: ({ model, method }) => ({ model: model as ModelSpec, prompt: promptOf(method, "fix/rewrite") }),
  callsFor: ({ brief }) => likelyCalls(1, LIKELY_PROMPT_LENGTH + brief.prompt.length, 500),

  async run(task, tools, writer) {
    const problems = ["It was written after the change, by someone who knew the solution."];
    const objectTo = (draft: Task<FixKey>) => flagsOfBrief(draft.brief.prompt, draft, tools);
    const rewritten = await writeReport(task, tools, writer, problems, objectTo);
    return rewritten && { ...rewritten, note: "The brief was rewritten as a report from before the fix." };
  },
};

/** Rewrites a brief that a check has flagged. The new one is kept only if the same checks pass it. */
export const reviseBrief: TaskRepair<FixKey, FixSubmission, { writer: ModelPrompt; screener: ModelPrompt }> = {
  name: "revise",
  version: 3,
  needs: ["model"],
  fixes: [
    "thin",
    "leaky",
    "unfair",
    "model:unclear",
    "model:unfair",
    "model:unsolvable",
    "model:untested",
    "model:leaky",
  ],
  reads: ["brief", "unfair", "model"],
  given: ({ model, method }) => ({
    writer: { model: model as ModelSpec, prompt: promptOf(method, "fix/rewrite") },
    screener: { model: model as ModelSpec, prompt: promptOf(method, "fix/audit") },
  }),
  // The screen of its result is counted with the check, which gets the same reply.
  callsFor: ({ brief }) => likelyCalls(1, LIKELY_PROMPT_LENGTH + brief.prompt.length, 600),

  async run(task, tools, { writer, screener }, flags) {
    const objectTo = async (draft: Task<FixKey>) => {
      const byRules = [
        ...(await flagsOfBrief(draft.brief.prompt, draft, tools)),
        ...(await unfairCheck.run(draft, tools, undefined)).flags,
      ];
      return byRules.length > 0 ? byRules : (await screenTask(draft, tools, screener)).flags;
    };
    const revised = await writeReport(task, tools, writer, flags.map(asProblem), objectTo);
    const names = [...new Set(flags.map(({ name }) => name))];
    return revised && { ...revised, note: `The brief was rewritten, since it was flagged as ${names.join(", ")}.` };
  },
};

const asProblem = ({ name, evidence }: Flag) => `${name.replace("model:", "")}: ${evidence}`;

/** Asks for a report until one meets no objection. The new names stay at its end, and the requirements that it omits. */
async function writeReport(
  task: Task<FixKey>,
  tools: Tools,
  writer: ModelPrompt,
  firstProblems: string[],
  objectTo: (draft: Task<FixKey>) => Promise<Flag[]>,
): Promise<Pick<Repair, "brief" | "tags"> | null> {
  const model = await tools.model(writer.model);
  const values = { brief: quoted("brief", task.brief.prompt), ...(await showTask(task, tools)) };
  const { names } = splitBrief(withoutRequirements(task.brief.prompt));
  const tags = [...task.tags, MODEL_REWRITTEN];
  const requirements = await requirementsOf({ ...task, tags }, tools);
  const problems = [...firstProblems];
  for (let tries = 0; tries < TRIES; tries++) {
    const prompt = fill(writer.prompt, { ...values, problems: quoted("problems", problems.join("\n")) });
    const { report } = await model.structured({ prompt }, Report);
    // The model may have copied the list after all.
    const text = splitBrief(report).text.trim();
    const whole = withRequirements(`${text}\n${names}`, requirements);
    const draft = { brief: { prompt: whole.text }, tags: tagsAfterStating(tags, whole.stated) };
    const objections = await objectTo({ ...task, ...draft });
    if (objections.length === 0) return draft;
    problems.push(`This report was refused:\n${text}`, ...objections.map(asProblem));
  }
  return null;
}
