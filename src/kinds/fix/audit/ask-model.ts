import { z } from "zod";
import { likelyCalls } from "../../../agents/ask-once.ts";
import { flagged } from "../../../domain/audit.ts";
import { type ModelSpec, modelName } from "../../../domain/model.ts";
import type { Task } from "../../../domain/task.ts";
import { fill, promptOf, quoted } from "../../../settings/protocol.ts";
import type { AuditCheck, BriefRepair } from "../../audit.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey, FixSubmission } from "../key.ts";
import { splitBrief } from "../new-names.ts";
import { flagsOfBrief } from "./brief.ts";
import { demandsOf, untold } from "./unfair.ts";

const LONGEST_PATCH = 24_000;
const MOST_TESTS = 40;
const TRIES = 3;

async function partsOf({ key, brief }: Task<FixKey>, { blobs }: Tools) {
  const patch = async (label: string, blob: string) => {
    const text = `${await blobs.get(blob)}`;
    return quoted(label, text.length > LONGEST_PATCH ? `${text.slice(0, LONGEST_PATCH)}\n(cut here)` : text);
  };
  return {
    brief: quoted("brief", brief.prompt),
    fix: await patch("fix", key.patch),
    tests: await patch("tests", key.testPatch),
    failing: quoted("failing", key.failToPass.slice(0, MOST_TESTS).join("\n")),
  };
}

const Answer = z.object({ reason: z.string(), holds: z.boolean() });
const Opinion = z.object({
  clear: Answer,
  fair: Answer,
  solvable: Answer,
  difficulty: z.enum(["under-15-minutes", "under-1-hour", "under-4-hours", "over-4-hours"]),
});

/** The questions that SWE-bench Verified put to people. */
export const opinion: AuditCheck<FixKey, FixSubmission, { model: ModelSpec; prompt: string }> = {
  name: "model",
  version: 1,
  needs: "model",
  given: ({ model, method }) => ({ model: model as ModelSpec, prompt: promptOf(method, "fix/audit") }),
  callsFor: ({ brief }) => likelyCalls(1, 14_000 + brief.prompt.length, 400),

  async run(task, tools, { model, prompt }) {
    const question = { prompt: fill(prompt, await partsOf(task, tools)) };
    const { clear, fair, solvable, difficulty } = await (await tools.model(model)).structured(question, Opinion);
    const answers = Object.entries({ "model:unclear": clear, "model:unfair": fair, "model:unsolvable": solvable });
    return {
      flags: answers.flatMap(([name, { holds, reason }]) =>
        flagged(name, [!holds && (reason.trim() || "It gave no reason.")], modelName(model)),
      ),
      tags: [`model-difficulty:${difficulty}`],
    };
  },
};

export const repair: BriefRepair<FixKey> = {
  version: 1,
  cures: ["thin", "leaky", "model:unclear"],
  prompt: "fix/rewrite",
  callsFor: ({ brief }) => likelyCalls(TRIES, 14_000 + brief.prompt.length, 500),

  async rewrite(task, flags, writer, tools) {
    const model = await tools.model(writer.model);
    const parts = await partsOf(task, tools);
    const demands = await demandsOf(task, tools);
    const { names } = splitBrief(task.brief.prompt);
    const unfairBefore = untold(demands, task.brief.prompt);
    let problems = flags.map(({ evidence }) => evidence);
    for (let tries = 0; tries < TRIES; tries++) {
      const prompt = fill(writer.prompt, { ...parts, problems: quoted("problems", problems.join("\n")) });
      const { report } = await model.structured({ prompt }, z.object({ report: z.string() }));
      const text = `${report.trim()}\n${names}`;
      const faults = [
        ...(await flagsOfBrief(text, task, tools)).map(({ evidence }) => evidence),
        ...untold(demands, text).filter((line) => !unfairBefore.includes(line)),
      ];
      if (faults.length === 0) return text;
      problems = [...problems, `This report was refused:\n${report}`, ...faults];
    }
    return null;
  },
};
