import { type Command, Option } from "commander";
import { shellWord } from "../../common/words.ts";
import type { BuildOptions } from "../../index.ts";
import { list, seedNumber, wholeNumber } from "../option-values.ts";
import { builtText, exitStatusOfBuild } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import {
  addMethodOptions,
  addRetrievalOptions,
  addSourceOptions,
  budgetOption,
  jobsOption,
  queueOption,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = Omit<BuildOptions, "fromRun"> & { source?: string[]; fromRun?: string | true };

export function addBuild(program: Command): void {
  const build = addSourceOptions(program.command("build"))
    .description("mine tasks from a history, and prove each one")
    .option("--kind <kind>", "the kind of task: fix, review or qa (default: fix)")
    .option("--name <name>", "the benchmark's name (default: its kind)")
    .option("--limit <n>", "stop at this many tasks, newest first (default: all, and 48 for qa)", wholeNumber)
    .option("--candidates <n>", "look at only the latest n candidates", wholeNumber)
    .option("--since <date>", "only changes from this year, month or day on")
    .option("--retry", "prove again the candidates that were dropped before")
    .addOption(
      new Option("--forge <type>", "read pull requests and issues (default: where there is a token)").choices([
        "github",
        "gitlab",
        "none",
      ]),
    )
    .option("--forge-url <url>", "the forge's address, if the remote does not tell")
    .option(
      "--source <a,b>",
      "for fix: tested, untested; for review: defects, reviews; for qa: computed, model, own (default: by what is given)",
      list,
    )
    .option("--from-run [benchmark]", "for review: make tasks of the graded attempts on a benchmark (default: fix)")
    .option(
      "--model <model>",
      "the model that repairs environments and writes tests for fix, reads discussions for review, or writes questions for qa",
    )
    .option(
      "--unsandboxed",
      "for fix, with no sandbox: let the model run commands, and install a repository given by its URL",
    )
    .option("--questions <file>", "for qa: your own questions, as CSV or JSON Lines")
    .option("--templates <file>", "for qa: your own templates, as CSV or JSON Lines")
    .option("--tickets <file>", "for qa: issues to learn what people ask from, in place of the forge's")
    .addOption(
      new Option("--mix <mix>", "for qa: which questions a model writes (default: balanced)").choices([
        "balanced",
        "issues",
      ]),
    )
    .option("--seed <n>", "for qa: another number draws other questions (default: 1)", seedNumber)
    .addOption(budgetOption())
    .option("--dry-run", "only find the candidates, and estimate what the model would cost")
    .addOption(jobsOption())
    .addOption(queueOption());
  addRetrievalOptions(addMethodOptions(build))
    .addHelpText(
      "after",
      "\nExamples:\n  repotrial build ~/code/project --since 2022\n  repotrial build ~/code/project --kind review\n  repotrial build ~/code/project --kind qa",
    )
    .action((repo: string | undefined, { source, fromRun, ...flags }: Flags, command: Command) =>
      withLibrary(command, repo, async (library, output) => {
        const built = await library.build(repo, {
          ...flags,
          sources: source,
          fromRun: fromRun === true ? "fix" : fromRun,
        });
        const name = shellWord(built.name);
        const saved = built.repairs && (await output.saveFallbacks(built.repairs));
        const next = [
          ...(saved ? [`Read and keep the settings that the model added to ${saved}, under fallbacks.`] : []),
          ...(built.tasks.length + built.dropped.length > 0 ? [`See each one:  repotrial tasks ${name}`] : []),
          ...(built.tasks.length > 0 ? [`Run an agent:  repotrial run ${name} --agent 'cmd:YOUR AGENT'`] : []),
        ];
        output.result(built, paragraphs(builtText(built), !built.plan && next.join("\n")));
        process.exitCode = built.plan || built.spending?.stopped ? 0 : exitStatusOfBuild([built]);
      }),
    );
}
