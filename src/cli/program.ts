import { Command, CommanderError } from "commander";
import { codeOf } from "../domain/errors.ts";
import { packageVersion } from "../system/version.ts";
import { addAudit } from "./commands/audit.ts";
import { addBuild } from "./commands/build.ts";
import { addClean } from "./commands/clean.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addExport } from "./commands/export.ts";
import { addGrade } from "./commands/grade.ts";
import { addImport } from "./commands/import.ts";
import { addInit } from "./commands/init.ts";
import { addLabel } from "./commands/label.ts";
import { addReport } from "./commands/report.ts";
import { addRun } from "./commands/run.ts";
import { addRuns } from "./commands/runs.ts";
import { addSearch } from "./commands/search.ts";
import { addServeContainer } from "./commands/serve-container.ts";
import { addSurvey } from "./commands/survey.ts";
import { addTasks } from "./commands/tasks.ts";
import { addTry } from "./commands/try.ts";
import { addView } from "./commands/view.ts";
import { addWorker } from "./commands/worker.ts";
import { addDeclaredFlags } from "./declared-flags.ts";
import { groupHelp, HELP_LAYOUT } from "./help-groups.ts";
import { inOurSpelling } from "./official-spelling.ts";
import { reportFailure } from "./print/failure.ts";
import { printJson } from "./print/text.ts";
import { addSharedOptions } from "./shared-options.ts";

const HELP = "Add --help to see the usage.";

/** In the order of the help, after `try`. */
const COMMANDS = [
  addInit,
  addBuild,
  addRun,
  addReport,
  addView,
  addSurvey,
  addTasks,
  addAudit,
  addLabel,
  addRuns,
  addSearch,
  addImport,
  addGrade,
  addExport,
  addDoctor,
  addClean,
  addWorker,
  addServeContainer,
];

export function createProgram(fromCheckout = false): Command {
  const program = new Command("repotrial")
    .description("Find out which AI coding tool does best on your repository, and at what cost.")
    .version(packageVersion())
    .configureHelp(HELP_LAYOUT)
    .showHelpAfterError(HELP)
    .addHelpText("after", "\nStart with `repotrial try PATH_OR_URL`. `repotrial COMMAND --help` lists the flags.")
    .exitOverride();
  addSharedOptions(program);
  addTry(program, fromCheckout);
  for (const add of COMMANDS) add(program);
  for (const command of program.commands) addDeclaredFlags(command);
  groupHelp(program);
  return program;
}

/** Runs the command line, and returns its exit status. */
export async function main(args: string[], { fromCheckout = false } = {}): Promise<number> {
  const program = createProgram(fromCheckout);
  // A reader such as `head` may close the pipe early.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (codeOf(error) !== "EPIPE") throw error;
    });
  }
  try {
    await program.parseAsync(inOurSpelling(args, console.error, program), { from: "user" });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return 0;
      if (args.includes("--json")) printJson({ error: { code: "wrong-usage", message: error.message, next: HELP } });
      return 2;
    }
    return reportFailure(error, program.opts().json === true);
  }
}
