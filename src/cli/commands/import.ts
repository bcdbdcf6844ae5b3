import type { Command } from "commander";
import { shellWord } from "../../common/words.ts";
import type { ImportOptions } from "../../index.ts";
import { pairs } from "../option-values.ts";
import { yieldText } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import { promptOption, type TaskFlags, taskChoice } from "../shared-options.ts";
import { addIdOptions } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = TaskFlags & Pick<ImportOptions, "name" | "split" | "dataset"> & { repo?: Record<string, string> };

const FIRST_RUNS: Record<string, string> = {
  fix: "oracle:MODEL",
  review: "plain-review:MODEL --judge MODEL",
  qa: "function-rag:MODEL --judge MODEL",
};

export function addImport(program: Command): void {
  addIdOptions(program.command("import"))
    .description("make a benchmark of a public set, or take in an archive; clones nothing until a run needs it")
    .argument(
      "<source>",
      "an archive, a file, a folder, a dataset on the Hugging Face Hub, or verified, lite, multilingual, full, swr-bench or swe-qa",
    )
    .option("--name <name>", "the benchmark's name (default: the set's)")
    .option("--split <split>", "of a set that has several (default: test)")
    .option("--dataset <name>", "of a SWE-bench task repository that holds several")
    .option("--repo <owner/name=path>", "take that repository's commits from this clone or URL; repeatable", pairs)
    .addOption(promptOption())
    .addHelpText("after", "\nExample:\n  repotrial import verified --repo sympy/sympy=~/code/sympy")
    .action((source: string, flags: Flags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const { name, split, dataset, repo: repositories } = flags;
        const list = await library.import(source, { ...taskChoice(flags), name, split, dataset, repositories });
        const next = [
          `Run a baseline:  repotrial run ${shellWord(list.name)} --agent ${FIRST_RUNS[list.kind] ?? "AGENT"}`,
          `See its scores:  repotrial report ${shellWord(list.name)}`,
        ].join("\n");
        output.result(list, paragraphs(yieldText(list), next));
      }),
    );
}
