import { type Command, Option } from "commander";
import type { BuildOptions, Built } from "../../index.ts";
import { declarations } from "../declarations.ts";
import { buildModelHelp, kindHelp, limitHelp, sourceHelp } from "../declared-help.ts";
import { list, wholeNumber } from "../option-values.ts";
import { type NextStep, nextStepsText } from "../print/next-steps.ts";
import { builtText, exitStatusOfBuild } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import {
  addProtocolOptions,
  addRetrievalOptions,
  addSourceOptions,
  budgetOption,
  jobsOption,
  queueOption,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = BuildOptions & { source?: string[] };

export function addBuild(program: Command): void {
  const build = addSourceOptions(program.command("build"))
    .description("make tasks from a repository's history and code, and check each one")
    .option("--kind <kind>", kindHelp())
    .option("--name <name>", "the benchmark's name (default: its kind)")
    .option("--limit <n>", limitHelp(), wholeNumber)
    .option("--candidates <n>", "look at only the latest n candidates", wholeNumber)
    .option("--since <date>", "only changes from this year, month or day on")
    .option("--retry", "try again the candidates that were dropped before")
    .addOption(
      new Option("--forge <type>", "read pull requests and issues (default: where there is a token)").choices([
        ...declarations.forges,
        "none",
      ]),
    )
    .option("--forge-url <url>", "the forge's address, if the remote does not tell")
    .option("--source <a,b>", sourceHelp(), list)
    .option("--from-run [benchmark]", "for review: make tasks of the graded attempts on a benchmark (default: fix)")
    .option("--model <model>", buildModelHelp())
    .option(
      "--unsandboxed",
      "for fix, with no sandbox: let the model run commands, and install a repository given by its URL",
    )
    .addOption(budgetOption())
    .option("--dry-run", "only find the candidates, and estimate what the model would cost")
    .addOption(jobsOption())
    .addOption(queueOption());
  addRetrievalOptions(addProtocolOptions(build))
    .addHelpText(
      "after",
      "\nExamples:\n  repotrial build ~/code/project --since 2022\n  repotrial build ~/code/project --kind review\n  repotrial build ~/code/project --kind qa",
    )
    .action((repo: string | undefined, { source, ...flags }: Flags, command: Command) =>
      withLibrary(command, repo, async (library, output) => {
        const built = await library.build(repo, { ...flags, sources: source });
        const settingsFile = built.repairs && (await output.saveFallbacks(built.repairs));
        const saved =
          settingsFile && `Read and keep the settings that the model added to ${settingsFile}, under fallbacks.`;
        const next = !built.plan && nextStepsText(nextSteps(built), command.optsWithGlobals());
        output.result(built, paragraphs(builtText(built), saved, next));
        process.exitCode = built.plan || built.spending?.stopped ? 0 : exitStatusOfBuild([built]);
      }),
    );
}

function nextSteps({ name, tasks, dropped }: Built): NextStep[] {
  const steps: NextStep[] = [];
  if (tasks.length + dropped.length > 0) steps.push(["See each one", ["tasks", name]]);
  if (tasks.length > 0) steps.push(["Run an agent", ["run", name, "--agent", "cmd:YOUR AGENT"]]);
  return steps;
}
