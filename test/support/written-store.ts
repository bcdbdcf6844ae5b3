import { join } from "node:path";
import { benchmarkHash } from "../../src/domain/benchmark.ts";
import { Repotrial } from "../../src/index.ts";
import { Store } from "../../src/store/store.ts";
import { folder } from "./repo.ts";
import { runOf, taskOf } from "./scores.ts";

const JUDGE = { name: "judge", grader: "model", options: {} };

/** The library on a new store, which a test fills through a connection of its own, as another command would. */
export function writtenStore() {
  const path = join(folder(), "store");
  const store = new Store(path);
  const trial = new Repotrial({ store: path });
  return {
    store,
    trial,
    /** Saves a run, and returns its short id. `change` may alter each attempt. */
    saveRun({ run, attempts }, change = (attempt) => attempt) {
      const id = store.saveRun(run);
      for (const attempt of attempts) store.saveAttempt(id, change(attempt));
      return id.slice(0, 8);
    },
    [Symbol.dispose]() {
      trial.close();
      store.close();
    },
  };
}

/** Such a store with a benchmark `qa` of the questions `t0`, `t1` and so on. */
export function writtenQuestions(size = 3) {
  const it = writtenStore();
  const tasks = Array.from({ length: size }, (_, at) => {
    const question = `What does part ${at} do?`;
    const key = {
      question,
      answer: "It counts.",
      source: "own",
      repository: "r",
      category: null,
      intent: null,
      facts: [],
    };
    return taskOf(at, { kind: "qa", brief: { prompt: question }, grader: "model", key });
  });
  const about = { origins: [], candidates: size, sample: false, dropped: [] };
  it.store.saveBenchmark({ name: "qa", kind: "qa", hash: benchmarkHash(tasks), tasks, ...about });
  let runs = 0;
  return {
    ...it,
    /** Saves a judged run with these scores. No two of its answers are alike, nor like another run's. */
    answer(agent, scores, more = {}) {
      runs++;
      return it.saveRun(runOf(agent, tasks, scores, { benchmark: "qa", judge: JUDGE, ...more }), (attempt) => ({
        ...attempt,
        work: { ...attempt.work, submission: { answer: `Answer ${runs}.${attempt.number} to ${attempt.task}` } },
        grades: attempt.grades.map((grade) => ({
          ...grade,
          reason: "judged",
          counts: { questions: 1, score: grade.score },
        })),
      }));
    },
    say: (person, task, sort, value, more = {}) =>
      it.trial.label("qa", { person, task, sort, value, reason: "Because", ...more }),
    labels: () => it.store.screening.labels("qa"),
    task: async (id = "t0") => (await it.trial.tasks("qa", { ids: [id] })).tasks[0],
  };
}
