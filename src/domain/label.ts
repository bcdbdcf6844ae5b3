import { z } from "zod";
import { groupBy } from "../common/grouping.ts";
import { Hash, hashData } from "../common/hash.ts";

/**
 * What somebody says of a task, or of work on it.
 *
 * | sort | subject | value |
 * |---|---|---|
 * | `task` | | `accept` or `reject` |
 * | `edit` | | the new brief |
 * | `ruling` | the hash of a verdict, and a question's id | the answer that replaces the judge's |
 * | `finding` | the finding, in the kind's own form | `accept`, which adds it to the key, or `reject` |
 * | `score` | a submission's hash | from 0 to 1, given without seeing whose it is |
 * | `preference` | two submissions' hashes | `first`, `second` or `tie` |
 * | `undo` | the id of the label that it takes back | |
 */
export const Label = z.object({
  /** The task's id, and the hash of its whole record, in the build in which it was labelled. */
  task: z.string(),
  taskHash: Hash,
  /** A hash of the parts of the unedited task that a person judges. The label applies in every build where it matches. */
  fingerprint: Hash.optional(),
  /** The hash of the brief that the person saw, if that had been edited. */
  editedBrief: Hash.optional(),
  sort: z.enum(["task", "edit", "ruling", "finding", "score", "preference", "undo"]),
  subject: z.string(),
  value: z.string(),
  person: z.string().min(1),
  /** `person` is a model's name. Only an edit can be a model's. */
  isModel: z.boolean().optional(),
  reason: z.string(),
  at: z.iso.datetime(),
});
export type Label = z.infer<typeof Label>;

/** A label's identity is the same in every store, and does not depend on its fingerprint. */
export function idOfLabel(label: Label): string {
  return hashData({ ...label, fingerprint: undefined, editedBrief: undefined });
}

export function topicOf({ taskHash, sort, subject }: Pick<Label, "taskHash" | "sort" | "subject">): string {
  return `${taskHash} ${sort} ${subject}`;
}

/** Two spellings of a name are one person. */
export function personOf({ person }: Pick<Label, "person">): string {
  return person.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
}

/** By topic: each person's latest label, in the order in which the people came. `labels` are oldest first. */
export function votesOn(labels: Label[]): Map<string, Label[]> {
  return new Map(
    [...groupBy(labels, topicOf)].map(([topic, own]) => [
      topic,
      [...groupBy(own, personOf).values()].map((ofPerson) => ofPerson.at(-1) as Label),
    ]),
  );
}

/** The majority vote. A tie is `disputed`, except that the last vote decides if three or more people all differ. */
export function decisionOf(votes: Label[] = []): Label | "disputed" | undefined {
  const [most, next] = [...groupBy(votes, ({ value }) => value).values()].sort((a, b) => b.length - a.length);
  if (!most || most.length > (next?.length ?? 0)) return most?.at(-1);
  return votes.length > 2 && most.length === 1 ? votes.at(-1) : "disputed";
}
