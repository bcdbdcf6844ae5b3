import type { Command } from "commander";
import { count } from "../../core/words.ts";
import { withLibrary } from "../with-library.ts";

export function addExport(program: Command): void {
  program
    .command("export")
    .description("write a benchmark's tasks, or its transcripts, in another harness's format")
    .argument("<benchmark>")
    .requiredOption("--format <format>", "swe-bench for the tasks, or atif for the transcripts")
    .option("--output <path>", "a .jsonl or .json file, or a folder (default: JSON Lines on standard output)")
    .addHelpText("after", "\nExample:\n  repotrial export fix --format swe-bench --output tasks.jsonl")
    .action((benchmark: string, { format, output: path }: { format: string; output?: string }, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const exported = await library.export(benchmark, {
          format,
          array: command.optsWithGlobals().json,
          output: path && path !== "-" ? path : process.stdout,
        });
        if (exported.output)
          output.result(
            exported,
            `Wrote ${count(exported.records, format === "atif" ? "transcript" : "task")} to ${exported.output}.`,
          );
      }),
    );
}
