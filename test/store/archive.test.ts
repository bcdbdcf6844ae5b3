import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { contentOf, fullStore, NAMES, open, runAll, scripted } from "../support/full-store.ts";
import { cli, json } from "../support/product.ts";
import { folder } from "../support/repo.ts";

const [files, from] = [folder(), { store: "", example: "" }];
const fileOf = (name) => join(files, `${name}.repotrial`);
/** With a cache of its own, as on another machine. */
const elsewhere = (options = {}) => open(join(folder(), "store"), { cache: folder(), ...options });
const attemptsOf = async (trial, name) =>
  Object.fromEntries((await trial.report(name)).benchmarks[0].runs.map((run) => [run.agent, run.attempts.length]));

let calls = [];
beforeAll(async () => {
  const model = await scripted();
  calls = model.calls;
  Object.assign(from, await fullStore());
  using trial = open(from.store);
  for (const name of NAMES) await trial.export(name, { format: "archive", output: fileOf(name) });
  return () => model[Symbol.dispose]();
});

test.each(NAMES)("%s comes out of its archive as it went in, however often that is read", async (name) => {
  using ours = open(from.store);
  using theirs = elsewhere();
  for (const _round of [1, 2]) {
    await theirs.import(fileOf(name));
    expect(await contentOf(theirs, name)).toEqual(await contentOf(ours, name));
  }
});

test("an archive keeps earlier versions, and no path of the machine", async () => {
  using trial = elsewhere();
  await trial.import(fileOf("fix"));
  expect((await trial.tasks("fix@1")).tasks[0].prompt).toContain("Turn accented letters");
  expect(gunzipSync(readFileSync(fileOf("fix"))).includes(dirname(from.example))).toBe(false);
});

test("under other names, nothing is paid for again", async () => {
  using trial = elsewhere();
  const paid = calls.length;
  for (const name of NAMES) await trial.import(fileOf(name), { name: `their-${name}` });
  await runAll(trial, "their-");
  expect([paid > 0, calls.length]).toEqual([true, paid]);
});

test("without its runs it is run from its own commits, and those runs merge back", async () => {
  const [bare, back, store] = [fileOf("bare"), fileOf("back"), join(folder(), "store")];
  cpSync(from.store, store, { recursive: true });
  using ours = open(store);
  await ours.export("fix", { format: "archive", output: bare, withoutRuns: true });

  const [cwd, env] = [folder(), { REPOTRIAL_CACHE: folder() }];
  await json(cwd, ["import", bare], env);
  const { benchmarks } = await json(cwd, ["run", "fix", "--agent", "gold", "--attempts", "2"], env);
  expect(benchmarks[0].runs.map(({ agent, metrics }) => [agent, metrics.resolved.value])).toEqual([["gold", 1]]);
  await json(cwd, ["export", "fix", "--format", "archive", "--output", back], env);

  const before = await attemptsOf(ours, "fix");
  await ours.import(back);
  expect(await attemptsOf(ours, "fix")).toEqual({ ...before, gold: 4 });
});

test("without its history it asks for the repository, and takes it", async () => {
  using ours = open(from.store);
  await ours.export("fix", { format: "archive", output: fileOf("light"), withoutRuns: true, withoutHistory: true });
  const notes = [];
  using theirs = elsewhere({ progress: ({ text }) => notes.push(text) });
  await theirs.import(fileOf("light"));
  expect(notes.join()).toContain("--repo textkit=PATH");
  await expect(theirs.run("fix", { agents: ["gold"] })).rejects.toThrow("textkit");
  await theirs.import(fileOf("light"), { repositories: { textkit: from.example } });
  expect((await theirs.run("fix", { agents: ["gold"] })).benchmarks[0].runs[0].metrics.resolved.value).toBe(1);
});

test("another benchmark of the same name is left as it is", async () => {
  using trial = elsewhere();
  const { hash } = await trial.import(fileOf("qa"), { name: "fix" });
  await expect(trial.import(fileOf("fix"))).rejects.toMatchObject({ code: "other-benchmark" });
  expect((await trial.tasks("fix")).hash).toBe(hash);
});

test.each([
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1), "is no whole archive"],
  // The format's number stands at this place of an SQLite file.
  ["from a newer version", (bytes) => gzipSync(gunzipSync(bytes).fill(99, 63, 64)), "newer version"],
])("an archive that is %s is refused, and nothing is stored", async (_how, spoil, message) => {
  const cwd = folder();
  writeFileSync(join(cwd, "given"), spoil(readFileSync(fileOf("fix"))));
  expect(await cli(cwd, ["import", "given"])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(cwd, ".repotrial"))).toBe(false);
});
