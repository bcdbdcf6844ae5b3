import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { unfit } from "../../src/domain/dropped.ts";
import { share } from "../../src/domain/metric.ts";
import { library } from "../support/product.ts";
import { folder, Repo } from "../support/repo.ts";

const Text = z.object({ text: z.string() });

/** Asks why a change was made. Its candidates have a `reason` of their own. */
const why = {
  name: "why",
  version: 1,
  metrics: [share("right", ["right"], ["tasks"])],
  schemas: { candidate: z.looseObject({}), key: z.object({ blob: z.string() }), submission: Text },
  instructions: { byReply: "Say why.", inWorkspace: "Say why." },
  candidates: async ({ history }) =>
    history.changes.map(({ commit: change, base, date, messages: [subject] }) =>
      base
        ? { id: "why-1", change, base, date, subject, reason: "speed" }
        : unfit({ change, subject }, "root", "The first."),
    ),
  prove: async ({ id, change, base, date, reason }, { blobs }) => ({
    task: {
      id,
      change,
      base,
      date,
      brief: { prompt: "Why?" },
      key: { blob: await blobs.put(reason) },
      tags: [],
      flags: [],
      environment: null,
      grader: "same",
    },
  }),
  select: (tasks) => ({ tasks, dropped: [] }),
  controls: () => ({ gold: { text: "speed" }, none: { text: "" } }),
  collect: async ({ reply }) => ({ text: reply }),
  judge: () => ({ name: "same", grader: "same", options: {} }),
  graders: [
    {
      name: "same",
      version: 1,
      async grade({ key }, { text }, { blobs }) {
        const score = Number(text === `${await blobs.get(key.blob)}`);
        return {
          grader: "same",
          score,
          reason: "compared",
          counts: { tasks: 1, right: score },
          checks: [],
          notes: [],
          log: null,
        };
      },
    },
  ],
};

const oracle = {
  name: "told",
  needs: "brief",
  reveals: (key) => key.blob,
  specify: async () => ({ options: {} }),
  create: () => ({ run: async (_brief, { revealed }) => ({ ending: { how: "finished" }, reply: revealed }) }),
};

test("a kind and an oracle from outside work as built-in ones do, and a file that they lack is refused at once", async () => {
  const repo = new Repo();
  repo.commit("Start", { "a.js": "1" });
  repo.commit("Go faster", { "a.js": "2" });
  using trial = library({}, { kinds: [why], scaffolds: [oracle] });
  expect(await trial.build(repo.path, { kind: "why" })).toMatchObject({
    tasks: [{ id: "why-1" }],
    dropped: [{ reason: "root" }],
  });

  const outputFile = join(folder(), "answers.jsonl");
  await expect(trial.run("why", { agents: ["told"], outputFile })).rejects.toMatchObject({ code: "wrong-kind" });
  expect((await trial.report("why")).benchmarks[0].runs).toEqual([]);
  expect((await trial.run("why", { agents: ["told"] })).benchmarks[0].runs).toMatchObject([
    { metrics: { right: { value: 1 } }, bounds: { low: 1, high: 1 } },
  ]);
});
