import { z } from "zod";
import type { TestSettings } from "../../core/settings.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { ConfigSection } from "../config-sections.ts";
import type { Box } from "../sandboxes/sandbox.ts";
import type { TestEvent } from "./test-event.ts";

/** How one commit's tests are run. It is saved with the task, so a submission cannot change it. */
export const Invocation = z.object({
  runner: z.string(),
  /** The start of the command line: the program, with any interpreter flags. */
  program: z.array(z.string()),
  args: z.array(z.string()),
  variables: z.record(z.string(), z.string()),
  /** Globs of the files that the project gives to the runner. */
  include: z.array(z.string()),
  exclude: z.array(z.string()),
  /** Globs of the files that steer the runner. They are restored like tests. */
  hooks: z.array(z.string()),
  /** Where tests are compiled before they run: `from` holds their source and `to` the output. */
  compiled: z.object({ from: z.string(), to: z.string() }).optional(),
});
export type Invocation = z.infer<typeof Invocation>;

export interface Launch {
  box: Box;
  invocation: Invocation;
  files: string[];
  /** A JSON file for our reporter, with the report's path, the files, and the tests to skip. */
  request: string;
  report: string;
}

/** How to run tests and read their report. No runner reads the console. */
export interface Runner {
  name: string;
  /** Undefined if it serves any. */
  ecosystem: string | undefined;
  /** Its part of files that it shares with other tools. */
  sections: ConfigSection[];
  /**
   * How the commit uses this runner, and the strength of the evidence that it does: 0 for none.
   * `testFiles` are those that a change touched, since a project may be halfway from one runner to another.
   */
  detect(
    tree: Tree,
    testFiles: string[],
    settings: TestSettings,
  ): Promise<{ invocation: Invocation; evidence: number }>;
  command(launch: Launch): Promise<{ argv: string[]; variables?: Record<string, string> }>;
  /** For a runner that writes its report at the end, in its own format, instead of streaming events to `report`. */
  read?(launch: Launch): Promise<TestEvent[]>;
}
