import type { Command } from "commander";
import { taskDetailText, taskListText } from "../print/tasks.ts";
import { withLibrary } from "../with-library.ts";

export function addTasks(program: Command): void {
  program
    .command("tasks")
    .description("list a benchmark's tasks and dropped candidates, or show one in full")
    .argument("<benchmark>")
    .argument("[task]", "a task's id, or the start of a change's hash")
    .option("--logs", "with a task: also each attempt's output, submission and test log")
    .addHelpText("after", "\nExample:\n  repotrial tasks fix 3f9c2ab")
    .action((benchmark: string, task: string | undefined, { logs = false }, command: Command) =>
      withLibrary(command, undefined, async (library, output) => {
        if (task === undefined) {
          const list = await library.tasks(benchmark);
          return output.result(list, taskListText(list));
        }
        const detail = await library.task(benchmark, task);
        output.result(detail, taskDetailText(detail, logs));
      }),
    );
}
