import { contentFields } from "../benchmarks/curation/fingerprint.ts";
import { badLabel, type LabelFields, type TaskLabels, taskLabels } from "../benchmarks/curation/task-labels.ts";
import type { Identified } from "../benchmarks/curation/undone-labels.ts";
import { saveBenchmark } from "../benchmarks/save-benchmark.ts";
import type { Context } from "../context/context.ts";
import { withBrief } from "../domain/edited-brief.ts";
import { UserError } from "../domain/errors.ts";
import { idOfLabel, type Label, personOf, topicOf } from "../domain/label.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";

export interface NewLabel extends LabelFields {
  task: string;
  /** The brief that the person read. If the task has another by now, the label is refused. */
  seenBrief?: string | undefined;
}

export interface Undo {
  task: string;
  person: string;
  /** The label's id. The default is that person's latest label on the task. */
  id?: string | undefined;
}

/**
 * Records what a person says. An edit makes a new version of the benchmark, in which that person has accepted the task.
 * A brief that is saved unchanged is only accepted, and to say the same again stores nothing.
 */
export function addLabel(context: Context, name: string, input: NewLabel): Identified {
  return writing(context, name, input.task, ({ benchmark, kind, task, standing, labelOf }) => {
    const given = labelOf(input);
    if (given.sort === "undo") throw badLabel("An undo is not added as a label.", "Call undoLabel.");
    if (given.sort === "edit" && task.proposal)
      throw badLabel("This task's brief is made from its change, which agents also see.", "Reject the task instead.");
    if (given.sort === "finding") checkFinding(kind, task, given.subject);
    const accept: Label = { ...given, sort: "task", value: "accept" };
    const isUnchanged = given.sort === "edit" && isSameText(given.value, task.brief.prompt);
    if (!isUnchanged) requireSeen(task, input.seenBrief);

    const label = isUnchanged ? accept : given;
    const { screening } = context.store;
    if (label.sort === "edit") {
      const edited = withBrief(task, label);
      const acceptEdited = { ...accept, taskHash: hashOfTask(edited), ...contentFields(kind, edited) };
      screening.addLabels(benchmark.name, [label, acceptEdited]);
      saveBenchmark(context, benchmark);
    } else {
      const known = repeatOf(label, standing);
      if (known) return known;
      screening.addLabels(benchmark.name, [label]);
    }
    return { id: idOfLabel(label), label };
  });
}

/**
 * Takes a label back, and returns it. Whatever it had replaced holds again. People undo their own labels, and anybody's
 * edit, since they could also write over it. The accept that came with an edit goes with it.
 */
export function undoLabel(context: Context, name: string, { task: taskId, person, id }: Undo): Label {
  return writing(context, name, taskId, ({ benchmark, task, standing, labelOf }) => {
    const undoOf = (subject: string) => labelOf({ sort: "undo", subject, value: "", person });
    const isOwn = (label: Label) => personOf(label) === personOf({ person: String(person) });
    const wanted = standing.findLast((entry) => (id ? entry.id === id : isOwn(entry.label)));
    if (!wanted || !(isOwn(wanted.label) || wanted.label.sort === "edit")) {
      const message = `${person} has no ${id ? "such " : ""}label on ${task.id}.`;
      throw new UserError("no-label", message, "It may be undone already, or was given under another name.");
    }
    // An edit and its accept have one author and one time. Only by its id is such an accept undone alone.
    const together = standing.filter(
      ({ label }) => label.at === wanted.label.at && label.person === wanted.label.person,
    );
    const edit = (id ? [wanted] : together).find(({ label }) => label.sort === "edit");
    const undos = (edit ? together : [wanted]).map((entry) => undoOf(entry.id));
    context.store.screening.addLabels(benchmark.name, undos);
    if (edit) saveBenchmark(context, benchmark);
    return (edit ?? wanted).label;
  });
}

/** Nobody else can write between the look at the task's labels and the write. */
function writing<Result>(context: Context, name: string, task: string, write: (labels: TaskLabels) => Result): Result {
  // An unknown name must not make a store.
  if (context.benchmarkNames().length === 0) context.benchmark(name);
  return context.store.transaction(() => write(taskLabels(context, name, String(task))));
}

function requireSeen(task: Task, seenBrief: string | undefined): void {
  if (seenBrief === undefined || seenBrief === task.brief.prompt) return;
  throw new UserError(
    "brief-changed",
    `The brief of ${task.id} has changed since you read it, so nothing was saved.`,
    "Read the new one first.",
  );
}

/** The person's latest label on the topic, if it says the same of the same brief. */
function repeatOf(label: Label, standing: Identified[]): Identified | undefined {
  const latest = standing.findLast(
    ({ label: other }) => topicOf(other) === topicOf(label) && personOf(other) === personOf(label),
  );
  const fields = ["value", "reason", "editedBrief"] as const;
  return fields.every((field) => latest?.label[field] === label[field]) ? latest : undefined;
}

function checkFinding({ name, rulings }: Kind, task: Task, finding: string): void {
  const flaw = rulings?.findings ? rulings.findings.flawOf(task, finding) : `a ${name} task has no findings`;
  if (flaw) throw badLabel(`The finding cannot join the key: ${flaw}.`);
}

/** A browser's text field changes the line endings of what it is given. */
function isSameText(first: string, second: string): boolean {
  const plain = (text: string) => text.replace(/\r\n?/g, "\n").trim();
  return plain(first) === plain(second);
}
