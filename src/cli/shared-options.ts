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
  timeout?: number;
}

export function addSharedOptions(program: Command): void {
  program
    .option("--store <dir>", "where results live (default: .repotrial)")
    .option("--settings <file>", "the settings file (default: repotrial.yaml)")
    .option("--json", "print one JSON document");
}

export function addAgentOptions(command: Command, required: boolean): Command {
  const agent = new Option("--agent <agent>", "gold, none, 'cmd:SHELL LINE' or a name from the settings; repeatable");
  return command
    .addOption(agent.argParser(collect).makeOptionMandatory(required))
    .option("--mount <path>", "a file or folder that the agents may read; repeatable", collect)
    .option("--env <name>", "a variable to pass on to the agents; repeatable", collect)
    .option("--timeout <seconds>", "the time for one attempt (default: 1800)", wholeNumber)
    .option("--unsandboxed", "run agents as plain processes, which see this machine and its network");
}

export function agentChoice({ agent = [], mount, env, unsandboxed }: AgentFlags) {
  return { agents: agent, mounts: mount, env, unsandboxed };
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

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
