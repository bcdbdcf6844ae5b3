import type { CheckResult } from "../domain/assessment.ts";
import type { Flag } from "../domain/audit.ts";
import type { Block, Ruling } from "../domain/block.ts";
import type { Check } from "../domain/grade.ts";
import type { Label } from "../domain/label.ts";
import type { Report } from "./document.ts";
import type { Section } from "./outline/outline.ts";

/** What the page starts from. */
export interface Page {
  madeAt: string;
  report: Report;
  outline: Section[];
  /** By benchmark. */
  tasks: Record<string, PageTask[]>;
  /** Attempts that were started, and have come to no result. */
  started: { run: string; task: string; attempt: number }[];
  leftOut: ("keys" | "transcripts")[];
}

export interface PageTask {
  id: string;
  title: string;
  date: string;
  tags: string[];
  flags: string[];
}

/** All of one task. It is fetched, or unpacked, when it is opened. */
export interface TaskPage {
  brief: string;
  originalBrief: string | null;
  canEdit: boolean;
  evidence: Flag[];
  /** For a task that puts a change before the agent: its diff. */
  change: string | null;
  reference: Block[];
  attempts: AttemptPage[];
}

export interface AttemptPage {
  run: string;
  attempt: number;
  checks: Check[];
  /** The checks of the kind's assessors. */
  assessed?: CheckResult[];
  submission: Block[];
  /** `subject` is what a label that overrules it is about. */
  rulings: (Ruling & { subject: string })[];
  /** The hashes of blobs. A transcript has one event a line. */
  transcript: string | null;
  /** The log of the tests if it was graded, and otherwise that of its error. */
  log: string | null;
  /** The transcript's text so far, for an attempt that has no result yet. */
  soFar?: string;
}

/** What there is to label, as one person may see it. */
export interface Worklist {
  /** `edit` is the label that gave the task its brief. */
  tasks: (PageTask & LabelProgress & { edit: { id: string; person: string } | null })[];
  /** Anonymous work to score, and pairs of it to choose between. */
  scores: SampledWork[];
  preferences: SampledWork[];
  /** Where this person, or others who disagree, have overruled a judge. */
  rulings: (LabelProgress & { task: string; subject: string })[];
  /** Where those that are in dispute can be settled. A finding that no review makes has only its task. */
  disputes: { task: string; run?: string; attempt?: number }[];
}

/** The labels on one topic, as one person may see them. */
export interface LabelProgress {
  own: (Pick<Label, "value" | "reason"> & { id: string }) | null;
  /** Empty until this person has labelled it too, unless it is theirs to settle. */
  others: Pick<Label, "person" | "value" | "reason">[];
  isDisputed: boolean;
}

export interface SampledWork extends LabelProgress {
  task: string;
  subject: string;
  works: Block[][];
}
