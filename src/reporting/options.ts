import type { TaskChoice } from "../benchmarks/choose-tasks.ts";

/** What is asked of the runs, by `run` and by `report`. */
export interface VerdictOptions extends TaskChoice {
  /** The metric that verdicts and gates use, on the benchmarks that have it. */
  metric?: string | undefined;
  /** How many points, of 100, an agent may be worse than another and still count as no worse. */
  margin?: number | undefined;
  /** The least that each agent's main metric may be, from 0 to 1. */
  failUnder?: number | undefined;
  /**
   * The one run that each agent is compared with, and may not be behind: an agent's name, a run's id or name, or
   * `previous` for each agent's own earlier run.
   */
  baseline?: string | undefined;
  /** Also split every agent's score at this date, unless the settings give its model another. */
  cutoff?: string | undefined;
}

export interface ReportOptions extends VerdictOptions {
  /** Compare only these: agents by their names, which stand for their latest runs, and runs by their ids or names. */
  agents?: string[] | undefined;
  /** Also decide over all the benchmarks as one, which must be of one kind. The gates then hold for that decision. */
  pool?: boolean | undefined;
}

export interface SharingOptions extends ReportOptions {
  /** False keeps only figures, codes and names: no reference, brief, submission, transcript, check or message. */
  keys?: boolean | undefined;
  /** False leaves out what the agents printed, and the logs of tests. */
  transcripts?: boolean | undefined;
}
