import type { Command } from "commander";
import { score } from "./option-values.ts";

export function addCutoffOption(command: Command): Command {
  return command.option("--cutoff <date>", "also split the scores at this date, where the models' training data ends");
}

export function addGateOptions(command: Command): Command {
  return command
    .option("--fail-under <score>", "exit with 3 if an agent scores less, such as 0.4 or 40%", score)
    .option(
      "--baseline <run>",
      "exit with 3 if an agent is surely behind this agent, this run, or its own `previous` run",
    );
}
