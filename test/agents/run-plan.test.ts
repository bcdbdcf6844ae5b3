import { expect, test } from "vitest";
import { hashData } from "../../src/common/hash.ts";
import { baselines, review } from "../../src/kinds/review/review.ts";
import { paymentStateOf, planRun } from "../../src/pipeline/run/plan.ts";
import { Store } from "../../src/store/store.ts";
import { costing } from "../support/bench.ts";
import { HALF, reviewBench } from "../support/review-bench.ts";
import { reviewing } from "../support/review-model.ts";

const AGENT = "plain-review:m";
const openReviews = reviewBench();

function open() {
  return openReviews((call) => (call.model === "m" ? { ...reviewing(call, [HALF]), tokens: costing(1) } : undefined));
}

test("a plan is plain data, and asks to pay only for what the store lacks", async () => {
  using it = await open();
  await it.run([AGENT, "gold", "none"], { judge: "judge" });
  const store = new Store(it.store);
  const benchmark = store.benchmark("review");
  const batch = { benchmark, tasks: benchmark.tasks.slice(0, 1), attemptsPerTask: 2, runs: store.runs("review") };
  const [{ run }] = batch.runs;
  const conditions = { isolation: run.gradingIsolation, limits: run.limits, mounts: hashData([]) };
  const planned = (redo) => {
    const request = { batches: [batch], redo, hasImages: false, judgeCheckSize: 0, conditions };
    return planRun(request, store, { kinds: [review], scaffolds: baselines });
  };
  const attemptsIn = (plan) => plan.batches[0].groups.flatMap(({ attempts }) => attempts);
  const costsIn = (plan) =>
    attemptsIn(plan).map((attempt) => `${attempt.number} ${attempt.run.agent}: ${paymentStateOf(attempt, store)}`);

  const plan = planned(undefined);
  expect(JSON.parse(JSON.stringify(plan))).toEqual(plan);
  expect(costsIn(plan)).toEqual([
    `1 ${AGENT}: stored`,
    "1 gold: stored",
    "1 none: stored",
    `2 ${AGENT}: paid`,
    "2 gold: paid",
    "2 none: free",
  ]);
  const started = attemptsIn(planned("attempts")).filter(({ needsAgent }) => needsAgent);
  expect(started.map(({ number, source }) => `${number} ${source.type}`)).toEqual(["1 agent", "2 agent"]);
  expect(store.sql.rows("SELECT 1 FROM fresh_items")).toEqual([]);
  store.close();
});

test("attempts that one judge's batch has paid for are not held back from the next judge", async () => {
  using it = await open();
  // The last judge goes first, so `location` comes when the budget is spent, and needs none.
  const options = { agents: [AGENT], judge: ["location", "judge"], jobs: 1 };
  expect((await it.trial.plan("review", options)).attempts).toBe(4);

  const { spending } = await it.trial.run("review", { ...options, budget: 1 });
  expect(spending).toMatchObject({ spent: 1, stopped: "budget" });
  const store = new Store(it.store);
  const { id } = store.runs("review").find(({ run }) => run.judge.name === "location");
  expect(store.attempts(id)).toMatchObject([{ error: null, grades: [{ grader: "location" }] }]);
  store.close();
});

test("a dry run counts the judge again for a further measure, which the stored grades lack", async () => {
  using it = await open();
  await it.run(AGENT, { judge: "judge" });
  const callsFor = async (more) => (await it.trial.planGrade("review", { judge: "judge", ...more })).judge.calls;
  expect(await callsFor({})).toBe(0);
  expect(await callsFor({ measures: ["rating"] })).toBeGreaterThan(0);
});
