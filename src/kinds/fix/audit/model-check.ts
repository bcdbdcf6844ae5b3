import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import { flagged } from "../../../domain/audit.ts";
import { type ModelSpec, modelName } from "../../../domain/model.ts";
import type { Task } from "../../../domain/task.ts";
import { fill, promptOf, quoted } from "../../../settings/prompts.ts";
import type { AuditCheck, BriefRepair } from "../../auditing.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { splitBrief } from "../new-names.ts";
import { flagsOfBrief } from "./brief.ts";
import { omittedRequirements, requirementsOf } from "./unfair.ts";

const MAX_PATCH_LENGTH = 24_000;
const MAX_TESTS = 40;
const TRIES = 3;

async function promptValuesOf({ key, brief }: Task<FixKey>, { blobs }: Tools) {
  const patch = async (label: string, blob: string) => {
    const text = `${await blobs.get(blob)}`;
    return quoted(label, text.length > MAX_PATCH_LENGTH ? `${text.slice(0, MAX_PATCH_LENGTH)}\n(cut here)` : text);
  };
  return {
    brief: quoted("brief", brief.prompt),
    fix: await patch("fix", key.patch),
    tests: await patch("tests", key.testPatch),
    failing: quoted("failing", key.failToPass.slice(0, MAX_TESTS).join("\n")),
  };
}

const Finding = z.object({ reason: z.string(), holds: z.boolean() });
const Opinion = z.object({
  clear: Finding,
  fair: Finding,
  solvable: Finding,
  difficulty: z.enum(["under-15-minutes", "under-1-hour", "under-4-hours", "over-4-hours"]),
});

/** Asks a model the questions that SWE-bench Verified put to its annotators. */
export const modelCheck: AuditCheck<FixKey, FixSubmission, { model: ModelSpec; prompt: string }> = {
  name: "model",
  version: 1,
  needs: "model",
  given: ({ model, method }) => ({ model: model as ModelSpec, prompt: promptOf(method, "fix/audit") }),
  callsFor: ({ brief }) => likelyCalls(1, 14_000 + brief.prompt.length, 400),

  async run(task, tools, { model, prompt }) {
    const question = { prompt: fill(prompt, await promptValuesOf(task, tools)) };
    const auditor = await tools.model(model);
    const { clear, fair, solvable, difficulty } = await auditor.structured(question, Opinion);
    const answers = Object.entries({ "model:unclear": clear, "model:unfair": fair, "model:unsolvable": solvable });
    return {
      flags: answers.flatMap(([name, { holds, reason }]) =>
        flagged(name, [!holds && (reason.trim() || "It gave no reason.")], modelName(model)),
      ),
      tags: [`model-difficulty:${difficulty}`],
    };
  },
};

export const briefRepair: BriefRepair<FixKey> = {
  version: 1,
  fixesFlags: ["thin", "leaky", "model:unclear"],
  prompt: "fix/rewrite",
  callsFor: ({ brief }) => likelyCalls(TRIES, 14_000 + brief.prompt.length, 500),

  async rewrite(task, flags, writer, tools) {
    const model = await tools.model(writer.model);
    const parts = await promptValuesOf(task, tools);
    const requirements = await requirementsOf(task, tools);
    const { names } = splitBrief(task.brief.prompt);
    const omittedBefore = omittedRequirements(requirements, task.brief.prompt);
    let problems = flags.map(({ evidence }) => evidence);
    for (let tries = 0; tries < TRIES; tries++) {
      const prompt = fill(writer.prompt, { ...parts, problems: quoted("problems", problems.join("\n")) });
      const { report } = await model.structured({ prompt }, z.object({ report: z.string() }));
      const text = `${report.trim()}\n${names}`;
      const objections = [
        ...(await flagsOfBrief(text, task, tools)).map(({ evidence }) => evidence),
        ...omittedRequirements(requirements, text).filter((line) => !omittedBefore.includes(line)),
      ];
      if (objections.length === 0) return text;
      problems = [...problems, `This report was refused:\n${report}`, ...objections];
    }
    return null;
  },
};
