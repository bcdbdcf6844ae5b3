import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { FIX, PRICES, scriptedBench } from "../support/bench.ts";
import { HAS_SANDBOX, suite } from "../support/needs.ts";
import { cli, json, start, until } from "../support/product.ts";
import { valkey, worker } from "../support/queue-servers.ts";
import { folder } from "../support/repo.ts";
import { answering, questionOf } from "../support/review-model.ts";
import { opinion } from "../support/screening-model.ts";

const openFixes = scriptedBench({ modules: ["one"] });
const WAITING = "Another command on this store";
const UNSANDBOXED = HAS_SANDBOX ? [] : ["--unsandboxed"];
const RUN = ["run", "fix", "--agent", "openai/m", "--jobs", "1", ...UNSANDBOXED];

/** The model `m` holds its replies until `release`. */
async function open(reply = () => ({ text: "No patch." })) {
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  const it = await openFixes(async (call) => {
    if (call.model === "m") await released;
    return reply(call);
  });
  const hasWaited = () => it.notes.some((note) => note.includes(WAITING));
  return {
    ...it,
    release,
    hasWaited,
    callsOf: (model) => it.model.calls.filter((call) => call.model === model).length,
  };
}

test.each([false, true])(
  "calls in one process share the attempts that they have in common, and other work goes on (fresh: %s)",
  async (fresh) => {
    using it = await open();
    using other = new Repotrial({ store: it.store, settings: { prices: PRICES } });
    const ids = [it.tasks[0].id];
    const first = other.run("fix", { agents: ["openai/m"], ids, fresh, unsandboxed: !HAS_SANDBOX });
    await until(() => it.callsOf("m") === 1);
    const second = it.run("openai/m", { jobs: 1, fresh });
    // With its one job it has passed over the attempt that the first call is making.
    await until(() => it.callsOf("m") === 2);
    expect(it.hasWaited()).toBe(true);
    expect((await it.run("openai/n", { ids })).benchmarks[0].runs[0].gradedTasks).toBe(1);
    it.release();
    const graded = (await Promise.all([first, second])).map(({ benchmarks }) => benchmarks[0].runs[0].gradedTasks);
    expect(graded).toEqual([1, 2]);
    expect(it.callsOf("m")).toBe(2);
    expect(readdirSync(it.store)).not.toContain("store.db-jobs");
  },
);

test("two audits ask the model once", async () => {
  using it = await open(() => answering(opinion()));
  const options = { model: "openai/m", ids: [it.addTask], quick: true, repair: false };
  const audits = [1, 2].map(() => it.trial.audit("fix", options));
  await until(it.hasWaited);
  it.release();
  await Promise.all(audits);
  const { plan } = await it.trial.audit("fix", { ...options, dryRun: true });
  expect(it.model.calls.map(questionOf)).toEqual(Array(plan.calls).fill("clear"));
});

test("a command that waits takes over from one that is killed, and clean leaves the cache until both have ended", async () => {
  using it = await open();
  const env = { REPOTRIAL_CACHE: folder() };
  const args = [...RUN, "--ids", it.addTask, "--json"];
  const first = start(it.cwd, args, env);
  await until(() => it.callsOf("m") === 1);
  const second = start(it.cwd, args, env);
  await until(() => second.output.stderr.includes(WAITING));

  const refused = await cli(folder(), ["clean", "--all"], env);
  expect(refused.stdout).toMatch(/in use by a running command or worker: .*repositories/);
  expect(existsSync(join(env.REPOTRIAL_CACHE, "repositories"))).toBe(true);

  process.kill(-first.child.pid, "SIGKILL");
  await until(() => it.callsOf("m") === 2);
  it.release();
  expect(JSON.parse((await second.done).stdout).benchmarks[0].runs[0].gradedTasks).toBe(1);
  expect((await json(folder(), ["clean", "--all"], env)).isBusy).toBe(false);
  expect(existsSync(join(env.REPOTRIAL_CACHE, "repositories"))).toBe(false);
});

/** Removes the clones under a running `loop`, whose edits then have to be read against one. */
async function loseClonesUnder(it, cache, args, env) {
  const command = start(
    it.cwd,
    ["run", "fix", "--agent", "loop:openai/m", "--ids", it.addTask, "--json", ...args],
    env,
  );
  await until(() => it.callsOf("m") === 1);
  rmSync(join(cache, "repositories"), { recursive: true });
  return command;
}
const fixing = ({ results }) => (results ? { text: "Done." } : { tool: { name: "shell", input: { command: FIX } } });
const scoreOf = async ({ done }) => JSON.parse((await done).stdout).benchmarks[0].runs[0].attempts[0].score;

test("an attempt survives the loss of the cached clone while its agent works", async () => {
  using it = await open(fixing);
  const env = { REPOTRIAL_CACHE: folder() };
  const command = await loseClonesUnder(it, env.REPOTRIAL_CACHE, UNSANDBOXED, env);
  it.release();
  expect(await scoreOf(command)).toBe(1);
  expect(command.output.stderr).toContain("Repairing the cache's copy");
  expect(it.callsOf("m")).toBe(2);
});

suite("with a queue", ["valkey", "bubblewrap"], () => {
  test("two coordinators pay once, and a worker's cache is kept from clean and repaired", async () => {
    using it = await open(fixing);
    await using server = await valkey();
    await using working = await worker(server.url, { jobs: 2 });
    const queue = ["--queue", server.url];
    const first = await loseClonesUnder(it, working.cache, queue, {});
    const second = start(it.cwd, ["run", "fix", "--agent", "loop:openai/m", "--ids", it.addTask, "--json", ...queue]);
    await until(() => second.output.stderr.includes(WAITING));
    const isBusy = async () => (await json(folder(), ["clean", "--all"], { REPOTRIAL_CACHE: working.cache })).isBusy;
    expect(await isBusy()).toBe(true);
    it.release();
    expect([await scoreOf(first), await scoreOf(second)]).toEqual([1, 1]);
    expect(it.callsOf("m")).toBe(2);
    await until(async () => !(await isBusy()));
  });
});
