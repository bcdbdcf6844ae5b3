import type { Command } from "commander";
import type { RunOptions } from "../../index.ts";
import { spendingText } from "../print/costs.ts";
import { planText } from "../print/plan.ts";
import { exitStatusOf, reportText } from "../print/report.ts";
import { paragraphs } from "../print/text.ts";
import {
  type AgentFlags,
  addAgentOptions,
  agentChoice,
  idsOption,
  jobsOption,
  wholeNumber,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addRun(program: Command): void {
  addAgentOptions(program.command("run"))
    .description("run agents on benchmarks, and grade what they leave")
    .argument("<benchmark...>")
    .option("--attempts <n>", "tries at each task (default: 1)", wholeNumber)
    .option("--fresh", "run the agents again, in place of their stored attempts")
    .addOption(idsOption())
    .addOption(jobsOption())
    .addHelpText("after", "\nExample:\n  repotrial run fix --agent claude-code --agent codex --attempts 3 --budget 50")
    .action((benchmarks: string[], flags: AgentFlags & Omit<RunOptions, "agents">, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const { attempts, fresh, ids, jobs } = flags;
        const options = { ...agentChoice(flags), attempts, fresh, ids, jobs };
        if (flags.dryRun) {
          const plan = await library.plan(benchmarks, options);
          return output.result(plan, planText(plan));
        }
        const result = await library.run(benchmarks, options);
        output.result(result, paragraphs(reportText(result), spendingText(result)));
        process.exitCode = exitStatusOf(result);
      }),
    );
}
