import type { TaskChoice } from "../benchmarks/choose-tasks.ts";
import type { GateOptions } from "./gates.ts";

export interface ReportOptions extends TaskChoice, GateOptions {
  /** Also split every agent's score at this date, unless the settings give its model another. */
  cutoff?: string | undefined;
}

export interface SharingOptions extends ReportOptions {
  /** False keeps only figures, codes and names: no reference, brief, submission, transcript, check or message. */
  keys?: boolean | undefined;
  /** False leaves out what the agents printed, and the logs of tests. */
  transcripts?: boolean | undefined;
}
