import type { Command } from "commander";
import { mergedText } from "../../domain/merged-labels.ts";
import { withLibrary } from "../with-library.ts";

type Flags = {
  accept?: boolean;
  reject?: boolean;
  undo?: boolean;
  by?: string;
  reason?: string;
  finding?: string;
  import?: string;
};

export function addLabel(program: Command): void {
  program
    .command("label")
    .description("accept or reject a task or a finding, or merge in other people's labels")
    .argument("<benchmark>")
    .argument("[task]", "a task's id, or the start of a change's hash")
    .option("--accept", "count the task as verified, whatever its flags")
    .option("--reject", "leave the task out of runs, reports and exports")
    .option("--undo", "take back that person's latest label or edit on the task")
    .option("--finding <text>", "in place of the task: say that PATH:LINE: TEXT is true and joins its key, or is not")
    .option("--by <name>", "the person who decides")
    .option("--reason <text>", "the reason for the decision")
    .option("--import <file>", "in place of a task: add the labels that `export --format labels` wrote")
    .addHelpText(
      "after",
      '\nExamples:\n  repotrial label fix 3f9c2ab --accept --by "$USER" --reason "The message is in the docs"\n  repotrial label fix --import theirs.jsonl',
    )
    .action(async (benchmark: string, task: string | undefined, flags: Flags, command: Command) => {
      const { accept, reject, undo, by = "", reason = "", finding, import: file } = flags;
      const decidesNothing = !accept && !reject && finding === undefined;
      const isOnTask = task && by && (undo ? decidesNothing : accept !== reject && reason);
      const isOnlyImport = !task && !undo && decidesNothing;
      if (file === undefined ? !isOnTask : !isOnlyImport)
        command.error(
          "error: give a task with --accept or --reject, --by and --reason; a task with --undo and --by; or else only --import",
        );
      await withLibrary(command, undefined, async (library, output) => {
        if (file !== undefined) {
          const merged = await library.importLabels(benchmark, file);
          return output.result(merged, mergedText(merged));
        }
        if (undo) {
          const label = await library.undoLabel(benchmark, { task: task ?? "", person: by });
          const what = label.sort === "task" ? `decision to ${label.value}` : `${label.sort} on`;
          return output.result(label, `Undid the ${what} ${label.task}.`);
        }
        const value = accept ? "accept" : "reject";
        if (finding !== undefined) {
          const input = { task: task ?? "", sort: "finding" as const, subject: finding, value, person: by, reason };
          const label = await library.label(benchmark, input);
          const effect = accept ? "is in the key of" : "stays out of the key of";
          return output.result(label, `The finding ${effect} ${label.task} for every agent, unless others dispute it.`);
        }
        const label = await library.label(benchmark, { task: task ?? "", sort: "task", value, person: by, reason });
        const { tasks } = await library.tasks(benchmark, { ids: [label.task] });
        const decision = tasks[0]?.decision ?? null;
        const state = decision === "disputed" ? "in dispute, for a third person to settle" : `${decision}ed`;
        output.result(label, `${label.task} is ${state}.`);
      });
    });
}
