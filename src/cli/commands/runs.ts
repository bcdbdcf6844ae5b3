import type { Command } from "commander";
import type { Repotrial, RunList } from "../../index.ts";
import { runsText } from "../print/runs.ts";
import { withLibrary } from "../with-library.ts";

const RUN = "a run's id or name, or an agent that has one run";

export function addRuns(program: Command): void {
  const runs = program
    .command("runs")
    .description("list the runs with their date, set-up, score and cost; name, hide or remove one")
    .addHelpText("after", "\nExamples:\n  repotrial runs\n  repotrial runs name 3f9c2a1b before-skills");
  const print = (command: Command, act: (library: Repotrial) => Promise<RunList>, heading = "") =>
    withLibrary(command, undefined, async (library, output) => {
      const list = await act(library);
      output.result(list, heading + runsText(list));
    });

  runs
    .command("list", { isDefault: true })
    .description("list them, which is the default")
    .argument("[benchmark...]", "(default: all)")
    .action((benchmarks: string[], _flags, command: Command) => print(command, (library) => library.runs(benchmarks)));
  runs
    .command("name")
    .description("give a run a name that --agent and --baseline take")
    .argument("<run>", RUN)
    .argument("<name>", "'' takes its name away")
    .action((run: string, name: string, _flags, command: Command) =>
      print(command, (library) => library.changeRun(run, { name })),
    );
  for (const [verb, description] of [
    ["hide", "keep a run out of reports"],
    ["unhide", "bring a hidden run back"],
  ] as const) {
    runs
      .command(verb)
      .description(description)
      .argument("<run>", RUN)
      .action((run: string, _flags, command: Command) =>
        print(command, (library) => library.changeRun(run, { isHidden: verb === "hide" })),
      );
  }
  runs
    .command("remove")
    .description("delete a run and its attempts")
    .argument("<run>", RUN)
    .option("--yes", "confirm that work which was paid for is to be deleted")
    .action((run: string, flags: { yes?: boolean }, command: Command) =>
      print(command, (library) => library.removeRun(run, { isConfirmed: flags.yes === true }), "Removed from "),
    );
}
