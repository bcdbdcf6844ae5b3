import { cpSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { contentOf, fullStore, NAMES, open, runAll, scripted } from "../support/full-store.ts";
import { HAS_SANDBOX, LEVEL } from "../support/needs.ts";
import { cli, json } from "../support/product.ts";
import { folder } from "../support/repo.ts";

const files = folder();
const from = { store: "", example: "" };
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
  const bare = fileOf("bare");
  const back = fileOf("back");
  const store = join(folder(), "store");
  cpSync(from.store, store, { recursive: true });
  using ours = open(store);
  await ours.export("fix", { format: "archive", output: bare, withoutRuns: true });

  const cwd = folder();
  const env = { REPOTRIAL_CACHE: folder() };
  await json(cwd, ["import", bare], env);
  const { benchmarks } = await json(cwd, ["run", "fix", "--agent", "gold", "--attempts", "2", ...LEVEL], env);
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
  await expect(theirs.run("fix", { agents: ["gold"], unsandboxed: !HAS_SANDBOX })).rejects.toThrow("textkit");
  await theirs.import(fileOf("light"), { repositories: { textkit: from.example } });
  expect(
    (await theirs.run("fix", { agents: ["gold"], unsandboxed: !HAS_SANDBOX })).benchmarks[0].runs[0].metrics.resolved
      .value,
  ).toBe(1);
});

test("another benchmark of the same name is left as it is", async () => {
  using trial = elsewhere();
  const { hash } = await trial.import(fileOf("qa"), { name: "fix" });
  await expect(trial.import(fileOf("fix"))).rejects.toMatchObject({ code: "other-benchmark" });
  expect((await trial.tasks("fix")).hash).toBe(hash);
});

test.each([
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1), "is not a complete archive"],
  // The format's number stands at this place of an SQLite file.
  ["from a newer version", (bytes) => gzipSync(gunzipSync(bytes).fill(99, 63, 64)), "newer version"],
])("an archive that is %s is refused, and nothing is stored", async (_how, spoil, message) => {
  const cwd = folder();
  writeFileSync(join(cwd, "given"), spoil(readFileSync(fileOf("fix"))));
  expect(await cli(cwd, ["import", "given"])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(cwd, ".repotrial"))).toBe(false);
});

/** Two stores with the questions and no runs, and what the second's import of the first says. */
async function colleagues() {
  using source = open(from.store);
  const file = join(folder(), "qa.repotrial");
  const notes = [];
  await source.export("qa", { format: "archive", output: file, withoutRuns: true });
  const theirs = elsewhere();
  const ours = elsewhere({ progress: ({ text }) => notes.push(text) });
  for (const trial of [theirs, ours]) await trial.import(file);
  const merge = async () => {
    await theirs.export("qa", { format: "archive", output: file });
    await ours.import(file);
    return notes.join("\n");
  };
  const ids = [(await ours.tasks("qa")).tasks[0].id];
  return { theirs, ours, merge, ids, [Symbol.dispose]: () => [theirs, ours].map((trial) => trial.close()) };
}

test("a colleague's other run of the same name does not take the place of yours", async () => {
  using it = await colleagues();
  await it.ours.run("qa", { agents: ["cmd:echo a"], unsandboxed: true });
  const before = await attemptsOf(it.ours, "qa");
  await it.theirs.run("qa", { agents: ["cmd:echo a"], unsandboxed: true, ids: it.ids, env: ["HOME"] });
  expect(await it.merge()).toContain("The report keeps your run");
  expect(await attemptsOf(it.ours, "qa")).toEqual(before);
});

test("another answer to the same attempt is a conflict under any judge", async () => {
  using it = await colleagues();
  const options = { agents: ["cmd:od -An -N8 -tx8 /dev/urandom"], unsandboxed: true, ids: it.ids };
  await it.ours.run("qa", options);
  await it.theirs.run("qa", { ...options, judge: "openai/judge" });
  expect(await it.merge()).toContain("Kept your own version of 1 attempt");
  expect((await it.ours.task("qa", it.ids[0])).tasks[0].attempts).toHaveLength(1);
});

test("a return to earlier tasks arrives as a new version, and an older archive says which it is", async () => {
  const store = join(folder(), "store");
  const notes = [];
  cpSync(from.store, store, { recursive: true });
  using theirs = open(store);
  using ours = elsewhere({ progress: ({ text }) => notes.push(text) });
  for (const limit of [1, 2, 1]) {
    const { hash } = await theirs.build(from.example, { name: "again", limit });
    await theirs.export("again", { format: "archive", output: fileOf(`again-${limit}`) });
    expect((await ours.import(fileOf(`again-${limit}`))).hash).toBe(hash);
  }
  await ours.import(fileOf("again-2"));
  expect(notes.join()).toContain("again@2 here");
});

test("an imported benchmark moves with its store", async () => {
  const first = join(folder(), "store");
  const second = join(folder(), "moved");
  {
    using trial = open(first, { cache: folder() });
    await trial.import(fileOf("fix"));
  }
  renameSync(first, second);
  using trial = open(second, { cache: folder() });
  const { benchmarks } = await trial.run("fix", { agents: ["gold"], attempts: 2, unsandboxed: !HAS_SANDBOX });
  expect(benchmarks[0].runs[0].attempts.map(({ score }) => score)).toEqual([1, 1, 1, 1]);
});

test("what a name held of another repository is not exported, and another name costs nothing", async () => {
  const store = join(folder(), "store");
  cpSync(from.store, store, { recursive: true });
  using trial = open(store, { cache: folder() });
  await trial.build(from.example, { kind: "review", name: "qa" });
  await expect(trial.export("qa", { format: "archive", output: fileOf("mixed") })).rejects.toThrow(
    "qa@1 is of project",
  );

  const paid = calls.length;
  await trial.build(from.example, { kind: "review", name: "fresh" });
  const { benchmarks } = await trial.run("fresh", { agents: ["plain-review:openai/m"] });
  expect([benchmarks[0].runs[0].attempts.length, calls.length]).toEqual([2, paid]);
});
