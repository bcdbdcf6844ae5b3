import type { Issue, PullRequest } from "./records.ts";

/** What a forge adds to a history. */
export interface ForgeRecords {
  /** The merged and closed pull requests, the latest first. */
  pulls: PullRequest[];
  /** The pull request that a change landed. */
  pullOf(change: string): PullRequest | undefined;
  issues(numbers: number[]): Promise<Map<number, Issue>>;
  /** Brings commits of pull requests into the repository, and tells which cannot be had, and whether a fetch failed. */
  obtain(commits: string[]): Promise<{ missing: string[]; failure: string | undefined }>;
}
