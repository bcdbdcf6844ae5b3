import type { Command } from "commander";
import type { SourceOptions } from "../../index.ts";
import { type NextStep, nextStepsText } from "../print/next-steps.ts";
import { surveyText } from "../print/survey.ts";
import { paragraphs } from "../print/text.ts";
import { addSourceOptions, sourceWords, verboseOption } from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addSurvey(program: Command): void {
  addSourceOptions(program.command("survey"))
    .description("say what a history would yield; runs nothing")
    .addOption(verboseOption("also compare with SWE-bench: its funnel, and which of its fields can be filled"))
    .addHelpText("after", "\nExample:\n  repotrial survey ~/code/project")
    .action((repo: string | undefined, options: SourceOptions & { verbose?: boolean }, command: Command) =>
      withLibrary(command, repo, async (library, output) => {
        const survey = await library.survey(repo, options);
        const target = [...(repo === undefined ? [] : [repo]), ...sourceWords(options)];
        const steps: NextStep[] = [
          ["Build a few tasks", ["try", ...target]],
          ["Plan a comparison", ["init", ...target]],
        ];
        const next = survey.kinds.some(({ tasks }) => tasks > 0) && nextStepsText(steps, command.optsWithGlobals());
        output.result(survey, paragraphs(surveyText(survey, options.verbose), next));
      }),
    );
}
