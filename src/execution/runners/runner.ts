import { z } from "zod";
import type { Tree } from "../../repository/trees/tree.ts";
import type { TestSettings } from "../../settings/settings.ts";
import type { ConfigSection } from "../project-files/config-sections.ts";
import type { Box, Exit } from "../sandboxes/sandbox.ts";
import type { TestEvent } from "./test-event.ts";

/** How one package's tests are run. It is saved with the task, so a submission cannot change it. */
export const Invocation = z.object({
  runner: z.string(),
  /** Where the runner starts. All paths here but the hooks are relative to it. */
  folder: z.string(),
  /** The package whose script it comes from, if that is not `folder`. */
  package: z.string().optional(),
  /** Its number among the commands of a test script, unless it is the first. The ids of its tests start with that. */
  command: z.number().optional(),
  /** The start of the command line: the program, with any interpreter flags. */
  program: z.array(z.string()),
  args: z.array(z.string()),
  variables: z.record(z.string(), z.string()),
  /** Globs of the files that the project gives to the runner. */
  include: z.array(z.string()),
  exclude: z.array(z.string()),
  /** Globs of the files that configure the runner. They are restored like tests. */
  hooks: z.array(z.string()),
  /** Where tests are compiled before they run: `from` holds their source and `to` the output. */
  compiled: z.object({ from: z.string(), to: z.string() }).optional(),
  /** For a runner that takes whole programs in place of files: the first file of each, and the arguments that name it. */
  targets: z.record(z.string(), z.array(z.string())).optional(),
});
export type Invocation = z.infer<typeof Invocation>;

export interface RunnerCommand {
  box: Box;
  tree: Pick<Tree, "paths" | "texts" | "has">;
  invocation: Invocation;
  files: string[];
  /** The ids of tests to leave out. */
  skip: string[];
  /** A JSON file for our reporter, with the report's path, the files, and the tests to skip. */
  request: string;
  report: string;
}

/** Its `folder` is relative to the package, and absent if it is the package's own folder. */
export type DetectedInvocation = Omit<Invocation, "folder"> & { folder?: string };

export interface Detection {
  invocation: DetectedInvocation;
  /** Each way in which the package's test script starts this runner. */
  scripted?: DetectedInvocation[];
  /** How strong the evidence is that the package uses this runner: 0 for none. */
  evidence: number;
  /** The arguments without those that were guessed from the tests. */
  plainArgs?: string[] | undefined;
}

/** How to run tests and read their report. No runner reads text that was written for people. */
export interface Runner {
  name: string;
  /** Undefined if it serves any. */
  ecosystem: string | undefined;
  /** Its part of files that it shares with other tools. */
  sections: ConfigSection[];
  /** `testFiles` are those that a change touched, since a project may be halfway from one runner to another. */
  detect(tree: Tree, testFiles: string[], settings: TestSettings): Promise<Detection>;
  /** Files for which this differs get a command each. */
  batchOf?(file: string): string;
  /** For a runner that takes whole programs: the id prefix of the tests that a source file adds to a program. */
  idsOf?(program: string, file: string): string;
  /** Undefined if no test is left to run. */
  command(launch: RunnerCommand): Promise<{ argv: string[]; variables?: Record<string, string> } | undefined>;
  /** For a runner that reports in its own format, instead of streaming events to `report`. */
  read?(launch: RunnerCommand, exit: Exit, stdout: string): Promise<TestEvent[]>;
  /**
   * For a runner that streams its format on standard output: the sign that compiling is over, after which silence is a
   * hang.
   */
  testsBegin?: RegExp;
}
