import type { Command } from "commander";
import type { TaskChoice } from "../index.ts";
import { collect, list, seedNumber, wholeNumber } from "./option-values.ts";

export interface SubsetFlags extends Omit<TaskChoice, "tags" | "withoutTags" | "paths"> {
  tag?: string[];
  withoutTag?: string[];
  path?: string[];
}

export function addIdOptions(command: Command): Command {
  return command.option("--ids <a,b>", "only these tasks", list).option("--ignore-ids <a,b>", "not these tasks", list);
}

export function addSubsetOptions(command: Command): Command {
  return addIdOptions(command)
    .option("--only <subset>", "sound, verified, flagged or all (default: those with no known flaw)")
    .option("--tag <a,b>", "only tasks with one of these tags or flags; repeatable", collect)
    .option("--without-tag <a,b>", "no task with one of these tags or flags; repeatable", collect)
    .option("--path <glob>", "only tasks about this folder or these files; repeatable", collect)
    .option("--since <date>", "only tasks from this year, month or day on")
    .option("--until <date>", "only tasks up to the end of this year, month or day")
    .option("--sample <n>", "a sample of n tasks, with the same mix of size and area", wholeNumber)
    .option("--seed <n>", "another number draws another sample (default: 1)", seedNumber);
}

export function subsetChoice(flags: SubsetFlags): TaskChoice {
  const { ids, ignoreIds, only, tag, withoutTag, path, since, until, sample, seed } = flags;
  return { ids, ignoreIds, only, tags: tag, withoutTags: withoutTag, paths: path, since, until, sample, seed };
}
