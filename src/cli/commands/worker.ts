import type { Command } from "commander";
import { count } from "../../common/words.ts";
import type { WorkerOptions } from "../../index.ts";
import { jobsOption, queueOption, unsandboxedOption } from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addWorker(program: Command): void {
  program
    .command("worker")
    .description("do the jobs that build, run, grade and audit send to a queue, until stopped")
    .addOption(queueOption("the Valkey, Redis or PostgreSQL server to take jobs from").makeOptionMandatory())
    .addOption(jobsOption())
    .addOption(unsandboxedOption())
    .addHelpText("after", "\nExample:\n  repotrial worker --queue redis://10.0.0.5:6379 --jobs 4")
    .action(({ jobs, unsandboxed }: WorkerOptions, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const done = await library.worker({ jobs, unsandboxed });
        output.result(done, `The worker did ${count(done.jobs, "job")}.`);
      }),
    );
}
