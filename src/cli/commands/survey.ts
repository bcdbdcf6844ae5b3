import type { Command } from "commander";
import type { SourceOptions } from "../../index.ts";
import { surveyText } from "../print/survey.ts";
import { addSourceOptions } from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addSurvey(program: Command): void {
  addSourceOptions(program.command("survey"))
    .description("say what a history would yield; runs nothing")
    .addHelpText("after", "\nExample:\n  repotrial survey ~/code/project")
    .action((repo: string | undefined, options: SourceOptions, command: Command) =>
      withLibrary(command, repo, async (library, output) => {
        const survey = await library.survey(repo, options);
        output.result(survey, surveyText(survey));
      }),
    );
}
