import { hashData } from "../../src/common/hash.ts";
import { benchmarkHash } from "../../src/domain/benchmark.ts";
import { fix } from "../../src/kinds/fix/fix.ts";
import { reportBenchmark } from "../../src/report/report.ts";

const LIMITS = { seconds: 1, memoryMb: 1, outputMb: 1 };

export const taskOf = (at, more = {}) => ({
  id: `t${at}`,
  kind: "fix",
  repository: "r",
  change: hashData(at).slice(0, 40),
  base: "a".repeat(40),
  date: `${2021 + (at % 3)}-06-01T00:00:00Z`,
  brief: { prompt: `Mend part ${at}` },
  tags: [],
  flags: [],
  environment: null,
  grader: "tests",
  key: {},
  ...more,
});

/**
 * A run of `SCAFFOLD[:MODEL]`. `scores` has a score or a list of them for each task, where null is an
 * error of ours, a text is an error with that code, and an empty list is no attempt.
 */
export function runOf(agent, tasks, scores, { cost = 0.5, benchmark = "fix", patch = null, ...more } = {}) {
  const [scaffold, id] = agent.split(":");
  const model = id && { provider: "openai", id, endpoints: [] };
  const usage = model
    ? [
        {
          model: `openai/${id}`,
          calls: 1,
          input: 10,
          output: 1,
          cacheRead: 0,
          cacheWrite: 0,
          reasoning: 0,
          cost,
          basis: "metered",
        },
      ]
    : [];
  const attempts = scores.flatMap((own, at) =>
    [own].flat().map((score, index) => ({
      task: tasks[at].id,
      taskHash: hashData(tasks[at]),
      number: index + 1,
      work: { ending: { how: "finished" }, submission: { patch }, transcript: null, seconds: 1, usage, warnings: [] },
      grades:
        typeof score !== "number"
          ? []
          : [
              {
                grader: "tests",
                score,
                reason: score ? "resolved" : "tests-fail",
                counts: { tasks: 1, resolved: score },
                checks: [],
                notes: [],
                log: null,
              },
            ],
      error: typeof score !== "number" ? { code: score ?? "outage", message: "Down.", log: null } : null,
    })),
  );
  const spec = { scaffold, options: {}, ...(model && { model }) };
  return {
    run: { benchmark, agent, spec, isolation: "sandbox", gradingIsolation: "sandbox", limits: LIMITS, ...more },
    attempts,
  };
}

/** The report on agents' scores, which are by agent. `more` has further options of `runOf`, by agent. */
export function fixReport(scores, more = {}, context = {}) {
  const tasks = Object.values(scores)[0].map((_, at) => taskOf(at));
  const runs = Object.entries(scores).map(([agent, own]) => runOf(agent, tasks, own, more[agent]));
  return reportBenchmark({ name: "fix", kind: "fix", hash: "h", tasks }, fix, runs, context);
}

/** So many passes, and then failures. */
export const passing = (passes, tasks) => Array.from({ length: tasks }, (_, at) => Number(at < passes));

/** The same score, or the same error, on so many tasks. */
export const times = (tasks, score) => Array(tasks).fill(score);

/** Puts a fix benchmark and such runs into a store, with nothing run. `runs` has the arguments of `runOf` but for the tasks. */
export async function storeScores(store, size, runs, { name = "fix", task = () => ({}) } = {}) {
  const patch = await store.blobs.put(
    "diff --git a/src/a.js b/src/a.js\n--- a/src/a.js\n+++ b/src/a.js\n@@ -1 +1 @@\n-wrong\n+the gold line\n",
  );
  const key = { patch, testPatch: await store.blobs.put(""), files: [], failToPass: ["hidden"], passToPass: [] };
  const tasks = Array.from({ length: size }, (_, at) => taskOf(at, { key, ...task(at) }));
  store.saveBenchmark({
    name,
    kind: "fix",
    hash: benchmarkHash(tasks),
    origins: [],
    candidates: size,
    sample: false,
    tasks,
    dropped: [],
  });
  for (const [agent, scores, more] of runs) {
    const { run, attempts } = runOf(agent, tasks, scores, { benchmark: name, ...more });
    const id = store.saveRun(run);
    for (const attempt of attempts) store.saveAttempt(id, attempt);
  }
  return tasks;
}
