import type { Command } from "commander";
import type { RenderOptions } from "../../index.ts";
import { nextStepsText } from "../print/next-steps.ts";
import { exitStatusOfGates, stepsAfter } from "../print/report.ts";
import {
  addGateOptions,
  addRunChoiceOptions,
  addVerdictOptions,
  type RunChoiceFlags,
  runChoice,
} from "../report-options.ts";
import { verboseOption } from "../shared-options.ts";
import { addSubsetOptions, type SubsetFlags, subsetChoice } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

export function addReport(program: Command): void {
  addGateOptions(addSubsetOptions(addVerdictOptions(addRunChoiceOptions(program.command("report")))))
    .description("say which agent is ahead, at what cost and how surely")
    .argument("[benchmark...]", "(default: all)")
    .option("--format <format>", "text, markdown, csv, json or html (default: by the ending of --output, or text)")
    .option("--output <file>", "write it there")
    .option("--rows <what>", "for csv: runs, attempts, comparisons or history (default: runs)")
    .option("--no-keys", "show only figures and names: no reference, brief, submission, transcript or message")
    .option("--no-transcripts", "leave out the transcripts, the logs and all else that agents printed")
    .addOption(verboseOption())
    .addHelpText(
      "after",
      "\nExamples:\n  repotrial report --output report.html\n  repotrial report fix --agent new --baseline old --margin 5\n  repotrial report fix --only verified --fail-under 40%",
    )
    .action((benchmarks: string[], flags: RenderOptions & SubsetFlags & RunChoiceFlags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const file = flags.output === "-" ? undefined : flags.output;
        const isJson = command.optsWithGlobals().json === true && !file;
        if (isJson && (flags.format ?? "json") !== "json")
          command.error("error: --json and --format need --output to go together");
        const options = {
          ...flags,
          ...subsetChoice(flags),
          ...runChoice(flags),
          output: file,
          ...(isJson && { format: "json" }),
        };
        const { report, content } = await library.render(benchmarks, options);
        const missed = report.gates.flatMap(({ outcome, text }) => (outcome === "met" ? [] : text));
        if (file) output.result(report, [`Wrote ${file}.`, ...missed].join("\n"));
        else process.stdout.write(content);
        const isForTerminal = !file && (options.format ?? "text") === "text";
        const steps = stepsAfter(report, flags.verbose, program.args.slice(1));
        const next = nextStepsText(steps, command.optsWithGlobals());
        if (isForTerminal && next) output.text(`\n${next}`);
        process.exitCode = exitStatusOfGates(report);
      }),
    );
}
