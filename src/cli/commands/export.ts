import type { Command } from "commander";
import { count } from "../../common/words.ts";
import type { ExportOptions } from "../../index.ts";
import { type TaskFlags, taskChoice } from "../shared-options.ts";
import { addSubsetOptions } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

export function addExport(program: Command): void {
  addSubsetOptions(program.command("export"))
    .description(
      "write a benchmark to one file to share, or its tasks, a run or its transcripts in another harness's format",
    )
    .argument("<benchmark>")
    .requiredOption(
      "--format <format>",
      "archive for all of it; swe-bench, swe-bench-tasks, swr-bench, swe-qa or harbor for the tasks; swe-bench-predictions, swe-bench-logs, swr-generation, swr-evaluation, swe-qa-answers or swe-qa-scores for one run; atif for transcripts; labels for what people said",
    )
    .option("--agent <agent>", "for one run: its agent")
    .option("--judge <judge>", "for one run: its judge (default: the latest); for harbor: the model to judge there")
    .option("--without-runs", "for archive: only the tasks, their audits and their labels")
    .option("--without-history", "for archive: none of the repository's commits")
    .option("--v5", "for swe-bench: add the columns that version 5 of its harness needs")
    .option("--run-id <id>", "for swe-bench-logs (default: run)")
    .option("--output <path>", "a .jsonl or .json file, or a folder (default: JSON Lines on standard output)")
    .addHelpText(
      "after",
      "\nExamples:\n  repotrial export fix --format archive --output fix.repotrial\n  repotrial export fix --format swe-bench --output tasks.jsonl",
    )
    .action(
      (
        benchmark: string,
        {
          output: path,
          ...chosen
        }: Pick<ExportOptions, "format" | "agent" | "judge" | "v5" | "runId" | "withoutRuns" | "withoutHistory"> &
          TaskFlags & { output?: string },
        command: Command,
      ) =>
        withLibrary(command, undefined, async (library, output) => {
          const exported = await library.export(benchmark, {
            ...chosen,
            ...taskChoice(chosen),
            array: command.optsWithGlobals().json,
            output: path && path !== "-" ? path : process.stdout,
          });
          if (exported.output)
            output.result(exported, `Wrote ${count(exported.records, exported.noun)} to ${exported.output}.`);
        }),
    );
}
