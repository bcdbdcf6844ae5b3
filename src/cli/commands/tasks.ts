import type { Command } from "commander";
import { taskDetailText } from "../print/task-detail.ts";
import { taskListText } from "../print/tasks.ts";
import { addSubsetOptions, subsetChoice } from "../subset-options.ts";
import { withLibrary } from "../with-library.ts";

export function addTasks(program: Command): void {
  addSubsetOptions(program.command("tasks"))
    .description("list a benchmark's tasks and dropped candidates, or show one in full")
    .argument("<benchmark>")
    .argument("[task]", "a task's id, or the start of a change's hash")
    .option("--logs", "with a task: also each attempt's transcript, submission and test log")
    .option("--agent <agent>", "with a task: only this agent's attempts")
    .addHelpText("after", "\nExample:\n  repotrial tasks fix 3f9c2ab")
    .action((benchmark: string, task: string | undefined, { logs = false, agent }, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        if (task === undefined) {
          const list = await library.tasks(benchmark, subsetChoice(command.opts()));
          return output.result(list, taskListText(list));
        }
        const detail = await library.task(benchmark, task);
        if (agent !== undefined) {
          for (const shown of detail.tasks) {
            shown.attempts = shown.attempts.filter((attempt) => attempt.agent === agent);
            shown.unfinished = shown.unfinished.filter((start) => start.agent === agent);
          }
        }
        output.result(detail, taskDetailText(detail, logs));
      }),
    );
}
