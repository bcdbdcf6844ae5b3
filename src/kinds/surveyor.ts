import type { Ecosystem } from "../execution/ecosystems/ecosystem.ts";
import type { Runner } from "../execution/runners/runner.ts";
import type { Repository } from "../repository/repository.ts";
import type { Tree } from "../repository/trees/tree.ts";
import type { HistorySource } from "./source.ts";

/** Says what a history would yield, without running anything. `tree` is the newest commit. */
export type Surveyor = (
  source: HistorySource & { repository: Repository },
  tree: Tree,
  parts: { ecosystems: Ecosystem[]; runners: Runner[] },
) => Promise<HistorySurvey>;

/** What a repository has that tasks of one kind could be made from. */
export interface Prospect {
  /** A rough upper bound on the tasks. */
  tasks: number;
  text: string;
}

export interface Survey extends HistorySurvey {
  kinds: (Prospect & { kind: string })[];
}

export interface HistorySurvey {
  repository: string;
  /** First-parent commits, the root included. */
  changes: number;
  /** Those of `changes` that only sync branches. The counts below take what they brought in, in their place. */
  syncMerges: number;
  broughtIn: number;
  mentionNumber: number;
  resolveIssue: number;
  touchTests: number;
  both: number;
  testFiles: number;
  /** The runner that the newest commit uses. */
  testCommand: string | null;
  candidates: number;
  /** The candidates that SWE-bench's own rule would keep. */
  strictCandidates: number;
  published: { changes: number; tasks: number };
  fields: { name: string; available: boolean; decidesScore: boolean; from: string }[];
  /** What stands in the way of tasks, and what would help. */
  advice: string[];
  /** Why `--strict` would keep no candidate, if so. Under `--strict` it is part of the advice. */
  strictAdvice: string | null;
  /** A start for `environment.services`, from the servers that the repository's own files start. */
  services: Record<string, object>;
}
