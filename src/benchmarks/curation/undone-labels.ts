import { groupBy } from "../../common/grouping.ts";
import { idOfLabel, type Label, personOf, topicOf } from "../../domain/label.ts";

/** A stored label, with the id under which another can undo it. */
export interface Identified {
  id: string;
  label: Label;
}

/** By the id of each label that was undone, the first label that undid it. */
function undoings(entries: Identified[]): Map<string, Label> {
  const undos = entries.map(({ label }) => label).filter(({ sort }) => sort === "undo");
  return new Map(undos.toReversed().map((undo) => [undo.subject, undo]));
}

/** The labels that count. An undo is a label too, so that it reaches other stores and no old file reverses it. */
export function withoutUndone(entries: Identified[]): Identified[] {
  const undone = undoings(entries);
  return entries.filter(({ id, label }) => label.sort !== "undo" && !undone.has(id));
}

/** The same for labels as they were written. */
export function standingLabels(labels: Label[]): Label[] {
  return withoutUndone(labels.map((label) => ({ id: idOfLabel(label), label }))).map(({ label }) => label);
}

/**
 * The labels that agreement is measured on. To give a label shows the others', so one that was undone stays if somebody
 * else had labelled the same thing by then. Otherwise people could undo their way to agreeing.
 */
export function labelsForAgreement(entries: Identified[]): Label[] {
  const undone = undoings(entries);
  const given = entries.filter(({ label }) => label.sort !== "undo");
  const byTopic = groupBy(given, ({ label }) => topicOf(label));
  return given.flatMap(({ id, label }) => {
    const undo = undone.get(id);
    if (!undo) return label;
    const mayHaveSeen = (other: Label) =>
      personOf(other) !== personOf(label) && Date.parse(other.at) <= Date.parse(undo.at);
    return byTopic.get(topicOf(label))?.some((other) => mayHaveSeen(other.label)) ? label : [];
  });
}
