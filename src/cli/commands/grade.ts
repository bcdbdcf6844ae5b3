import type { Command } from "commander";
import { spendingText } from "../print/costs.ts";
import { judgePlanText } from "../print/plan.ts";
import { exitStatusOf, reportText } from "../print/report.ts";
import { paragraphs } from "../print/text.ts";
import {
  type AgentFlags,
  addJudgeOptions,
  addTaskOptions,
  budgetOption,
  collect,
  type JudgeFlags,
  judgeChoice,
  type TaskFlags,
  taskChoice,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = TaskFlags &
  JudgeFlags &
  Pick<AgentFlags, "agent" | "budget" | "dryRun"> & {
    predictions?: string;
    predFile?: string;
    evaluation?: string;
    model?: string;
    name?: string;
  };

export function addGrade(program: Command): void {
  const grade = program
    .command("grade")
    .description("grade patches, reviews or answers that were made elsewhere, or put stored ones before another judge")
    .argument("<benchmark>")
    .option(
      "--predictions <file>",
      "SWE-bench's predictions, SWR-Bench's generation.jsonl, or SWE-QA's answers (a file or a folder)",
    )
    .option("--pred-file <file>", "the same as --predictions")
    .option("--evaluation <file>", "SWR-Bench's evaluation file, whose verdicts are taken as they are")
    .option("--name <name>", "what to call the run of a file (default: the file's name)")
    .option("--agent <agent>", "of the stored runs, only this agent's; repeatable", collect);
  addTaskOptions(
    addJudgeOptions(grade),
    "grade again, in place of stored grades",
    "also write the verdicts, as SWR-Bench's evaluation file or SWE-QA's scores",
  )
    .option("--model <model>", "the same as --judge")
    .addOption(budgetOption())
    .option("--dry-run", "call no model; print what the judge would cost")
    .addHelpText(
      "after",
      "\nExamples:\n  repotrial grade fix --predictions predictions.jsonl\n  repotrial grade review --judge openai/gpt-5",
    )
    .action((benchmark: string, flags: Flags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const { predictions = flags.predFile, judge = flags.model, evaluation, agent, budget, name } = flags;
        const options = {
          ...taskChoice(flags),
          ...judgeChoice({ ...flags, judge }),
          predictions,
          evaluation,
          agents: agent,
          name,
          budget,
        };
        if (flags.dryRun) {
          const plan = await library.planGrade(benchmark, options);
          return output.result(
            plan,
            `A dry run: no model was called. ${plan.judge ? judgePlanText(plan.judge) : "Grading would call none either."}`,
          );
        }
        const result = await library.grade(benchmark, options);
        output.result(result, paragraphs(reportText(result), spendingText(result)));
        process.exitCode = exitStatusOf(result);
      }),
    );
}
