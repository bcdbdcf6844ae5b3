import { UserError } from "../core/errors.ts";

/** Flags of SWE-bench's harness that stand for ours with underscores. */
const SAME = /^--(predictions_path|instance_ids|max_workers|run_id|report_dir|dataset_name)(?==|$)/;
const RENAMED: Record<string, string> = { "-id": "--run-id", "-j": "--jobs", "--workers": "--jobs" };

const OFF = /^(false|f|no|n|0)$/i;
const IMAGES = "Tasks run in the image that their row names. With `official.images: false`, environments are built.";

/** Its other flags, which all take a value: the values that change no verdict, and what to do in place of the rest. */
const OTHERS: Record<string, [RegExp, string?]> = {
  ...{ cache_level: [/^/], clean: [/^/], force_rebuild: [/^/], open_file_limit: [/^/], env_image_tag: [/^/] },
  namespace: [/^swebench$/, IMAGES],
  instance_image_tag: [/^latest$/, IMAGES],
  modal: [OFF, "Tasks run on this machine."],
  rewrite_reports: [OFF, "Grade the logs again with --logs DIR."],
};

/** Lets a command line that was written for that harness be used as it is. `note` is told of the flags that do nothing. */
export function inOurSpelling(args: string[], note: (text: string) => void): string[] {
  if (!args.includes("grade")) return args.map(respelled);
  const [words, idle]: [string[], string[]] = [[], []];
  for (let at = 0; at < args.length; at++) {
    const [, name = "", attached] = /^--(\w+)(?:=(.*))?$/s.exec(args[at] as string) ?? [];
    const [harmless, next = ""] = (Object.hasOwn(OTHERS, name) && OTHERS[name]) || [];
    if (!harmless) {
      words.push(respelled(args[at] as string));
      continue;
    }
    const value = attached ?? args[++at] ?? "";
    if (!harmless.test(value)) throw new UserError("wrong-usage", `--${name} ${value} is not supported.`, next);
    idle.push(`--${name}`);
  }
  if (idle.length > 0)
    note(`Without effect here: ${idle.join(", ")}. Images that are pulled stay until you remove them.`);
  return words;
}

function respelled(word: string): string {
  return (Object.hasOwn(RENAMED, word) && RENAMED[word]) || word.replace(SAME, (flag) => flag.replaceAll("_", "-"));
}
