import { type Command, InvalidArgumentError } from "commander";
import { collect, score } from "./option-values.ts";

export interface VerdictFlags {
  metric?: string;
  margin?: number;
  baseline?: string;
  cutoff?: string;
  failUnder?: number;
}

export interface RunChoiceFlags {
  agent?: string[];
  pool?: boolean;
}

export function addVerdictOptions(command: Command): Command {
  return command
    .option(
      "--baseline <run>",
      "compare each agent only with this agent, this run, or its own `previous` run; exit with 3 if one is surely worse",
    )
    .option("--margin <points>", "also say whether an agent is no worse by more than this, and what it saves", points)
    .option("--metric <name>", "the metric that verdicts and gates use (default: the kind's main one)")
    .option("--cutoff <date>", "also split the scores at this date, where the models' training data ends");
}

export function addGateOptions(command: Command): Command {
  return command.option(
    "--fail-under <score>",
    "exit with 3 if an agent scores less than this, such as 0.4 or 40%",
    score,
  );
}

export function verdictChoice({ metric, margin, baseline, cutoff, failUnder }: VerdictFlags) {
  return { metric, margin, baseline, cutoff, failUnder };
}

export function addRunChoiceOptions(command: Command): Command {
  return command
    .option("--agent <run>", "compare only these: an agent, or a run's id or name; repeatable", collect)
    .option("--pool", "also decide over all the benchmarks as one");
}

export function runChoice({ agent, pool }: RunChoiceFlags) {
  return { agents: agent, pool };
}

function points(value: string): number {
  if (!/^(\d+\.?\d*|\.\d+)%?$/.test(value)) throw new InvalidArgumentError("It must be a number of points, such as 5.");
  return Number.parseFloat(value);
}
