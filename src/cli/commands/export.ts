import type { Command } from "commander";
import { count } from "../../common/words.ts";
import type { ExportOptions } from "../../index.ts";
import { exportFormatHelp } from "../declared-help.ts";
import { addSubsetOptions, type SubsetFlags, subsetChoice } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = Omit<ExportOptions, "output"> & SubsetFlags & { output?: string };

export function addExport(program: Command): void {
  addSubsetOptions(program.command("export"))
    .description(
      "write a benchmark to one file to share, or its tasks, a run or its transcripts in another harness's format",
    )
    .argument("<benchmark>")
    .requiredOption("--format <format>", exportFormatHelp())
    .option("--agent <agent>", "for one run: its agent")
    .option("--judge <judge>", "for one run: its judge (default: the latest); for harbor: the model to judge there")
    .option("--without-runs", "for archive: only the tasks, their audits and their labels")
    .option("--without-history", "for archive: none of the repository's commits")
    .option("--output <path>", "a .jsonl or .json file, or a folder (default: JSON Lines on standard output)")
    .addHelpText(
      "after",
      "\nExamples:\n  repotrial export fix --format archive --output fix.repotrial\n  repotrial export fix --format swe-bench --output tasks.jsonl",
    )
    .action((benchmark: string, flags: Flags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const exported = await library.export(benchmark, {
          ...flags,
          ...subsetChoice(flags),
          array: command.optsWithGlobals().json,
          output: flags.output && flags.output !== "-" ? flags.output : process.stdout,
        });
        if (exported.output)
          output.result(exported, `Wrote ${count(exported.records, exported.noun)} to ${exported.output}.`);
      }),
    );
}
