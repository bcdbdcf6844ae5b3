import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { library } from "../support/product.ts";
import { folder, Repo } from "../support/repo.ts";

const TASKS = 60;
const answerTo = (rule) => `Rule ${rule} sends parcels to shelf ${rule}.`;

/** Which questions each agent knows. The ones from 30 on are known to none. */
const KNOWLEDGE = {
  strong: (rule) => rule < 30,
  twin: (rule) => rule < 30,
  middling: (rule) => rule < 20,
  weak: (rule) => rule < 10,
  poor: (rule) => rule < 9,
  hopeless: () => false,
};

/** A benchmark of numbered questions. `asked` has the numbers that each agent was asked, in order. */
async function quiz({ jobs = 1, onAsk = () => {} } = {}) {
  const asked = Object.fromEntries(Object.keys(KNOWLEDGE).map((name) => [name, []]));
  const scaffolds = Object.entries(KNOWLEDGE).map(([name, knows]) => ({
    name,
    needs: "brief",
    specify: async () => ({ options: {} }),
    create: () => ({
      async run({ prompt }) {
        const rule = Number(/rule (\d+)/.exec(prompt)[1]);
        asked[name].push(rule);
        await onAsk(asked, rule);
        return { ending: { how: "finished" }, reply: knows(rule) ? answerTo(rule) : "" };
      },
    }),
  }));
  const store = join(folder(), "store");
  const questions = join(folder(), "questions.jsonl");
  const open = (more) => library({ jobs, qa: { questions } }, { store, scaffolds, ...more });
  const trial = open();
  const repo = new Repo();
  repo.commit("Start", { "src/shelf.js": "export const shelf = (rule) => rule;\n" });
  const rows = Array.from({ length: TASKS }, (_, rule) => ({
    question: `What does rule ${rule} say?`,
    answer: answerTo(rule),
  }));
  writeFileSync(questions, rows.map((row) => JSON.stringify(row)).join("\n"));
  await trial.build(repo.path, { kind: "qa", sources: ["own"], limit: TASKS });
  return {
    trial,
    asked,
    open,
    run: (agents, options) => trial.run("qa", { agents, ...options }),
    [Symbol.dispose]: () => trial.close(),
  };
}

test("a run stops once it is decided, the report agrees, and the same command pays for nothing more", async () => {
  using it = await quiz({ jobs: 4, onAsk: (_asked, rule) => sleep(rule % 5) });
  const { benchmarks, spending } = await it.run(["strong", "hopeless", "gold"], { untilDecided: true });
  const tried = it.asked.strong.length;
  expect(tried).toBeLessThan(TASKS / 2);
  expect(it.asked.hopeless.toSorted()).toEqual(it.asked.strong.toSorted());
  expect(spending).toMatchObject({ stopped: "decided", notStarted: 2 * (TASKS - tried) });
  expect(benchmarks[0].verdict.leader).toBe("strong");
  expect(benchmarks[0].runs).toMatchObject(Array(3).fill({ gradedTasks: tried, isRepresentative: true }));

  await it.run(["strong", "hopeless"], { untilDecided: true });
  expect(it.asked.strong).toHaveLength(tried);
  const report = await it.trial.report("qa", { baseline: "hopeless" });
  expect(report.benchmarks[0].comparisons).toMatchObject([{ test: "betting", significant: true }]);
  expect(report.gates).toMatchObject([{ outcome: "met" }]);

  const finished = await it.run(["strong", "hopeless"]);
  expect(finished.benchmarks[0].comparisons).toMatchObject([{ test: "mcnemar", tasks: TASKS }]);
});

test("an agent that is surely behind is dropped, and equal ones go on to the end", async () => {
  using it = await quiz();
  const { benchmarks, spending } = await it.run(["strong", "twin", "hopeless"], { untilDecided: true });
  expect([it.asked.strong.length, it.asked.twin.length, spending.stopped]).toEqual([TASKS, TASKS, null]);
  expect(it.asked.hopeless.length).toBeLessThan(TASKS / 2);
  expect(benchmarks[0].verdict).toMatchObject({
    outcome: "cannot-tell",
    text: expect.stringContaining("hopeless was dropped"),
  });
});

test("earlier runs put the telling tasks first, and such scores are marked and never held against those runs", async () => {
  using it = await quiz();
  await it.run(["twin", "poor"]);
  const planned = (margin) => it.trial.plan("qa", { agents: ["strong", "weak"], untilDecided: true, margin });
  expect([await planned(), await planned(5)].map(({ benchmarks }) => benchmarks[0].orderedBy)).toEqual([2, 0]);
  const { benchmarks } = await it.run(["strong", "weak"], { untilDecided: true });
  expect(it.asked.weak.every((rule) => rule >= 9 && rule < 30)).toBe(true);
  expect(it.asked.weak.length).toBeLessThan(12);
  expect(benchmarks[0].verdict).toMatchObject({
    leader: "strong",
    text: expect.stringContaining("not representative"),
  });

  const report = async (agents, margin) => (await it.trial.report("qa", { agents, margin })).benchmarks[0];
  expect((await report(["strong", "poor"])).comparisons).toMatchObject([{ isCircular: true, significant: false }]);
  expect((await report(["strong", "weak"], 5)).comparisons[0].margin.outcome).toBe("cannot-tell");

  const againstStopped = { untilDecided: true, baseline: "weak" };
  await expect(it.run(["middling"], { ...againstStopped, margin: 50 })).rejects.toThrow("--margin cannot be tested");
  const later = await it.run(["middling"], { ...againstStopped, failUnder: 0.3 });
  expect(later.benchmarks[0].comparisons).toMatchObject([{ isRepresentative: false }]);
  expect(later.gates[0]).toMatchObject({ gate: "fail-under", outcome: "unknown" });
  expect((await report(["middling", "weak"], 90)).comparisons[0].margin.outcome).toBe("cannot-tell");
});

test("a stored baseline is not run again, and a margin takes the tasks at random", async () => {
  using it = await quiz();
  await it.run(["strong", "middling", "poor"]);
  const { benchmarks, gates } = await it.run(["twin"], { untilDecided: true, baseline: "strong", margin: 20 });
  expect(it.asked.strong).toHaveLength(TASKS);
  expect(it.asked.twin.length).toBeLessThan(TASKS / 2);
  expect(it.asked.twin.some((rule) => rule >= 30)).toBe(true);
  expect([benchmarks[0].verdict.outcome, gates[0].outcome]).toEqual(["equivalent", "met"]);
});

test("an interrupted run stays unfinished when a few of its tasks are run again", async () => {
  const stopper = new AbortController();
  using it = await quiz({ onAsk: (asked) => asked.hopeless.length === 8 && stopper.abort(new Error("Stop")) });
  using stopped = it.open({ signal: stopper.signal });
  await expect(stopped.run("qa", { agents: ["strong", "hopeless"] })).rejects.toThrow();
  await it.run(["strong", "hopeless"], { sample: 2 });
  const { comparisons } = (await it.trial.report("qa")).benchmarks[0];
  expect(comparisons).toMatchObject([{ stage: "unfinished", test: "betting" }]);
});

test("a removed run is paid for again, and a dry run says where a run is likely to stop", async () => {
  using it = await quiz();
  await it.run(["strong", "weak"], { sample: 3 });
  await it.trial.removeRun("strong", { isConfirmed: true });
  await it.run(["strong", "weak"], { sample: 3 });
  expect([it.asked.strong.length, it.asked.weak.length]).toEqual([6, 3]);

  const { benchmarks } = await it.trial.plan("qa", { agents: ["strong", "weak"], untilDecided: true, margin: 30 });
  expect(benchmarks[0].untilDecided.at(-1)).toMatchObject({ gap: 0, tasks: expect.any(Number) });
  await expect(it.run(["strong"], { untilDecided: true })).rejects.toMatchObject({ code: "wrong-usage" });
});
