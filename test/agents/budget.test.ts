import { describe, expect, test } from "vitest";
import { calling, costing, scriptedBench } from "../support/bench.ts";
import { HAS_SANDBOX, LEVEL } from "../support/needs.ts";
import { cli, json, until } from "../support/product.ts";
import { writeFiles } from "../support/repo.ts";

const open = scriptedBench({ modules: ["one", "two", "three"] });
const PAIR = ["openai/m", "openai/n"];
const tenCents = () => ({ text: "No idea.", tokens: costing(0.1) });
const tasksOf = ({ attempts }) => attempts.map(({ task }) => task);

describe("--budget", () => {
  test("holds with 8 attempts in flight, and those that it cuts off are not scored", async () => {
    let isEndless = true;
    let most = 0;
    let active = 0;
    const step = { tool: { name: "shell", input: { command: "true" } }, tokens: costing(0.1) };
    using it = await open(
      async () => {
        most = Math.max(most, ++active);
        await until(() => it.model.calls.length >= 8);
        active--;
        return isEndless ? step : tenCents();
      },
      { jobs: 8, limits: { steps: 9 } },
    );
    const options = { attempts: 2, budget: 2.5 };
    const { spending, benchmarks } = await it.run("loop:openai/m", options);
    const paid = it.model.calls.length;
    expect(most).toBe(8);
    expect(paid).toBeGreaterThanOrEqual(25);
    expect(paid).toBeLessThan(25 + 8);
    expect(spending).toMatchObject({ spent: expect.closeTo(paid / 10), stopped: "budget" });
    const [cut] = benchmarks[0].runs;
    expect(cut.attempts.map(({ reason, score }) => [reason, score])).toEqual(Array(8).fill(["budget-spent", null]));

    // Going on replays the calls that were paid for, and pays for one more in each attempt.
    isEndless = false;
    const resumed = await it.run("loop:openai/m", options);
    expect(resumed.spending).toMatchObject({ spent: expect.closeTo(0.8), stopped: null });
    const total = expect.closeTo(paid / 10 + 0.8);
    expect(resumed.benchmarks[0].runs[0]).toMatchObject({ errors: 0, cost: total, spent: total });
  });

  test("a stopped run has the same tasks for every agent, wastes nothing, and goes on from there", async () => {
    using it = await open(tenCents, { jobs: 1 });
    const { spending, benchmarks } = await it.run(PAIR, { budget: 0.55 });
    expect(spending).toMatchObject({ spent: expect.closeTo(0.4), stopped: "budget", notStarted: 4 });
    expect(it.model.calls.map(({ model }) => model)).toEqual(["m", "n", "m", "n"]);
    const firstTwo = it.tasks.slice(0, 2).map(({ id }) => id);
    expect(benchmarks[0].runs.map(tasksOf)).toEqual([firstTwo, firstTwo]);
    expect((await it.run(PAIR, { budget: 0.55 })).spending).toMatchObject({
      spent: expect.closeTo(0.4),
      stopped: null,
    });
  });

  test("a small budget is not spread over more attempts than it is likely to finish", async () => {
    const twoSteps = calling(["shell", { command: "true" }]);
    using it = await open((call) => ({ ...twoSteps(call), tokens: costing(0.5) }), { jobs: 4 });
    expect((await it.run("loop:openai/m", { budget: 1.5 })).benchmarks[0].runs[0]).toMatchObject({
      gradedTasks: 1,
      errors: 0,
    });
  });

  test("where one agent got further, the report also scores the tasks that all have", async () => {
    using it = await open(tenCents, { jobs: 1 });
    await it.run(PAIR, { ids: [it.addTask] });
    await it.run("openai/m", { ids: [it.tasks[0].id] });
    expect((await it.trial.report()).benchmarks[0].common).toMatchObject({
      tasks: 1,
      scores: [{ score: 0 }, { score: 0 }],
    });
  });

  test("a budget of nothing calls nothing", async () => {
    using it = await open(tenCents);
    const { status, stdout } = await cli(it.cwd, ["run", "fix", "--agent", "openai/gpt-5", "--budget", "0"]);
    expect({ status, calls: it.model.calls }).toEqual({ status: 0, calls: [] });
    expect(stdout).toContain("4 attempts did not start");
  });

  test("it is refused for a model without a price, whose cost shows as unknown until one is set", async () => {
    using it = await open(tenCents);
    const args = ["run", "fix", "--agent", "openai/mystery", "--ids", it.addTask];
    expect(await cli(it.cwd, [...args, "--budget", "5"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("prices:"),
    });
    expect(it.model.calls).toEqual([]);
    expect((await cli(it.cwd, args)).stdout).toMatch(/^ +openai\/mystery .* unknown /m);
    writeFiles(it.cwd, { "repotrial.yaml": "prices:\n  openai/mystery: { input: 3, output: 0 }\n" });
    expect((await json(it.cwd, ["report"])).benchmarks[0].runs[0].cost).toBeCloseTo(0.3);
  });

  test.each(["-1", "ten", "1e999", ""])("%j is no budget", async (budget) => {
    using it = await open(tenCents);
    expect((await cli(it.cwd, ["run", "fix", "--agent", "none", `--budget=${budget}`])).status).toBe(2);
  });
});

describe("--dry-run", () => {
  test("calls nothing, stores nothing, and says what it assumes", async () => {
    using it = await open(calling());
    const args = [
      "run",
      "fix",
      "--agent",
      "gold",
      "--agent",
      "loop:openai/gpt-5",
      "--attempts",
      "3",
      "--budget",
      "1",
      "--dry-run",
      ...LEVEL,
    ];
    const each = (100_000 * 1.25 + 900_000 * 0.125 + 15_000 * 10) / 1e6;
    expect(await json(it.cwd, args)).toMatchObject({
      attempts: 12,
      cost: expect.closeTo(12 * each),
      obstacles: [],
      benchmarks: [
        {
          runs: [{ basis: expect.stringMatching(/^a guess/) }],
          withinBudget: { tasks: 2 },
          detectable: { tasks: 2, difference: null },
        },
      ],
    });
    expect((await cli(it.cwd, args)).stdout).toContain("$1.00 buys 2 tasks of 4");
    expect(it.model.calls).toEqual([]);
    expect((await it.trial.report()).benchmarks[0].runs).toEqual([]);
  });

  test("rests on earlier attempts where there are any, and leaves out those that are stored", async () => {
    using it = await open(tenCents, {
      prices: { "openai/m": { input: 1, output: 0 }, "openai/n": { input: 5, output: 0 } },
    });
    await it.attempt("openai/m");
    const plan = await it.trial.plan("fix", { agents: [...PAIR, "openai/mystery"], unsandboxed: !HAS_SANDBOX });
    expect(plan.benchmarks[0].runs).toMatchObject([
      { attempts: 3, stored: 1, cost: expect.closeTo(0.3), basis: "the mean of 1 earlier attempt" },
      { attempts: 4, cost: expect.closeTo(2), basis: expect.stringContaining("as in 1 earlier attempt of model") },
      { attempts: 4, cost: null },
    ]);
    expect(plan.cost).toBeNull();
  });

  test("learns from an attempt that a budget cut off", async () => {
    using it = await open(() => ({ tool: { name: "shell", input: { command: "true" } }, tokens: costing(3) }));
    await it.attempt("loop:openai/m", { budget: 4 });
    expect(
      (await it.trial.plan("fix", { agents: ["loop:openai/m"] })).benchmarks[0].runs[0].costPerAttempt,
    ).toBeCloseTo(6);
  });

  test("needs no key, and says that the run would", async () => {
    using it = await open(tenCents, {}, { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: undefined });
    expect((await it.trial.plan("fix", { agents: ["openai/gpt-5"] })).obstacles).toMatchObject([{ code: "no-key" }]);
  });

  test("try builds and runs the controls, and only plans the rest", async () => {
    using it = await open(tenCents);
    const tried = await json(it.cwd, ["try", "--example", "--limit", "1", "--agent", "openai/gpt-5", "--dry-run"]);
    expect(tried).toMatchObject({
      plan: { attempts: 3 },
      benchmarks: ["fix", "review", "qa"].map((kind) => ({ kind, runs: [{ agent: "gold" }, { agent: "none" }] })),
    });
    expect(it.model.calls).toEqual([]);
  });
});
