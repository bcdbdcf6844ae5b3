import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { shellWord } from "../../common/shell-word.ts";
import type { SourceOptions, Tried } from "../../index.ts";
import { DEFAULT_KIND } from "../declared-help.ts";
import { wholeNumber } from "../option-values.ts";
import { spendingText } from "../print/costs.ts";
import { planText } from "../print/plan.ts";
import { exitStatusOf, reportText } from "../print/report.ts";
import { surveyText } from "../print/survey.ts";
import { exitStatusOfBuild, yieldText } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import {
  type AgentFlags,
  addAgentOptions,
  addJudgeOptions,
  addSourceOptions,
  agentChoice,
  type JudgeFlags,
  jobsOption,
  judgeChoice,
  type SharedOptions,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

const MAIN = fileURLToPath(new URL("../main.js", import.meta.url));

type Flags = SharedOptions &
  SourceOptions &
  AgentFlags &
  JudgeFlags & { example?: boolean; limit?: number; jobs?: number };

/** `fromCheckout` is `npm start`: the example is then the default, and `repotrial` is not on the path. */
export function addTry(program: Command, fromCheckout: boolean): void {
  addJudgeOptions(addAgentOptions(addSourceOptions(program.command("try"))))
    .description("survey, build a few recent tasks of each kind, run the controls and any --agent, and report")
    .option("--limit <n>", "how many tasks of each kind to take (default: 3)", wholeNumber)
    .option("--example", "use a small generated repository")
    .addOption(jobsOption())
    .addHelpText("after", "\nExample:\n  repotrial try ~/code/project --agent claude-code --budget 5")
    .action(async (given: string | undefined, _options, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      if (given !== undefined && flags.example) command.error("error: --example takes the place of a repository");
      const isExample = given === undefined && (flags.example || fromCheckout);
      await withLibrary(command, given, async (library, output) => {
        const repo = isExample ? await example(flags.store) : (given ?? ".");
        const { rev, strict, limit, jobs, dryRun } = flags;
        const onSurvey = (survey: Tried["survey"]) => output.text(`${surveyText(survey, false)}\n`);
        const tried = await library.try(repo, {
          ...agentChoice(flags),
          ...judgeChoice(flags),
          rev,
          strict,
          limit,
          jobs,
          dryRun,
          onSurvey,
        });
        const executable = fromCheckout ? `node ${shellWord(relative(".", MAIN))}` : "repotrial";
        const next = nextSteps(tried, repo, flags, executable);
        output.result(
          tried,
          paragraphs(
            ...tried.built.map(yieldText),
            reportText(tried),
            spendingText(tried),
            tried.plan && planText(tried.plan),
            next,
          ),
        );
        process.exitCode = exitStatusOfBuild(tried.built) || exitStatusOf(tried);
      });
    });
}

async function example(store = ".repotrial"): Promise<string> {
  const { createExample } = await import("../example/create-example.ts");
  return createExample(join(store, "example"));
}

function nextSteps(
  { built, benchmarks }: Tried,
  repo: string,
  { store, rev, strict, unsandboxed }: Flags,
  program: string,
): string | undefined {
  const list = built.find(({ tasks }) => tasks.length > 0) ?? built[0];
  if (!list || list.candidates === 0) return undefined;
  const line = (...words: string[]) =>
    `${program} ${[...words, ...(store ? ["--store", store] : [])].map(shellWord).join(" ")}`;
  const buildFlags: string[] = [];
  if (list.kind !== DEFAULT_KIND) buildFlags.push("--kind", list.kind);
  if (rev) buildFlags.push("--rev", rev);
  if (strict) buildFlags.push("--strict");
  if (unsandboxed) buildFlags.push("--unsandboxed");
  const steps = [
    `See the tasks:   ${line("tasks", list.name)}`,
    `Build them all:  ${line("build", repo, ...buildFlags)}`,
    `Find agents:     ${program} doctor`,
    `Run your agent:  ${line("run", list.name, "--agent", "cmd:YOUR AGENT")}`,
  ];
  const controls =
    "gold hands in the known answer and none does nothing: they show that the tasks can be passed, and are not passed for free.";
  return paragraphs(benchmarks.length > 0 && controls, steps.join("\n"));
}
