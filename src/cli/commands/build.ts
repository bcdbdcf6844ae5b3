import type { Command } from "commander";
import { shellWord } from "../../core/words.ts";
import type { BuildOptions } from "../../index.ts";
import { exitStatusOfBuild, yieldText } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import { addSourceOptions, jobsOption, wholeNumber } from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addBuild(program: Command): void {
  addSourceOptions(program.command("build"))
    .description("mine tasks from a history, and prove each one")
    .option("--kind <kind>", "the kind of task", "fix")
    .option("--name <name>", "the benchmark's name (default: its kind)")
    .option("--limit <n>", "stop at this many tasks, newest first", wholeNumber)
    .option("--candidates <n>", "look at only the latest n candidates", wholeNumber)
    .option("--since <date>", "only changes from this year, month or day on")
    .option("--retry", "prove again the candidates that were dropped before")
    .addOption(jobsOption())
    .addHelpText("after", "\nExample:\n  repotrial build ~/code/project --since 2022")
    .action((repo: string | undefined, options: BuildOptions, command: Command) =>
      withLibrary(command, repo, async (library, output) => {
        const list = await library.build(repo, options);
        const name = shellWord(list.name);
        const next = [
          ...(list.tasks.length + list.dropped.length > 0 ? [`See each one:  repotrial tasks ${name}`] : []),
          ...(list.tasks.length > 0 ? [`Run an agent:  repotrial run ${name} --agent 'cmd:YOUR AGENT'`] : []),
        ];
        output.result(list, paragraphs(yieldText(list), next.join("\n")));
        process.exitCode = exitStatusOfBuild([list]);
      }),
    );
}
