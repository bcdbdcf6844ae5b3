import { expect, test } from "vitest";
import { Store } from "../../src/store/store.ts";
import { calling, costing, FIX, scriptedBench } from "../support/bench.ts";
import { FIRST, HALF, reviewBench } from "../support/review-bench.ts";
import { answering, questionOf, reviewing } from "../support/review-model.ts";

const openReviews = reviewBench();
const openFixes = scriptedBench({ modules: ["one"] });
const AGENT = "plain-review:m";
const DOWN = { status: 500 };

/**
 * Four review tasks. The agents find a problem everywhere until `state.isNew`, and then nowhere, so each attempt shows its age.
 * `state.left` has how many more calls each model answers before it is down.
 */
async function open() {
  const state = { isNew: false, left: {} };
  const it = await openReviews((call) => {
    if (call.model in state.left && state.left[call.model]-- <= 0) return DOWN;
    if (call.model === "judge") return undefined;
    return { ...reviewing(call, state.isNew ? [] : [HALF, FIRST]), tokens: costing(1) };
  });
  const { tasks } = await it.trial.tasks("review");
  return {
    ...it,
    state,
    ids: tasks.map(({ id }) => id),
    /** Runs with one job at a time, and counts the calls that a model answered. */
    async paid(options, left = {}, agents = AGENT) {
      state.left = { m: 99, n: 99, judge: 99, ...left };
      const before = { ...state.left };
      await it.run(agents, { jobs: 1, ...options });
      const answered = Object.entries(before).map(([model, had]) => [model, had - Math.max(0, state.left[model])]);
      return Object.fromEntries(answered.filter(([, calls]) => calls > 0));
    },
    /** The ages of the graded attempts that the store shows, counted. */
    async shown() {
      const ages = {};
      for (const { id } of tasks) {
        for (const attempt of (await it.trial.task("review", id)).tasks[0].attempts) {
          if (attempt.score === null) continue;
          const age = JSON.stringify(attempt.submission).includes("half doubling") ? "old" : "new";
          ages[age] = (ages[age] ?? 0) + 1;
        }
      }
      return ages;
    },
  };
}

test("an outage leaves the old attempts, finishing pays for the rest, and the next --fresh starts anew", async () => {
  using it = await open();
  const twice = { attempts: 2 };
  const fresh = { ...twice, fresh: true };
  const planned = async () => (await it.trial.plan("review", { agents: [AGENT], ...fresh })).attempts;
  await it.paid(twice);
  it.state.isNew = true;

  expect(await it.paid(fresh, { m: 5 })).toEqual({ m: 5 });
  expect(it.notes.at(-1)).toContain("--fresh has 3 attempts left");
  expect(await it.paid(twice)).toEqual({});
  expect(it.notes.at(-1)).toContain("An unfinished --fresh has made 5 attempts");
  expect(await it.shown()).toEqual({ old: 8 });

  expect(await planned()).toBe(3);
  expect(await it.paid(fresh)).toEqual({ m: 3 });
  expect(await it.paid(twice)).toEqual({});
  expect(await it.shown()).toEqual({ new: 8 });
  expect(await planned()).toBe(8);
  expect(await it.paid(fresh)).toEqual({ m: 8 });
});

test("a --fresh that its budget stops is reported and gated on its new attempts alone, and can be finished in parts", async () => {
  using it = await open();
  await it.paid({});
  it.state.isNew = true;
  const stopped = await it.trial.run("review", { agents: [AGENT], fresh: true, jobs: 1, budget: 2, failUnder: 0.1 });
  expect(stopped.spending).toMatchObject({ stopped: "budget", spent: 2 });
  expect(stopped.benchmarks[0].runs[0].gradedTasks).toBe(2);
  expect(stopped.gates).toMatchObject([{ outcome: "unknown", text: expect.stringContaining("graded on 2 of 4") }]);
  // The old attempts reach the floor, and miss the gate only because they flag every change alike.
  const { gates } = await it.trial.report("review", { failUnder: 0.1 });
  expect(gates).toMatchObject([{ text: expect.stringContaining("does no better than flagging") }]);

  expect(await it.paid({ fresh: true, ids: it.ids.slice(0, 3) })).toEqual({ m: 1 });
  expect(await it.shown()).toEqual({ old: 4 });
  expect(await it.paid({ fresh: true, ids: it.ids.slice(3) })).toEqual({ m: 1 });
  expect(await it.shown()).toEqual({ new: 4 });
  expect(await it.paid({ fresh: true, sample: 1 })).toEqual({ m: 1 });
});

test("a first run under --fresh shows its attempts as they come, and an agent that was finished is not paid again", async () => {
  using it = await open();
  const agents = [AGENT, "plain-review:n"];
  expect(await it.paid({ fresh: true }, { n: 1 }, agents)).toEqual({ m: 4, n: 1 });
  expect(await it.shown()).toEqual({ old: 5 });
  expect(await it.paid({ fresh: true }, {}, agents)).toEqual({ n: 3 });
});

test("a judge's outage keeps every judge's old grades, under run and under grade", async () => {
  using it = await open();
  const judges = { judge: ["location", "judge"] };
  const { judge: calls } = await it.paid(judges);
  const judged = async (left) => {
    it.state.left = { judge: left };
    await it.trial.grade("review", { judge: "judge", fresh: true, jobs: 1 });
    return left - Math.max(0, it.state.left.judge);
  };
  expect(await judged(3)).toBe(3);
  expect(await it.shown()).toEqual({ old: 8 });
  expect(await judged(99)).toBe(calls - 3);

  // The reviews come out the same, and are judged anew all the same.
  expect(await it.paid({ ...judges, fresh: true }, { judge: 3 })).toEqual({ m: 4, judge: 3 });
  expect(await it.shown()).toEqual({ old: 8 });
  expect(await it.paid({ ...judges, fresh: true })).toEqual({ judge: calls - 3 });
});

test("an agent gets the new drafts of one that is run anew beside it", async () => {
  using it = await open();
  const agents = ["pr-review:m", "multi-review:m"];
  const options = { ids: it.ids.slice(0, 1), drafts: [1] };
  const first = await it.paid(options, {}, agents);
  it.state.isNew = true;
  expect((await it.paid({ ...options, fresh: true }, {}, agents.toReversed())).m).toBeLessThanOrEqual(first.m);
  expect(await it.paid(options, {}, agents)).toEqual({});
});

test("an attempt that was cut off does not pay again for its steps, and its unchanged patch is tested anew", async () => {
  let isDown = false;
  const script = calling(["shell", { command: FIX }]);
  using it = await openFixes((call) => (isDown && call.results > 0 ? DOWN : script(call)), { retries: 0 });
  const first = await it.attempt("loop:openai/m");
  const store = new Store(it.store);
  store.sql.write("UPDATE results SET value = json_set(value, '$.score', 0) WHERE job = 'grade'");
  store.close();
  expect((await it.attempt("loop:openai/m")).score).toBe(0);
  isDown = true;
  await it.attempt("loop:openai/m", { fresh: true });
  isDown = false;
  const second = await it.attempt("loop:openai/m", { fresh: true });
  expect(it.model.calls.filter(({ results }) => results === 0)).toHaveLength(2);
  expect(second.submission).toEqual(first.submission);
  expect([second.score, (await it.attempt("loop:openai/m")).score]).toEqual([1, 1]);
});

test("audit --fresh keeps its old results through an outage, and finishing asks only what is missing", async () => {
  let left = 99;
  const yes = { reason: "Fine.", holds: true };
  const findings = { clear: { ...yes, holds: false }, fair: yes, solvable: yes, tested: yes, unspoiled: yes };
  const verdict = answering({ ...findings, difficulty: "under-1-hour" });
  using it = await openFixes((call) => (left-- > 0 && questionOf(call) === "clear" ? verdict : DOWN), { retries: 0 });
  const audit = async (fresh, answered = 99) => {
    left = answered;
    const { tasks } = await it.trial.audit("fix", { model: "openai/m", quick: true, repair: false, fresh });
    expect(tasks[0].flags).toContain("model:unclear");
    return answered - Math.max(0, left);
  };
  const calls = await audit(false);
  expect([await audit(true, 1), await audit(false), await audit(true), await audit(true)]).toEqual([
    1,
    0,
    calls - 1,
    calls,
  ]);
});
