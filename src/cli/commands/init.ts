import type { Command } from "commander";
import type { Initialized, InitOptions, SourceOptions } from "../../index.ts";
import { askComparison } from "../ask-comparison.ts";
import { kindWords } from "../declared-help.ts";
import { initializedText } from "../print/initialized.ts";
import { type NextStep, nextStepsText } from "../print/next-steps.ts";
import { paragraphs } from "../print/text.ts";
import { addSourceOptions, type SharedOptions, sourceWords } from "../shared-options.ts";
import { findSettingsFile, withLibrary } from "../with-library.ts";

type Flags = SharedOptions & SourceOptions & { path?: string[]; yes?: boolean };

export function addInit(program: Command): void {
  addSourceOptions(program.command("init"))
    .description("look at the repository and the installed agents, write repotrial.yaml, and plan a first comparison")
    .option("--yes", "ask nothing, even on a terminal")
    .addHelpText("after", "\nExample:\n  repotrial init ~/code/project")
    .action((repo: string | undefined, _options, command: Command) =>
      withLibrary(command, repo, async (library, output, signal) => {
        const flags = command.optsWithGlobals<Flags>();
        const mayAsk = process.stdin.isTTY && process.stderr.isTTY && !flags.yes && !flags.json;
        const choose: InitOptions["choose"] = (suggested, offered) =>
          askComparison(suggested, offered, { input: process.stdin, output: process.stderr, signal });
        const result = await library.init(repo, {
          rev: flags.rev,
          strict: flags.strict,
          file: flags.settings ?? findSettingsFile(repo),
          choose: mayAsk ? choose : undefined,
        });
        // `run` takes no repository, so it would not find the settings that lie in one.
        const settings = flags.settings ?? (result.file === findSettingsFile() ? undefined : result.file);
        const next = nextStepsText(nextSteps(result, repo, flags), { ...flags, ...(settings && { settings }) });
        output.result(result, paragraphs(initializedText(result), next));
      }),
    );
}

function nextSteps({ comparison }: Initialized, repo: string | undefined, flags: Flags): NextStep[] {
  if (!comparison) return [];
  const { kind, tasks, agents, budget } = comparison;
  const source = [...(repo === undefined ? [] : [repo]), ...sourceWords(flags)];
  const named = (agents.length > 0 ? agents : ["cmd:YOUR AGENT"]).flatMap((agent) => ["--agent", agent]);
  const limit = budget === null ? [] : ["--budget", `${budget}`];
  return [
    ["Build the tasks", ["build", ...source, ...kindWords(kind), "--limit", `${tasks}`]],
    ["Run the agents", ["run", kind, ...named, ...limit]],
  ];
}
