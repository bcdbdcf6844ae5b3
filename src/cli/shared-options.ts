import { type Command, InvalidArgumentError, Option } from "commander";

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
}

export interface LimitFlags {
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

export function addAgentOptions(command: Command): Command {
  const agents =
    "gold, none, PROGRAM[:MODEL], loop:MODEL, 'cmd:SHELL LINE', a model or a name from the settings; repeatable";
  return command
    .option("--agent <agent>", agents, collect)
    .option("--model <model>", "provider/id, for the agents that name none; repeatable, for a run with each", collect)
    .option("--budget <dollars>", "the most that this command may spend", amount)
    .option("--dry-run", "call no model; print the attempts, their likely cost and what they could show")
    .option("--mount <path>", "a file or folder that the agents may read; repeatable", collect)
    .option("--env <name>", "a variable to pass on to the agents; repeatable", collect)
    .option("--timeout <seconds>", "the time for one attempt (default: 1800)", wholeNumber)
    .option("--max-steps <n>", "calls to a model in one attempt (default: 100 for loop, else no limit)", wholeNumber)
    .option("--max-cost <dollars>", "the cost of one attempt", amount)
    .option("--allow-host <host>", "a host that the agents may reach beside their models; repeatable", collect)
    .option("--unsandboxed", "run agents as plain processes, which see this machine and its network");
}

export function agentChoice({ agent, model, mount, env, allowHost, unsandboxed, budget }: AgentFlags) {
  return { agents: agent, models: model, mounts: mount, env, hosts: allowHost, unsandboxed, budget };
}

export function addSourceOptions(command: Command): Command {
  return command
    .argument("[repo]", "a work tree, a bare repository, a git URL or owner/name (default: the current folder)")
    .option("--rev <revision>", "read the history of this branch, tag or commit (default: HEAD)")
    .option("--strict", "take only changes that resolve an issue, as SWE-bench does");
}

export function jobsOption(): Option {
  return new Option("--jobs <n>", "how many jobs run at once (default: the cores, at most 8)").argParser(wholeNumber);
}

export function idsOption(): Option {
  return new Option("--ids <a,b>", "only these tasks").argParser((value, earlier: string[] = []) => {
    const ids = value.split(/[\s,]+/).filter(Boolean);
    if (ids.length === 0) throw new InvalidArgumentError("It names no task.");
    return [...earlier, ...ids];
  });
}

export function wholeNumber(value: string): number {
  if (!/^\d{1,6}$/.test(value) || Number(value) === 0)
    throw new InvalidArgumentError("It must be a whole number from 1 to 999999.");
  return Number(value);
}

function amount(value: string): number {
  if (!/^\$?(\d{1,9}\.?\d*|\.\d+)$/.test(value))
    throw new InvalidArgumentError("It must be an amount in US dollars, such as 50 or 2.50.");
  return Number(value.replace("$", ""));
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
