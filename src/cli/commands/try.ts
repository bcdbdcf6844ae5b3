import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { shellWord } from "../../common/shell-word.ts";
import type { SourceOptions, Tried } from "../../index.ts";
import { kindWords } from "../declared-help.ts";
import { wholeNumber } from "../option-values.ts";
import { type NextStep, nextStepsText } from "../print/next-steps.ts";
import { exitStatusOf } from "../print/report.ts";
import { surveyText } from "../print/survey.ts";
import { exitStatusOfBuild } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import { triedText } from "../print/tried.ts";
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
  sourceWords,
  verboseOption,
} from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

const MAIN = fileURLToPath(new URL("../main.js", import.meta.url));

type Flags = SharedOptions &
  SourceOptions &
  AgentFlags &
  JudgeFlags & { example?: boolean; limit?: number; jobs?: number; verbose?: boolean };

/** `fromCheckout` is `npm start`: the example is then the default, and `repotrial` is not on the path. */
export function addTry(program: Command, fromCheckout: boolean): void {
  addJudgeOptions(addAgentOptions(addSourceOptions(program.command("try"))))
    .description("build a few recent tasks of each kind, check them, and run any --agent on them")
    .option("--limit <n>", "how many tasks of each kind to take (default: 3)", wholeNumber)
    .option("--example", "use a small generated repository")
    .addOption(jobsOption())
    .addOption(verboseOption())
    .addHelpText("after", "\nExample:\n  repotrial try ~/code/project --agent claude-code --budget 5")
    .action(async (given: string | undefined, _options, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      if (given !== undefined && flags.example) command.error("error: --example takes the place of a repository");
      const isExample = given === undefined && (flags.example || fromCheckout);
      await withLibrary(command, given, async (library, output) => {
        const repo = isExample ? await example(flags.store) : (given ?? ".");
        const { rev, strict, limit, jobs, dryRun } = flags;
        const onSurvey = (survey: Tried["survey"]) => output.text(`${surveyText(survey, flags.verbose)}\n`);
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
        const next = nextStepsText(nextSteps(tried, repo, flags), flags, executable);
        output.result(tried, paragraphs(triedText(tried, flags.verbose), next));
        process.exitCode = exitStatusOfBuild(tried.built) || exitStatusOf(tried);
      });
    });
}

async function example(store = ".repotrial"): Promise<string> {
  const { createExample } = await import("../example/create-example.ts");
  return createExample(join(store, "example"));
}

function nextSteps({ built }: Tried, repo: string, flags: Flags): NextStep[] {
  const list = built.find(({ tasks }) => tasks.length > 0) ?? built[0];
  if (!list || list.candidates === 0) return [];
  const sourceFlags = sourceWords(flags);
  const buildFlags = [...kindWords(list.kind), ...sourceFlags, ...(flags.unsandboxed ? ["--unsandboxed"] : [])];
  return [
    ["See the tasks", ["tasks", list.name]],
    ["Build them all", ["build", repo, ...buildFlags]],
    ["Run your agent", ["run", list.name, "--agent", "cmd:YOUR AGENT"]],
    ["Plan a comparison", ["init", repo, ...sourceFlags]],
  ];
}
