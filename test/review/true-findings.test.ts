import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/product.ts";
import { reviewBench, tableOf } from "../support/review-bench.ts";
import { answering, promptOf, questionOf, quotedIn } from "../support/review-model.ts";

const open = reviewBench();

/** Grades one review of the clean change that adds `one` at src/d.js:5. */
async function graded(it, name, review, options = {}) {
  const { tasks } = await it.trial.tasks("review");
  const { id } = tasks.find(({ title }) => title === "Add the clean pair");
  const predictions = join(it.cwd, `${name}.jsonl`);
  writeFileSync(predictions, JSON.stringify({ instance_id: id, review }));
  const [report] = (await it.trial.grade("review", { predictions, name, ids: [id], ...options })).benchmarks;
  return { id, report, attempt: report.runs.find(({ agent }) => agent === name).attempts[0] };
}

test("a model judge checks a point outside the key against the code, and a true one is no false alarm", async () => {
  const checks = [];
  using it = await open((call) => {
    if (questionOf(call) === "check") checks.push(promptOf(call));
    if (questionOf(call) !== "split") return undefined;
    const point = { type: "F.2", severity: 6, place: { path: "d.js", startLine: 5, endLine: 5 } };
    const points = [
      { ...point, description: quotedIn(promptOf(call), "review")[0], rated: null },
      { ...point, description: "A nit", rated: 1 },
    ];
    return answering({ points, noise: [{ sort: "praise", text: "Nice" }], approves: false });
  });
  const right = await graded(it, "right", "It truly differs from `value39`.", { judge: "judge" });
  expect(right.attempt.score).toBe(1);
  expect(tableOf(right.report, "noise")).toMatchObject([{ points: 0, true: 1, noise: 2, praise: 1, nit: 1 }]);
  expect(checks).toHaveLength(1);
  const [file, elsewhere] = quotedIn(checks[0], "code");
  expect(file).toContain("5 exports.one = 1;");
  expect(file).toContain("40 exports.value40");
  expect(elsewhere).toContain("File src/a.js");
  expect((await graded(it, "wrong", "It is zero.", { judge: "judge" })).attempt.score).toBe(0);
});

test("a finding that a person calls true joins the key for every agent, until it is taken back", async () => {
  using it = await open();
  const finding = "src/d.js:5: The export value5 is gone.";
  const { id } = await graded(it, "finder", finding);
  await graded(it, "other", "src/d.js:6: An export vanishes.");
  await graded(it, "silent", "LGTM");
  const scores = async () => {
    const { runs } = (await it.trial.report("review")).benchmarks[0];
    return Object.fromEntries(runs.map(({ agent, attempts }) => [agent, attempts[0].score]));
  };
  const label = (choice, text) =>
    cli(it.cwd, ["label", "review", id, choice, "--finding", text, "--by", "tester", "--reason", "Tried"]);
  expect(await scores()).toEqual({ finder: 0, other: 0, silent: 1 });

  await label("--accept", finding);
  expect(await scores()).toEqual({ finder: 1, other: 1, silent: 0 });
  const { runs } = (await it.trial.report("review")).benchmarks[0];
  expect(runs.find(({ agent }) => agent === "other").metrics.recall.value).toBe(1);
  await label("--reject", finding);
  expect(await scores()).toEqual({ finder: 0, other: 0, silent: 1 });

  const add = async (subject) =>
    it.trial.label("review", {
      task: id,
      sort: "finding",
      subject,
      value: "accept",
      person: "tester",
      reason: "Tried",
    });
  await expect(add("The export value5 is gone.")).rejects.toThrow("PATH:LINE: TEXT");
  await expect(add("src/z.js:1: Wrong.")).rejects.toThrow("does not touch src/z.js");
  await add(finding);
  await add("d.js:5: The same in other words.");
  expect(await scores()).toEqual({ finder: 1, other: 1, silent: 0 });
});
