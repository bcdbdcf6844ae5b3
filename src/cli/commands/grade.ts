import type { Command } from "commander";
import { declaredOptions } from "../declared-flags.ts";
import { fileNames } from "../declared-help.ts";
import { collect, pairs } from "../option-values.ts";
import { judgePlanText } from "../print/plan.ts";
import { exitStatusOf, resultText } from "../print/report.ts";
import {
  type AgentFlags,
  addJudgeOptions,
  addTaskOptions,
  budgetOption,
  type JudgeFlags,
  judgeChoice,
  type TaskFlags,
  taskChoice,
  unsandboxedOption,
  verboseOption,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = TaskFlags &
  JudgeFlags &
  Pick<AgentFlags, "agent" | "budget" | "dryRun" | "unsandboxed"> & {
    predictions?: string;
    datasetName?: string;
    split?: string;
    repo?: Record<string, string>;
    name?: string;
  };

export function addGrade(program: Command): void {
  const grade = program
    .command("grade")
    .description("grade patches, reviews or answers that were made elsewhere, or check and judge the stored ones")
    .argument("[benchmark]")
    .option("-p, --predictions <file>", fileNames("predictions"))
    .option("-d, --dataset-name <source>", "in place of a benchmark: import this first")
    .option("-s, --split <split>", "its split (default: test)")
    .option("--repo <owner/name=path>", "take one of its repositories from this clone or URL; repeatable", pairs)
    .option("--name <name>", "what to call the run of a file (default: the file's name)")
    .option("--agent <agent>", "of the stored runs, only this agent's; repeatable", collect);
  addTaskOptions(addJudgeOptions(grade), {
    fresh: "grade again, in place of stored grades",
    outputFile: `also write the verdicts, as ${fileNames("grades")}`,
  })
    .addOption(budgetOption())
    .option("--dry-run", "call no model; print what the judge would cost")
    .addOption(unsandboxedOption())
    .addOption(verboseOption())
    .addHelpText(
      "after",
      "\nExamples:\n  repotrial grade fix --predictions predictions.jsonl\n  repotrial grade verified --logs logs/run_evaluation/first\n  repotrial grade review --judge openai/gpt-6.1-sol",
    )
    .hook("preAction", (command) => {
      const { datasetName, dryRun, repo, split } = command.opts<Flags>();
      if ((command.args.length === 0) === (datasetName === undefined))
        command.error("error: name either a benchmark or --dataset-name");
      if (datasetName === undefined && (repo || split))
        command.error("error: --repo and --split go with --dataset-name");
      if (datasetName !== undefined && dryRun)
        command.error("error: a dry run stores nothing, so import the set first");
    })
    .action((named: string | undefined, flags: Flags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const { datasetName = "", split, repo: repositories } = flags;
        const benchmark = named ?? (await library.import(datasetName, { split, repositories, beside: true })).name;
        const options = {
          ...taskChoice(flags),
          ...judgeChoice(flags),
          ...declaredOptions(command),
          predictions: flags.predictions,
          agents: flags.agent,
          name: flags.name,
          budget: flags.budget,
          unsandboxed: flags.unsandboxed,
        };
        if (flags.dryRun) {
          const plan = await library.planGrade(benchmark, options);
          const judging = plan.judge ? judgePlanText(plan.judge) : "Grading would call none either.";
          return output.result(plan, `A dry run: no model was called. ${judging}`);
        }
        const result = await library.grade(benchmark, options);
        output.result(result, resultText(result, command.optsWithGlobals()));
        process.exitCode = exitStatusOf(result);
      }),
    );
}
