import type { Command } from "commander";
import type { RunOptions } from "../../index.ts";
import { fileNames } from "../declared-help.ts";
import { wholeNumber } from "../option-values.ts";
import { planText } from "../print/plan.ts";
import { exitStatusOf, resultText } from "../print/report.ts";
import { addGateOptions, addVerdictOptions, type VerdictFlags, verdictChoice } from "../report-options.ts";
import {
  type AgentFlags,
  addAgentOptions,
  addJudgeOptions,
  addTaskOptions,
  agentChoice,
  type JudgeFlags,
  judgeChoice,
  type TaskFlags,
  taskChoice,
  verboseOption,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = AgentFlags & JudgeFlags & TaskFlags & VerdictFlags & Pick<RunOptions, "attempts" | "untilDecided">;

export function addRun(program: Command): void {
  const run = addGateOptions(addVerdictOptions(addJudgeOptions(addAgentOptions(program.command("run")))));
  addTaskOptions(run, {
    fresh: "run the agents again, in place of their stored attempts",
    outputFile: `also write the reviews or answers, as ${fileNames("work")}`,
  })
    .description("run agents on benchmarks, and grade their work")
    .argument("<benchmark...>")
    .option("--attempts <n>", "how often each agent tries each task (default: 1)", wholeNumber)
    .option("--until-decided", "stop once the comparison is settled, and drop agents that are surely behind")
    .addOption(verboseOption())
    .addHelpText("after", "\nExample:\n  repotrial run fix --agent claude-code --agent codex --attempts 3 --budget 50")
    .action((benchmarks: string[], flags: Flags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const options = {
          ...agentChoice(flags),
          ...judgeChoice(flags),
          ...taskChoice(flags),
          ...verdictChoice(flags),
          attempts: flags.attempts,
          untilDecided: flags.untilDecided,
        };
        if (flags.dryRun) {
          const plan = await library.plan(benchmarks, options);
          return output.result(plan, planText(plan));
        }
        const result = await library.run(benchmarks, options);
        output.result(result, resultText(result, command.optsWithGlobals()));
        process.exitCode = exitStatusOf(result);
      }),
    );
}
