import type { Command } from "commander";
import { UserError } from "../domain/errors.ts";

/** Flags of SWE-bench's harness that stand for ours with underscores. */
const SAME = /^--(predictions_path|instance_ids|max_workers|run_id|report_dir|dataset_name)(?==|$)/;
const RENAMED: Record<string, string> = { "-id": "--run-id", "-j": "--jobs", "--workers": "--jobs" };

const OFF = /^(false|f|no|n|0)$/i;
const IMAGES = "Tasks run in the image that their row names. With `official.images: false`, environments are built.";

/** Its other flags, which all take a value: the values that change no verdict, and what to do in place of the rest. */
const OTHERS: Record<string, [RegExp, string?]> = {
  cache_level: [/^/],
  clean: [/^/],
  force_rebuild: [/^/],
  open_file_limit: [/^/],
  env_image_tag: [/^/],
  namespace: [/^swebench$/, IMAGES],
  instance_image_tag: [/^latest$/, IMAGES],
  modal: [OFF, "Tasks run on this machine."],
  rewrite_reports: [OFF, "Grade the logs again with --logs DIR."],
};

/**
 * Lets a command line that was written for the public sets' own scripts be used as it is. `note` is told of the flags
 * that do nothing. What follows `--`, or is the value of one of `program`'s options, stays as it was typed.
 */
export function inOurSpelling(args: string[], note: (text: string) => void, program?: Command): string[] {
  const [rest, words, idle, operands]: [string[], string[], string[], string[]] = [[...args], [], [], []];
  const takesValue = (flag: string) =>
    [program, program?.commands.find((one) => one.name() === operands[0])].some((command) =>
      command?.options.some(({ long, short, required }) => required && (flag === long || flag === short)),
    );
  while (rest.length > 0 && rest[0] !== "--") {
    const word = respelled(rest.shift() as string);
    const [command = "", benchmark] = operands;
    const [, name = "", attached] = /^--(\w+)(?:=(.*))?$/s.exec(word) ?? [];
    const [harmless, next = ""] = (command === "grade" && Object.hasOwn(OTHERS, name) && OTHERS[name]) || [];
    if (harmless) {
      const value = attached ?? rest.shift() ?? "";
      if (!harmless.test(value)) throw new UserError("wrong-usage", `--${name} ${value} is not supported.`, next);
      idle.push(`--${name}`);
      continue;
    }
    words.push(word, ...rest.splice(0, Number(takesValue(word))));
    if (!word.startsWith("-")) operands.push(word);
    // SWR-Bench's scripts take several ids after this flag. Until the benchmark is named, the next word may be that.
    if (word === "--ignore-ids" && benchmark && ["run", "grade"].includes(command))
      while (rest[0]?.startsWith("-") === false) words.push(word, rest.shift() as string);
  }
  if (idle.length > 0)
    note(`Without effect here: ${idle.join(", ")}. Images that are pulled stay until you remove them.`);
  return [...words, ...rest];
}

function respelled(word: string): string {
  return (Object.hasOwn(RENAMED, word) && RENAMED[word]) || word.replace(SAME, (flag) => flag.replaceAll("_", "-"));
}
