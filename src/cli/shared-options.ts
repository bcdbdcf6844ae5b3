import { type Command, Option } from "commander";
import type { SourceOptions } from "../index.ts";
import { amount, collect, list, numbers, pairs, wholeNumber } from "./option-values.ts";
import { addSubsetOptions, type SubsetFlags, subsetChoice } from "./subset-options.ts";

export interface SharedOptions {
  store?: string;
  settings?: string;
  json?: boolean;
}

export interface AgentFlags {
  agent?: string[];
  mount?: string[];
  env?: string[];
  unsandboxed?: boolean;
  model?: string[];
  allowHost?: string[];
  budget?: number;
  dryRun?: boolean;
  drafts?: number[];
  drafter?: string[];
}

export interface JudgeFlags {
  judge?: string | string[];
  measure?: string[];
  protocol?: string;
  embedder?: string;
  retrieval?: string;
}

export interface TaskFlags extends SubsetFlags {
  jobs?: number;
  fresh?: boolean;
  outputFile?: string;
}

/** Flags that stand for settings. */
export interface SettingFlags {
  queue?: string;
  forge?: string;
  forgeUrl?: string;
  path?: string[];
  prompt?: Record<string, string>;
  timeout?: number;
  maxSteps?: number;
  maxCost?: number;
}

export function addSharedOptions(program: Command): void {
  program
    .option("--store <dir>", "where results live (default: .repotrial)")
    .option("--settings <file>", "the settings file (default: repotrial.yaml)")
    .option("--json", "print one JSON document");
}

export function addRetrievalOptions(command: Command): Command {
  return command
    .option("--embedder <model>", "an embedding model to search with")
    .option("--retrieval <how>", "lexical, dense or fused (default: lexical, and fused with --embedder)");
}

export function addAgentOptions(command: Command): Command {
  const agents =
    "a program such as claude-code or codex:MODEL, loop:MODEL, 'cmd:SHELL LINE', a name from the settings, a baseline, a model, gold or none; repeatable";
  command
    .option("--agent <agent>", agents, collect)
    .option("--model <model>", "provider/id, for the agents that name none; repeatable, for a run with each", collect)
    .addOption(budgetOption())
    .option("--dry-run", "call no model; print the attempts, their likely cost and what they could show")
    .option("--mount <path>", "a file or folder that the agents may read; repeatable", collect)
    .option("--env <name>", "a variable to pass on to the agents; repeatable", collect)
    .option("--timeout <seconds>", "the most time for one attempt (default: 1800)", wholeNumber)
    .option(
      "--max-steps <n>",
      "the most calls to a model in one attempt (default: 100 for loop, else no limit)",
      wholeNumber,
    )
    .option("--max-cost <dollars>", "the most that one attempt may cost", amount)
    .option("--allow-host <host>", "a host that the agents may reach beside their models; repeatable", collect)
    .option("--drafts <n,m>", "for multi-review: how many drafts it merges, with a run for each (default: 5)", numbers)
    .option("--drafter <agent>", "for multi-review: who writes the drafts; repeatable (default: pr-review)", collect)
    .option(
      "--unsandboxed",
      "run agents as plain processes, which see this machine and its network; with no sandbox, also install a URL or an import",
    );
  return addRetrievalOptions(command);
}

export function unsandboxedOption(): Option {
  return new Option(
    "--unsandboxed",
    "with no sandbox, install and test a repository that came from a URL or an import",
  );
}

export function agentChoice({ agent, model, mount, env, allowHost, unsandboxed, budget, drafts, drafter }: AgentFlags) {
  return {
    agents: agent,
    models: model,
    mounts: mount,
    env,
    hosts: allowHost,
    unsandboxed,
    budget,
    drafts,
    drafters: drafter,
  };
}

export function addJudgeOptions(command: Command): Command {
  return addProtocolOptions(command)
    .option(
      "--judge <model>",
      "the model that judges reviews, answers and patches (default: none, and only lines and names are matched); repeatable",
      collect,
    )
    .option("--measure <a,b>", "for reviews: also bleu, rating or causes, shown apart from the score", list);
}

export function judgeChoice({ judge, measure, protocol, embedder, retrieval }: JudgeFlags) {
  return { judge, measures: measure, protocol, embedder, retrieval };
}

export function addProtocolOptions(command: Command): Command {
  return command
    .option("--protocol <name>", "paper: keep to the paper's parameters and counting")
    .addOption(promptOption());
}

export function promptOption(): Option {
  return new Option("--prompt <name=file>", "take a prompt, such as review/plain, from a file; repeatable").argParser(
    pairs,
  );
}

export function addTaskOptions(command: Command, help: { fresh: string; outputFile: string }): Command {
  return addSubsetOptions(command)
    .addOption(jobsOption())
    .addOption(queueOption())
    .option("--fresh", help.fresh)
    .option("--output-file <file>", help.outputFile);
}

export function taskChoice(flags: TaskFlags) {
  const { jobs, fresh, outputFile } = flags;
  return { ...subsetChoice(flags), jobs, fresh, outputFile };
}

export function verboseOption(description = "print every table, and not only the verdict and the scores"): Option {
  return new Option("--verbose", description);
}

export function budgetOption(): Option {
  return new Option("--budget <dollars>", "the most that this command may spend").argParser(amount);
}

export function addSourceOptions(command: Command): Command {
  return command
    .argument("[repo]", "a work tree, a bare repository, a git URL or owner/name (default: the current folder)")
    .option("--rev <revision>", "read the history of this branch, tag or commit (default: HEAD)")
    .option("--path <folder>", "take only the changes to this part of the repository; repeatable", collect)
    .option("--strict", "take only changes that resolve an issue, as SWE-bench does");
}

/** Those flags as they were given, for a command that is suggested next. */
export function sourceWords({ rev, path = [], strict }: SourceOptions & Pick<SettingFlags, "path">): string[] {
  return [
    ...(rev ? ["--rev", rev] : []),
    ...path.flatMap((folder) => ["--path", folder]),
    ...(strict ? ["--strict"] : []),
  ];
}

export function jobsOption(): Option {
  return new Option("--jobs <n>", "how many jobs run at once (default: the cores, at most 8)").argParser(wholeNumber);
}

export function queueOption(
  description = "send the jobs to the workers on this Valkey, Redis or PostgreSQL server",
): Option {
  return new Option("--queue <url>", description).env("REPOTRIAL_QUEUE");
}
