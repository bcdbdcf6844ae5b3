import { expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { HALF, reviewBench } from "../support/review-bench.ts";
import { promptOf, reviewing } from "../support/review-model.ts";

const bench = reviewBench();
const open = (options) => bench((call) => (call.model === "judge" ? undefined : reviewing(call, [HALF])), options);

test("two judges that were given one name are never compared as one, and no gate spans them", async () => {
  using it = await open();
  await it.run(["plain-review:m", "plain-review:n"], { judge: "judge" });
  const judge = { model: "openai/judge", endpoint: `${it.model.url}/v1`, keyVariable: "OPENAI_API_KEY" };
  const settings = { models: { judge: { ...judge, temperature: 0.7 } }, audit: { judgeTasks: 0 } };
  using later = new Repotrial({ store: it.store, settings });
  await later.grade("review", { judge: "judge", agents: ["plain-review:n"] });

  const { benchmarks, gates } = await later.report("review", { baseline: "plain-review:m" });
  const [{ runs, comparisons }] = benchmarks;
  const earlier = runs.at(-1).judge;
  expect(earlier).toMatch(/^judge \(\w{6}\)$/);
  expect(runs).toMatchObject([
    { agent: "plain-review:n", judge: "judge", bounds: null },
    { agent: "plain-review:m", judge: earlier },
    { agent: "plain-review:n", judge: earlier },
  ]);
  // In a tie, the baseline comes second.
  expect(comparisons).toMatchObject([{ judge: earlier, firstRun: runs[2].id, secondRun: runs[1].id }]);
  expect(gates.map(({ outcome }) => outcome)).toEqual(["unknown", "unknown"]);
  const { attempts } = (await later.task("review", runs[0].attempts[0].task)).tasks[0];
  expect(attempts.map((one) => one.judge)).toEqual([earlier, earlier, "judge"]);
});

test("a run on some tasks is gated on those", async () => {
  using it = await bench((call) => reviewing(call, promptOf(call).includes("Add half") ? [HALF] : []));
  const { tasks } = await it.trial.tasks("review");
  const gatesOn = async (...titles) => {
    const ids = tasks.filter(({ title }) => titles.includes(title)).map(({ id }) => id);
    return (await it.trial.run("review", { agents: ["gold", "plain-review:m"], ids, failUnder: 0.9 })).gates;
  };
  expect(await gatesOn("Add half", "Add the clean sum")).toMatchObject([{ agent: "plain-review:m", outcome: "met" }]);
  // With no clean change among them, flagging everything is as good.
  expect(await gatesOn("Add half")).toMatchObject([
    { outcome: "missed", text: expect.stringContaining("does no better than flagging edits without reading") },
  ]);
});

test("a dry run counts the judge's work on gold as the real one does it", async () => {
  using it = await open();
  const gold = { predictions: "gold", judge: "judge" };
  const planned = async (more) => (await it.trial.planGrade("review", { ...gold, ...more })).judge.attempts;
  expect(await planned()).toBe(4);
  await it.trial.grade("review", gold);
  expect([await planned(), await planned({ fresh: true })]).toEqual([0, 4]);
  // To `run`, it means the agents' attempts, of which gold has none.
  const plan = await it.trial.plan("review", { agents: ["gold"], judge: "judge", fresh: true });
  expect(plan.benchmarks[0].judge.attempts).toBe(0);
  expect((await it.trial.grade("review", gold)).spending.spent).toBe(0);
  expect((await it.trial.grade("review", { ...gold, fresh: true })).spending.spent).toBeGreaterThan(0);
});

test("a dry run finds what would stop any of the judges, and refuses what the run would", async () => {
  using it = await open();
  const options = { agents: ["gold"], judge: ["judge", "openai/unpriced"], budget: 1 };
  expect((await it.trial.plan("review", options)).obstacles).toMatchObject([
    { message: expect.stringContaining("unpriced") },
  ]);
  await expect(it.trial.plan("review", { ...options, baseline: "typo" })).rejects.toMatchObject({
    code: "unknown-run",
  });
});
