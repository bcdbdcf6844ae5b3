import type { Command } from "commander";
import type { RunOptions } from "../../index.ts";
import { exitStatusOf, reportText } from "../print/report.ts";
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
  addAgentOptions(program.command("run"), true)
    .description("run agents on benchmarks, and grade what they leave")
    .argument("<benchmark...>")
    .option("--attempts <n>", "tries at each task (default: 1)", wholeNumber)
    .option("--fresh", "run the agents again, in place of their stored attempts")
    .addOption(idsOption())
    .addOption(jobsOption())
    .addHelpText("after", "\nExample:\n  repotrial run fix --agent none --agent 'cmd:~/bin/my-agent' --attempts 3")
    .action((benchmarks: string[], flags: AgentFlags & Omit<RunOptions, "agents">, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const { attempts, fresh, ids, jobs } = flags;
        const report = await library.run(benchmarks, { ...agentChoice(flags), attempts, fresh, ids, jobs });
        output.result(report, reportText(report));
        process.exitCode = exitStatusOf(report);
      }),
    );
}
