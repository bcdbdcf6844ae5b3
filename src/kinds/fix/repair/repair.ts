import { stringify } from "yaml";
import { z } from "zod";
import { runInternalTask } from "../../../agents/loop/internal-task.ts";
import { clipped } from "../../../agents/loop/tools.ts";
import { Fault, UserError } from "../../../domain/errors.ts";
import { ModelSpec } from "../../../domain/model.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import { findEnvironment } from "../../../execution/validation/find-environment.ts";
import { inspectChange } from "../../../execution/validation/inspect-change.ts";
import { TestedChange } from "../../../execution/validation/tested-changes.ts";
import { prepareValidation } from "../../../execution/validation/validation-context.ts";
import { workingEnvironment } from "../../../execution/validation/working-environment.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { withFallback } from "../../../settings/fallback.ts";
import { fill, quoted } from "../../../settings/prompts.ts";
import { Fallback, type FallbackInput } from "../../../settings/settings.ts";
import type { Step, Tools } from "../../kind.ts";
import { readRecipe } from "./read-recipe.ts";

const Input = TestedChange.extend({ model: ModelSpec, prompt: z.string() });
const Result = z.custom<FallbackInput>((value) => Fallback.safeParse(value).success).nullable();

/** The model works at the base commit, so that nothing that it writes can hold the fix, or look for it. */
export const repairStep: Step<z.infer<typeof Input>, FallbackInput | null> = {
  name: "repair",
  version: 1,
  input: Input,
  result: Result,
  isSettled: (result) => result !== null,
  async do({ model, prompt, ...candidate }, tools) {
    const { repository, testbed, indexes } = tools;
    const firstFailure = await failureOf(candidate, tools);
    if (firstFailure === undefined) return null;
    let logs = firstFailure;
    const filterKnown = async (names: string[]) => {
      const inFiles = await repository.wordsIn(candidate.change, names);
      const inLogs = new Set(
        logs
          .toLowerCase()
          .replaceAll("_", "-")
          .match(/(@[\w.-]+\/)?[\w-]+(\.[\w-]+)*/g),
      );
      return names.filter((name) => inFiles.has(name) || inLogs.has(name.toLowerCase().replaceAll("_", "-")));
    };

    await using editor = await TreeEditor.open(repository);
    const environment = await workingEnvironment(candidate, tools);
    await using workspace = await testbed.workspace(
      editor,
      candidate.base,
      environment instanceof Fault ? null : environment,
    );
    const { tests, environment: install } = candidate.settings;
    const { value } = await runInternalTask({
      workspace,
      model: await tools.model(model),
      code: () => indexes.open(editor.options, candidate.base),
      prompt: fill(prompt, {
        date: candidate.date.slice(0, 10),
        failure: quoted("failure", clipped(firstFailure)),
        settings: quoted("settings", stringify({ tests, environment: install })),
      }),
      answer: "The settings, as YAML.",
      async check(answer) {
        const read = await readRecipe(answer, filterKnown);
        if ("problem" in read) return read;
        const problem = await failureOf(
          { ...candidate, settings: withFallback(candidate.settings, read.fallback) },
          tools,
        );
        logs += `\n${problem}`;
        return problem === undefined ? { value: read.written } : { problem };
      },
    });
    return value ?? null;
  },
};

/** Why no test goes from failing to passing under the candidate's settings. Undefined if one does. */
async function failureOf(candidate: TestedChange, tools: Tools): Promise<string | undefined> {
  try {
    await using editor = await TreeEditor.open(tools.repository);
    await findEnvironment(await prepareValidation(candidate, await inspectChange(candidate, tools), editor, tools));
    return undefined;
  } catch (error) {
    if (error instanceof Drop) return `${error.message}\n${error.log}`;
    if (error instanceof UserError || (error instanceof Fault && error.code === "no-toolchain")) return error.message;
    throw error;
  }
}
