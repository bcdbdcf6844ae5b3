import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { serve } from "../../src/server/serve.ts";
import { FIRST, HALF, reviewBench } from "../support/review-bench.ts";
import { reviewing } from "../support/review-model.ts";

const bench = reviewBench();

/** `m` finds two of the three defects. `n` tells of one, at a wrong line. */
async function open() {
  const it = await bench((call) =>
    reviewing(call, call.model === "m" ? [HALF, FIRST] : [["src/a.js", 35, "Half doubles"]]),
  );
  await it.run(["plain-review:m", "plain-review:n"]);
  const { tasks } = await it.trial.tasks("review");
  const say = (person, task, value, more = {}) =>
    it.trial.label("review", { person, task, value, sort: "task", reason: "Because", ...more });
  const report = async () => (await it.trial.report("review")).benchmarks[0];
  return {
    ...it,
    say,
    report,
    viewer: it.trial.viewer(),
    ids: tasks.map(({ id }) => id),
    half: tasks.find(({ title }) => title === "Add half").id,
  };
}

test("two people label unseen, a third settles their dispute, and only the two count for kappa", async () => {
  using it = await open();
  const { ids, say } = it;
  const seenBy = async (person) => (await it.viewer.worklist("review", { person })).tasks[0];
  const decision = async () => (await it.trial.tasks("review")).tasks[0].decision;
  await say("first", ids[0], "reject");
  expect(await seenBy("second")).toMatchObject({ own: null, others: [], isDisputed: false });
  await say("second", ids[0], "accept");
  expect([await decision(), (await it.report()).tasks]).toEqual(["disputed", 4]);
  expect(await seenBy("third")).toMatchObject({
    isDisputed: true,
    others: [{ person: "first" }, { person: "second" }],
  });
  await say(" First ", ids[0], "reject");
  expect(await decision()).toBe("disputed");
  await say("third", ids[0], "reject");
  // The clean change that was there to balance it goes too.
  expect([await decision(), (await it.report()).tasks]).toEqual(["reject", 2]);

  for (const person of ["first", "second"])
    for (const at of [1, 2, 3]) await say(person, ids[at], at === 1 ? "reject" : "accept");
  expect((await it.report()).agreement).toMatchObject([
    { name: "people", rows: [{ first: "first", second: "second", items: 4, agreement: 0.75, kappa: 0.5 }] },
  ]);
  await expect(say("first", ids[0], "accept", { reason: " " })).rejects.toMatchObject({ code: "bad-label" });
  await expect(say("first", ids[0], "Another brief", { sort: "edit" })).rejects.toMatchObject({
    next: "Reject the task instead.",
  });
});

test("an overruled match is scored anew, unless people dispute it", async () => {
  using it = await open();
  const recall = async () =>
    (await it.report()).runs.map(({ metrics, overruled }) => [metrics.recall.value, overruled]);
  const [{ subject, choices, current }] = (await it.viewer.task("review", it.half)).attempts[1].rulings;
  expect(current).toBe("");
  await it.say("first", it.half, choices[1].value, { sort: "ruling", subject });
  expect(await recall()).toEqual([
    [2 / 3, 0],
    [1 / 3, 1],
  ]);
  expect((await it.trial.task("review", it.half)).tasks[0].attempts[1].notes).toContain(
    "first overruled the judge: Because",
  );
  await it.say("second", it.half, "", { sort: "ruling", subject });
  expect(await recall()).toEqual([
    [2 / 3, 0],
    [0, 0],
  ]);
});

test("everybody gets the same anonymous sample, and their labels show how well the judge follows them", async () => {
  using it = await open();
  const list = await it.viewer.worklist("review", { person: "first", sample: 5 });
  expect([list.scores.length, list.preferences.length]).toEqual([5, 4]);
  expect(JSON.stringify([list.scores, list.preferences])).not.toMatch(/plain-review|"score"/);
  expect((await it.viewer.worklist("review", { person: "second", sample: 5 })).scores).toEqual(list.scores);

  for (const { task, subject, works } of list.preferences) {
    const better = JSON.stringify(works[0]).includes("doubling") ? "first" : "second";
    const isFaulty = (await it.viewer.task("review", task)).reference[0].type === "notes";
    await it.say("first", task, isFaulty ? better : "tie", { sort: "preference", subject });
  }
  expect((await it.report()).agreement).toMatchObject([
    { name: "judges-and-people", rows: [{ judge: "location", sort: "preference", items: 4, kappa: 1 }] },
  ]);
});

test("labels move to another store as people save them, once, and a broken file adds none", async () => {
  using ours = await open();
  await ours.say("first", ours.ids[0], "reject");
  const file = join(ours.cwd, "labels.jsonl");
  await ours.trial.export("review", { format: "labels", output: file });
  const line = readFileSync(file, "utf8").trim();

  using theirs = await bench();
  writeFileSync(file, `${line}\n${line.replace('"reject"', '"maybe"')}\n`);
  await expect(theirs.trial.importLabels("review", file)).rejects.toThrow(/line 2.*accept or reject/);
  writeFileSync(file, `\uFEFF\r\n${line}\r\n`, "utf16le");
  expect(await theirs.trial.importLabels("review", file)).toMatchObject({ added: 1, unmatched: 0 });
  expect(await theirs.trial.importLabels("review", file)).toMatchObject({ added: 0, known: 1 });
  expect((await theirs.trial.tasks("review")).tasks[0].decision).toBe("reject");
});

test("the server answers only to loopback names, and takes writes only from its own page", async () => {
  using it = await bench();
  await using server = await serve(it.trial.viewer(), 0);
  const { host, origin, hostname } = new URL(server.url);
  expect(hostname).toBe("127.0.0.1");
  const [{ id: task }] = (await it.trial.tasks("review")).tasks;
  const label = JSON.stringify({ task, sort: "task", value: "reject", person: "first", reason: "Because" });
  const ask = (path, headers, body) =>
    new Promise((answered) => {
      const options = {
        method: body ? "POST" : "GET",
        headers: { host, "content-type": "application/json", ...headers },
      };
      request(server.url + path, options, async (response) =>
        answered({ status: response.statusCode, body: await text(response) }),
      ).end(body);
    });
  const write = async (headers, body = label) => (await ask("api/label?benchmark=review", headers, body)).status;

  expect((await ask("api/page", { host: "elsewhere.test" })).status).toBe(403);
  for (const headers of [
    { origin: "http://elsewhere.test" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
    { host: "elsewhere.test", origin: "http://elsewhere.test" },
    { "sec-fetch-site": "cross-site" },
    { "content-type": "text/plain" },
  ])
    expect(await write(headers), JSON.stringify(headers)).toBe(403);
  expect([await write({ origin }, "{"), await write({ origin }, "{}")]).toEqual([400, 400]);
  expect((await ask("api/labels?benchmark=review", {})).body).toBe("");
  expect(await write({ origin })).toBe(200);
  expect(JSON.parse((await ask("api/labels?benchmark=review", {})).body)).toMatchObject({ task, value: "reject" });
});
