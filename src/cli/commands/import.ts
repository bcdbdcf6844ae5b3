import type { Command } from "commander";
import { shellWord } from "../../core/words.ts";
import { yieldText } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import { addIdOptions, pairs, promptOption, type TaskFlags, taskChoice } from "../shared-options.ts";
import { withLibrary } from "../with-library.ts";

export function addImport(program: Command): void {
  addIdOptions(program.command("import"))
    .description("make a benchmark of a public set; clones nothing until a run needs it")
    .argument(
      "<source>",
      "a file or folder in SWR-Bench's or SWE-QA's format, or swr-bench or swe-qa to download the set",
    )
    .option("--name <name>", "the benchmark's name (default: the set's)")
    .option("--repo <owner/name=path>", "take that repository's commits from this clone or URL; repeatable", pairs)
    .addOption(promptOption())
    .addHelpText("after", "\nExample:\n  repotrial import swr-bench --repo astropy/astropy=~/code/astropy")
    .action((source: string, flags: TaskFlags & { name?: string; repo?: Record<string, string> }, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const list = await library.import(source, { ...taskChoice(flags), name: flags.name, repositories: flags.repo });
        const next = `Run a baseline:  repotrial run ${shellWord(list.name)} --agent ${list.kind === "qa" ? "function-rag" : "plain-review"}:MODEL --judge MODEL`;
        output.result(list, paragraphs(yieldText(list), next));
      }),
    );
}
