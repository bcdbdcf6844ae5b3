import type { Command } from "commander";
import { reportText } from "../print/report.ts";
import { withLibrary } from "../with-library.ts";

export function addReport(program: Command): void {
  program
    .command("report")
    .description("print each run's score with its interval, and errors apart")
    .argument("[benchmark...]", "(default: all)")
    .addHelpText("after", "\nExample:\n  repotrial report fix --json")
    .action((benchmarks: string[], _options, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const report = await library.report(benchmarks);
        output.result(report, reportText(report));
      }),
    );
}
