import type { Command } from "commander";
import type { ImportOptions } from "../../index.ts";
import { declaredOptions } from "../declared-flags.ts";
import { declaredKind, setNames } from "../declared-help.ts";
import { pairs } from "../option-values.ts";
import { type NextStep, nextStepsText } from "../print/next-steps.ts";
import { yieldText } from "../print/tasks.ts";
import { paragraphs } from "../print/text.ts";
import { promptOption } from "../shared-options.ts";
import { addIdOptions, type SubsetFlags, subsetChoice } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

type Flags = SubsetFlags & Pick<ImportOptions, "name" | "split"> & { repo?: Record<string, string> };

export function addImport(program: Command): void {
  addIdOptions(program.command("import"))
    .description("make a benchmark of a public set, or take in an archive; clones nothing until a run needs it")
    .argument("<source>", `an archive, a file, a folder, a dataset on the Hugging Face Hub, or ${setNames()}`)
    .option("--name <name>", "the benchmark's name (default: the set's)")
    .option("--split <split>", "of a set that has several (default: test)")
    .option("--repo <owner/name=path>", "take that repository's commits from this clone or URL; repeatable", pairs)
    .addOption(promptOption())
    .addHelpText("after", "\nExample:\n  repotrial import verified --repo sympy/sympy=~/code/sympy")
    .action((source: string, flags: Flags, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        const { name, split, repo: repositories } = flags;
        const options = { ...subsetChoice(flags), ...declaredOptions(command), name, split, repositories };
        const list = await library.import(source, options);
        const { firstAgent = "AGENT" } = declaredKind(list.kind);
        const steps: NextStep[] = [
          ["Run a baseline", ["run", list.name, "--agent", ...firstAgent.split(" ")]],
          ["See its scores", ["report", list.name]],
        ];
        output.result(list, paragraphs(yieldText(list), nextStepsText(steps, command.optsWithGlobals())));
      }),
    );
}
