import type { Command } from "commander";
import { count } from "../../core/words.ts";
import type { ExportOptions } from "../../index.ts";
import { withLibrary } from "../with-library.ts";

export function addExport(program: Command): void {
  program
    .command("export")
    .description("write a benchmark's tasks, a run or its transcripts in another harness's format")
    .argument("<benchmark>")
    .requiredOption(
      "--format <format>",
      "swe-bench, swr-bench or swe-qa for the tasks; swr-generation, swr-evaluation, swe-qa-answers or swe-qa-scores for one run; atif for transcripts",
    )
    .option("--agent <agent>", "for one run: its agent")
    .option("--judge <judge>", "for one run: its judge (default: the latest)")
    .option("--output <path>", "a .jsonl or .json file, or a folder (default: JSON Lines on standard output)")
    .addHelpText("after", "\nExample:\n  repotrial export fix --format swe-bench --output tasks.jsonl")
    .action(
      (
        benchmark: string,
        { output: path, ...chosen }: Pick<ExportOptions, "format" | "agent" | "judge"> & { output?: string },
        command: Command,
      ) =>
        withLibrary(command, undefined, async (library, output) => {
          const exported = await library.export(benchmark, {
            ...chosen,
            array: command.optsWithGlobals().json,
            output: path && path !== "-" ? path : process.stdout,
          });
          if (exported.output)
            output.result(exported, `Wrote ${count(exported.records, exported.noun)} to ${exported.output}.`);
        }),
    );
}
