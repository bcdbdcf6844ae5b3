import type { Command } from "commander";
import type { GradeOptions } from "../../index.ts";
import { exitStatusOf, reportText } from "../print/report.ts";
import { idsOption, jobsOption } from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addGrade(program: Command): void {
  program
    .command("grade")
    .description("grade patches that were made elsewhere")
    .argument("<benchmark>")
    .requiredOption("--predictions <file>", "SWE-bench predictions: instance_id, model_name_or_path, model_patch")
    .addOption(idsOption())
    .addOption(jobsOption())
    .addHelpText("after", "\nExample:\n  repotrial grade fix --predictions predictions.jsonl")
    .action((benchmark: string, options: GradeOptions, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const report = await library.grade(benchmark, options);
        output.result(report, reportText(report));
        process.exitCode = exitStatusOf(report);
      }),
    );
}
