import type { Command } from "commander";
import type { AuditOptions } from "../../index.ts";
import { auditText } from "../print/audit.ts";
import { budgetOption, jobsOption, promptOption, queueOption, unsandboxedOption } from "../shared-options.ts";
import { addSubsetOptions, type SubsetFlags, subsetChoice } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

export function addAudit(program: Command): void {
  addSubsetOptions(program.command("audit"))
    .description("find the weak, unfair, leaky, thin and flaky tasks")
    .argument("<benchmark>")
    .option("--quick", "leave out the checks that run tests")
    .option("--model <model>", "for fix: also ask this model of each task, and have it rewrite thin and leaky briefs")
    .option("--no-repair", "with --model: leave the briefs as they are")
    .addOption(promptOption())
    .addOption(budgetOption())
    .option("--dry-run", "check nothing; print what the model would cost")
    .option("--fresh", "check again what has a stored result")
    .addOption(jobsOption())
    .addOption(queueOption())
    .addOption(unsandboxedOption())
    .addHelpText("after", "\nExample:\n  repotrial audit fix\n  repotrial run fix --only verified --agent claude-code")
    .action((benchmark: string, flags: AuditOptions & SubsetFlags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const audited = await library.audit(benchmark, { ...flags, ...subsetChoice(flags) });
        output.result(audited, auditText(audited));
        const isUnchecked = audited.tasks.some(({ unchecked }) => unchecked.length > 0);
        process.exitCode = isUnchecked && !audited.plan && !audited.spending?.stopped ? 1 : 0;
      }),
    );
}
