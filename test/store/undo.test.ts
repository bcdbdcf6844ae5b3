import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { mergedText } from "../../src/domain/merged-labels.ts";
import { cli } from "../support/product.ts";
import { folder } from "../support/repo.ts";
import { writtenQuestions } from "../support/written-store.ts";

const undo = (it, person, more = {}) => it.trial.undoLabel("qa", { task: "t0", person, ...more });

async function exported({ trial }) {
  const output = join(folder(), "labels.jsonl");
  await trial.export("qa", { format: "labels", output, only: "all" });
  return output;
}

test("undoing goes back through a person's own labels, and a repeated label is one", async () => {
  using it = writtenQuestions();
  for (const value of ["accept", "reject", "reject"]) await it.say("ann", "t0", "task", value);
  const { id } = (await it.trial.viewer().worklist("qa", { person: "ann" })).tasks[0].own;
  await expect(undo(it, "bob", { id })).rejects.toMatchObject({ code: "no-label" });
  await undo(it, "Ann");
  await expect(undo(it, "ann", { id })).rejects.toMatchObject({ code: "no-label" });
  expect((await it.task()).decision).toBe("accept");
  const args = ["label", "qa", "t0", "--undo", "--by", "ann", "--store", it.store.folder];
  expect(await cli(dirname(it.store.folder), args)).toMatchObject({ stdout: "Undid the decision to accept t0.\n" });
  expect((await it.task()).decision).toBe(null);
  await it.say("ann", "t0", "task", "accept");
  expect((await it.task()).decision).toBe("accept");
});

test("undoing an edit brings back the task with its attempts, and takes the editor's accept", async () => {
  using it = writtenQuestions();
  it.answer("direct:one", [1, 0, 0]);
  const before = (await it.trial.report()).benchmarks[0];
  await it.say("ann", "t0", "edit", "Hers?");
  expect((await it.trial.report()).benchmarks[0].runs[0].attempts).toHaveLength(2);
  expect(await undo(it, "ann")).toMatchObject({ sort: "edit", value: "Hers?" });
  expect((await it.trial.report()).benchmarks[0]).toMatchObject({ hash: before.hash, runs: before.runs });
  expect(await it.task()).toMatchObject({ decision: null, originalPrompt: null });
});

test("a label on a brief that has changed since it was read is refused", async () => {
  using it = writtenQuestions();
  const seenBrief = (await it.task()).prompt;
  await it.say("ann", "t0", "edit", "Hers?", { seenBrief });
  await it.say("ann", "t0", "edit", "Hers?", { seenBrief });
  await expect(it.say("bob", "t0", "task", "accept", { seenBrief })).rejects.toMatchObject({ code: "brief-changed" });
  expect(it.labels().map(({ sort }) => sort)).toEqual(["edit", "task"]);
});

test("an undo reaches other stores, and an older file does not reverse it", async () => {
  using ours = writtenQuestions();
  using theirs = writtenQuestions();
  await ours.say("ann", "t0", "edit", "Hers?");
  const older = await exported(ours);
  await theirs.trial.importLabels("qa", older);
  await undo(ours, "ann");
  expect(await theirs.trial.importLabels("qa", await exported(ours))).toMatchObject({ added: 2, unmatched: 0 });
  await theirs.trial.importLabels("qa", older);
  expect(await theirs.task()).toMatchObject({ prompt: "What does part 0 do?", decision: null });
});

test("an import names the briefs that both sides edited, and a new edit wins over one from a clock that is ahead", async () => {
  using ours = writtenQuestions();
  using theirs = writtenQuestions();
  await ours.say("ann", "t1", "edit", "First?");
  await theirs.trial.importLabels("qa", await exported(ours));
  await theirs.say("bob", "t1", "edit", "Made from the first?");
  await ours.say("ann", "t0", "edit", "Hers?");
  await theirs.say("bob", "t0", "edit", "His?");
  const file = join(folder(), "ahead.jsonl");
  const ahead = (label) => (label.person === "bob" ? { ...label, at: "2999-01-01T00:00:00.000Z" } : label);
  writeFileSync(file, JSON.stringify(theirs.labels().map(ahead)));
  expect(mergedText(await ours.trial.importLabels("qa", file))).toContain("Both sides edited the brief of t0. ");
  expect((await ours.task()).prompt).toBe("His?");

  const { edit } = (await ours.trial.viewer().worklist("qa", { person: "ann" })).tasks[0];
  await undo(ours, "ann", { id: edit.id });
  await ours.say("ann", "t1", "edit", "Third?");
  expect([(await ours.task()).prompt, (await ours.task("t1")).prompt]).toEqual(["Hers?", "Third?"]);
});

test("kappa forgets a slip that was undone unseen, but not a label that was undone in sight of another", async () => {
  using it = writtenQuestions();
  const agreement = async () => (await it.trial.report()).benchmarks[0].agreement[0].rows[0];
  await it.say("ann", "t0", "task", "reject");
  await undo(it, "ann");
  await it.say("ann", "t0", "task", "accept");
  await it.say("bob", "t0", "task", "accept");
  expect(await agreement()).toMatchObject({ items: 1, agreement: 1 });

  await it.say("ann", "t1", "task", "accept");
  await it.say("bob", "t1", "task", "reject");
  await undo(it, "bob", { task: "t1" });
  await it.say("bob", "t1", "task", "accept");
  expect(await agreement()).toMatchObject({ items: 2, agreement: 0.5 });
});

test.each([
  { only: "verified" },
  { only: "sound", baseline: "direct:one", margin: 5 },
  { since: "2020", sample: 1, agents: ["direct:one"] },
  { only: "sound", failUnder: 0.5 },
])("a live page outlasts its last task under %j", async (options) => {
  using it = writtenQuestions(1);
  it.answer("direct:one", [1]);
  it.answer("direct:two", [0]);
  await it.say("ann", "t0", "task", "accept");
  const viewer = it.trial.viewer([], options);
  expect((await viewer.page()).tasks.qa).toHaveLength(1);
  await it.say("ann", "t0", "task", "reject");
  expect((await viewer.page()).tasks).toEqual({ qa: [] });
});
