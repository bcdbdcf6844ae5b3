import { dirname } from "node:path";
import { expect, test } from "vitest";
import { outlineOf, summaryOf } from "../../src/report/outline/outline.ts";
import { textOf } from "../../src/report/text.ts";
import { cli } from "../support/product.ts";
import { fixReport, passing, storeScores, times } from "../support/scores.ts";
import { writtenQuestions, writtenStore } from "../support/written-store.ts";

const short = (...args) => textOf(summaryOf({ benchmarks: [fixReport(...args)] }));
const full = (...args) => textOf(outlineOf({ benchmarks: [fixReport(...args)] }));

test("a report on two agents is the verdict, one table, its limits and the next command, in 25 lines", async () => {
  using it = writtenStore();
  await storeScores(it.store, 30, [
    ["gold", times(30, 1)],
    ["none", times(30, 0)],
    ["loop:large", passing(26, 30).with(0, null), { cost: 2 }],
    ["loop:small", passing(8, 30).with(29, null)],
  ]);
  const report = async (...words) => (await cli(dirname(it.store.folder), words)).stdout;
  const text = await report("report", "--store", "store", "--fail-under", "10%");
  expect(text.trimEnd().split("\n").length).toBeLessThanOrEqual(25);
  expect(text).toMatch(/^fix .*\nloop:large is ahead of loop:small/);
  expect(text.match(/95% interval/g)).toHaveLength(1);
  expect(text).toMatch(
    /loop:large +86\.2% .* 29 +\$2\.00\n.*resolved: the hidden tests pass.*Keep in mind.*: 1 error/s,
  );

  const [, suggested] = /See every table +repotrial (.*)/.exec(text);
  expect(await report(...suggested.split(" "))).toMatch(
    /Cost and time.*Pairs, by resolved.*From history to tasks.*Gate passed/s,
  );
});

test.each([
  ["no sandbox", { a: { isolation: "process" }, b: { isolation: "process" } }, "a, b: It ran without a sandbox"],
  ["two isolation levels", { b: { isolation: "process" } }, "different isolation levels"],
])("the short report tells of %s", (_what, more, limit) => {
  const scores = { a: passing(20, 30), b: passing(5, 30) };
  expect(short(scores, more)).toContain(limit);
  expect(short(scores)).not.toContain("Keep in mind");
});

test("the short report says where the tasks are too easy, and where its table and its verdict rest on other tasks", () => {
  expect(short({ a: passing(29, 30), b: passing(27, 30) })).toContain("every agent passes 27, and every agent fails 1");
  expect(short({ a: passing(20, 30), b: passing(5, 28) })).toContain("graded on different tasks");
});

test("a lead whose range is above zero, and which is not shown, says why", () => {
  const few = full({ a: passing(5, 8), b: times(8, 0) });
  expect(few).toMatch(/\+62\.5 +\+\d.* cannot tell from so few tasks/);
  const lacking = full({ a: [...times(8, 1), ...times(19, 0), null, null, null], b: [...times(27, 0), 1, 1, 1] });
  expect(lacking).toContain("a lacks 3 scores. In the worst case the lead is only 16.7 points, which may be chance.");
  expect(lacking).toContain("cannot tell without the missing scores");
});

test("a gate that passes a drop says that first, and does not hold an agent against its own name", async () => {
  using it = writtenStore();
  const limits = { seconds: 2, memoryMb: 1, outputMb: 1 };
  await storeScores(it.store, 3, [
    ["mine", [1, 1, 1], { limits }],
    ["mine", [1, 0, 0]],
  ]);
  const { content } = await it.trial.render("fix", { baseline: "previous" });
  expect(content).toMatch(
    /Gate passed: mine.* is not shown to be worse than its own baseline \(run \w+\)\. It is 66\.7 points behind/,
  );
});

test("a metric that is called score is not named twice", async () => {
  using it = writtenQuestions(2);
  it.answer("direct:one", [1, 0.5]);
  expect((await it.trial.report("qa")).benchmarks[0].verdict.text).toMatch(/^direct:one scores 75\.0% \(/);
});

test("the full report leaves out a kind's tables where only the controls ran", () => {
  const table = {
    name: "t",
    title: "Of a kind",
    judge: null,
    columns: { a: { label: "a", format: "text" } },
    rows: [{ a: "x" }],
  };
  const textWith = (scores) => textOf(outlineOf({ benchmarks: [{ ...fixReport(scores), tables: [table] }] }));
  expect(textWith({ gold: [1], mine: [1] })).toContain("Of a kind");
  expect(textWith({ gold: [1] })).not.toContain("Of a kind");
});
