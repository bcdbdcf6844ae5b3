import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashBytes } from "../../src/common/hash.ts";
import { Repotrial } from "../../src/index.ts";
import { fix } from "../../src/kinds/fix/fix.ts";
import { costing, everythingIn, FIX, PRICES, scriptedBench } from "../support/bench.ts";
import { add, addTests, calculator, fixAdd, fixModule } from "../support/calculator.ts";
import { suite } from "../support/needs.ts";
import { cli, json, start, until } from "../support/product.ts";
import { freePort, postgres, valkey, worker } from "../support/queue-servers.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

const linesOf = (file) => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : []);
const outcomesOf = (report) =>
  report.benchmarks[0].runs.map((run) => run.attempts.map(({ task, outcome, score }) => [task, outcome, score]));

suite("workers", ["valkey", "bubblewrap"], () => {
  const open = scriptedBench({ modules: ["one", "two"] });

  test("two give what the embedded queue gives, for a repository with no remote, a submodule and a large file", async () => {
    const inner = new Repo();
    const commit = inner.commit("Start", { "five.js": "module.exports = 5;\n" });
    const repo = calculator({
      ".gitmodules": `[submodule "five"]\n path = five\n url = ${inner.path}\n`,
      ".gitattributes": "*.big filter=lfs\n",
      "three.big": `version https://git-lfs.github.com/spec/v1\noid sha256:${hashBytes("3")}\nsize 1\n`,
    });
    const id = hashBytes("3");
    writeFiles(repo.path, { [`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`]: "3" });
    mkdirSync(join(repo.path, "five"));
    repo.git("update-index", "--add", "--cacheinfo", `160000,${commit},five`);
    repo.commit("Take five");
    const sums = 'add(2, +require("fs").readFileSync("three.big")) === require("../five/five.js")';
    fixAdd(repo, { "test/add.test.js": addTests({ sums }) });
    fixModule(repo, "one");

    await using server = await valkey();
    await using first = await worker(server.url);
    await using second = await worker(server.url);
    const documents = async (flags) => {
      const cwd = writeFiles(folder(), { "repotrial.yaml": "{proof: {repeats: 1}, audit: {repeats: 1, mutants: 1}}" });
      const env = { REPOTRIAL_CACHE: folder() };
      const built = await json(cwd, ["build", repo.path, ...flags], env);
      const ran = await json(cwd, ["run", "fix", "--agent", `cmd:${FIX}`, ...flags], env);
      const audited = await json(cwd, ["audit", "fix", ...flags], env);
      const tasks = audited.tasks.map(({ id, base, prompt, tags, flags }) => ({ id, base, prompt, tags, flags }));
      return [{ tasks, dropped: built.dropped, outcomes: outcomesOf(ran) }, readdirSync(env.REPOTRIAL_CACHE)];
    };
    const [remote, cached] = await documents(["--queue", server.url]);
    const [embedded] = await documents([]);
    expect(remote).toEqual(embedded);
    expect(remote.outcomes[0].map((one) => one[2])).toEqual([0, 1]);
    expect(cached).not.toContain("environments");
    expect([first.did("prove"), second.did("prove")]).toEqual([1, 1]);
  });

  test.each(["a worker", "the coordinator", "the queue server"])(
    "kill -9 of %s in mid-run ends with every attempt recorded once",
    async (victim) => {
      using it = await open(() => ({}));
      writeFiles(it.cwd, { "repotrial.yaml": "queue: {silenceSeconds: 6}" });
      await using server = await valkey();
      await using first = await worker(server.url);
      await using _second = await worker(server.url);
      const log = join(folder(), "log");
      const gate = join(folder(), "gate");
      const agent = `cmd:echo start >> '${log}'; until [ -e '${gate}' ]; do sleep 0.1; done; ${FIX}`;
      const args = ["run", "fix", "--agent", agent, "--unsandboxed", "--queue", server.url, "--json"];
      let coordinator = start(it.cwd, args);
      await until(() => linesOf(log).length === 2);

      if (victim === "the queue server") await server.kill("SIGKILL");
      else {
        const { child, done } = victim === "a worker" ? first : coordinator;
        child.kill("SIGKILL");
        await done;
      }
      writeFileSync(gate, "");
      if (victim === "the queue server") await server.start();
      if (victim === "the coordinator") coordinator = start(it.cwd, args);

      const { status, stdout, stderr } = await coordinator.done;
      expect(status, stderr).toBe(0);
      const expected = [it.tasks.map(({ id }) => [id, "graded", Number(id === it.addTask)])];
      expect(outcomesOf(JSON.parse(stdout))).toEqual(expected);
      expect(outcomesOf(await it.trial.report("fix"))).toEqual(expected);
      expect(linesOf(log).length).toBe({ "a worker": 4, "the coordinator": 5, "the queue server": 3 }[victim]);
    },
  );

  test("they use their own keys, under the coordinator's one budget; one that has no key is left out", async () => {
    const step = { tool: { name: "shell", input: { command: "true" } }, tokens: costing(0.1) };
    using it = await open(() => step);
    const models = { m: { model: "openai/m", keyVariable: "OWN_KEY" } };
    writeFiles(it.cwd, { "repotrial.yaml": JSON.stringify({ prices: PRICES, models }) });
    const keys = ["key-of-the-first-worker", "key-of-the-second-worker"];
    await using server = await valkey();
    await using _keyless = await worker(server.url);
    const args = ["run", "fix", "--agent", "loop:m", "--budget", "3", "--queue", server.url, "--json"];
    expect(await cli(it.cwd, args)).toMatchObject({ status: 2, stderr: expect.stringContaining("Export OWN_KEY") });

    await using first = await worker(server.url, { env: { OWN_KEY: keys[0] } });
    await using second = await worker(server.url, { env: { OWN_KEY: keys[1] } });
    // The others are held up until the worker without a key has taken an attempt.
    for (const { child } of [first, second]) child.kill("SIGSTOP");
    const coordinator = start(it.cwd, args);
    await until(() => coordinator.output.stderr.includes("is left out"));
    for (const { child } of [first, second]) child.kill("SIGCONT");
    const { stdout, stderr } = await coordinator.done;
    const paid = it.model.calls.length;
    expect(stderr).toMatch(/is left out\. There is no key for openai\/m/);
    expect(JSON.parse(stdout).spending).toMatchObject({ spent: expect.closeTo(paid / 10), stopped: "budget" });
    expect([30, 31]).toContain(paid);
    const used = new Set(it.model.calls.map(({ headers }) => headers.authorization));
    expect([...used].sort()).toEqual(keys.map((key) => `Bearer ${key}`));
  });

  test("one of another version takes no job, and nor does one on which the agent is another", async () => {
    using it = await open(() => ({}));
    await using server = await valkey();
    const stopper = new AbortController();
    const kinds = [{ ...fix, name: "other" }];
    const serving = new Repotrial({ queue: server.url, kinds, cache: folder(), signal: stopper.signal }).worker();
    const run = (...flags) => cli(it.cwd, ["run", "fix", ...flags, "--queue", server.url], { MODE: "fast" });
    expect(await run("--agent", "gold")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/The worker runs repotrial \S+, and the coordinator \S+\nInstall the same version/),
    });
    stopper.abort();
    expect(await serving).toEqual({ jobs: 0 });

    await using other = await worker(server.url, { env: { MODE: "slow" } });
    expect((await run("--agent", "cmd:echo $MODE", "--env", "MODE")).stderr).toContain(
      "are not the same on the worker",
    );
    expect(other.did("attempt")).toBe(0);
  });

  test("one that was taken for gone is told so, ends its old job, and works on", async () => {
    using it = await open(() => ({}));
    writeFiles(it.cwd, { "repotrial.yaml": "queue: {silenceSeconds: 5}" });
    await using server = await valkey();
    await using paused = await worker(server.url);
    const log = join(folder(), "log");
    const agent = `cmd:echo start >> '${log}'; [ $(wc -l < '${log}') -gt 1 ] || sleep 5000; ${FIX}`;
    const flags = ["--ids", it.addTask, "--unsandboxed", "--queue", server.url, "--json"];
    const coordinator = start(it.cwd, ["run", "fix", "--agent", agent, ...flags]);
    await until(() => linesOf(log).length === 1);
    paused.child.kill("SIGSTOP");
    await until(() => coordinator.output.stderr.includes("has stopped answering"));
    paused.child.kill("SIGCONT");
    expect(outcomesOf(JSON.parse((await coordinator.done).stdout))).toEqual([[[it.addTask, "graded", 1]]]);
    expect(paused.output.stderr).toContain("The running jobs of a command are ended.");
  });

  test("one on which the tests cannot pass costs no task, and no agent its score", async () => {
    const repo = calculator();
    fixAdd(repo, { "test/add.test.js": addTests({ sums: 'add(2, 3) === 5 && !__dirname.includes("broken")' }) });
    const cwd = writeFiles(folder(), { "repotrial.yaml": "{sandbox: process, proof: {repeats: 1}}" });
    const brokenWorker = (url) => worker(url, { env: { TMPDIR: join(folder(), "broken") } });
    await using server = await valkey();
    // The sound worker is held up until the broken one has the job.
    const withBoth = async (args, job) => {
      await using broken = await brokenWorker(server.url);
      await using sound = await worker(server.url);
      sound.child.kill("SIGSTOP");
      const coordinator = start(cwd, [...args, "--queue", server.url, "--json"]);
      await until(() => existsSync(join(broken.cache, "repositories")));
      sound.child.kill("SIGCONT");
      const { stdout, stderr } = await coordinator.done;
      expect([broken.did(job), stderr]).toEqual([1, expect.stringContaining("do not pass on")]);
      return JSON.parse(stdout);
    };
    expect((await withBoth(["build", repo.path], "prove")).tasks).toHaveLength(1);
    expect(outcomesOf(await withBoth(["run", "fix", "--agent", "gold"], "grade"))[0][0]).toContain(1);

    const log = join(folder(), "log");
    const gate = join(folder(), "gate");
    const body = add("b + a").trim();
    const agent = `cmd:echo >> '${log}'; until [ -e '${gate}' ]; do sleep 0.1; done; echo '${body}' > src/add.js`;
    await using sound = await worker(server.url);
    const flags = ["--unsandboxed", "--queue", server.url, "--json"];
    const coordinator = start(cwd, ["run", "fix", "--agent", agent, ...flags]);
    // The reference has passed on the sound worker, which then leaves all else to the broken one.
    await until(() => existsSync(log));
    await sound[Symbol.asyncDispose]();
    writeFileSync(gate, "");
    await using _broken = await brokenWorker(server.url);
    const [attempt] = JSON.parse((await coordinator.done).stdout).benchmarks[0].runs[0].attempts;
    expect(attempt).toMatchObject({ outcome: "error", reason: "gold-fails", score: null });
  });
});

suite("workers on PostgreSQL", ["postgres"], () => {
  const open = scriptedBench();

  test("take over the job of one that was killed", async () => {
    using it = await open(() => ({}));
    writeFiles(it.cwd, { "repotrial.yaml": "queue: {silenceSeconds: 6}" });
    await using server = await postgres();
    await using first = await worker(server.url);
    const [log, gate] = ["log", "gate"].map((name) => join(folder(), name));
    const agent = `cmd:echo start >> '${log}'; until [ -e '${gate}' ]; do sleep 0.1; done; ${FIX}`;
    const coordinator = start(it.cwd, [
      "run",
      "fix",
      "--agent",
      agent,
      "--unsandboxed",
      "--queue",
      server.url,
      "--json",
    ]);
    await until(() => linesOf(log).length === 1);
    first.child.kill("SIGKILL");
    await first.done;
    writeFileSync(gate, "");
    await using second = await worker(server.url);
    expect(outcomesOf(JSON.parse((await coordinator.done).stdout))).toEqual([[[it.addTask, "graded", 1]]]);
    expect(second.did("attempt")).toBe(1);
  });
});

suite("a queue server with a password and TLS", ["valkey", "openssl"], () => {
  const open = scriptedBench();

  test("works, and each wrong way to it is told without the password", async () => {
    using it = await open(() => ({}));
    const cwd = folder();
    const key = join(cwd, "key.pem");
    const cert = join(cwd, "cert.pem");
    const subject = ["-subj", "/CN=queue", "-addext", "subjectAltName=IP:127.0.0.1"];
    const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject];
    execFileSync("openssl", request, { stdio: "pipe" });
    await using server = await valkey((port) => [
      "--port",
      "0",
      "--tls-port",
      port,
      "--tls-cert-file",
      cert,
      "--tls-key-file",
      key,
      "--tls-auth-clients",
      "no",
      "--requirepass",
      "open/sesame",
    ]);
    const url = server.url.replace("redis://", "rediss://:open%2Fsesame@");
    const env = { NODE_EXTRA_CA_CERTS: cert };
    const run = (queue, more) => cli(it.cwd, ["run", "fix", "--agent", "gold"], { REPOTRIAL_QUEUE: queue, ...more });
    for (const [wrong, more, cause] of [
      [url, {}, /certificate/],
      [url.replace("open", "shut"), env, /WRONGPASS/],
      [url.replace(/\d+$/, await freePort()), env, /ECONNREFUSED/],
    ]) {
      const { status, stderr } = await run(wrong, more);
      expect([status, stderr]).toEqual([1, expect.stringMatching(/Cannot use the queue at rediss:\/\/127/)]);
      expect(stderr.split("\n").at(-3)).toMatch(cause);
      expect(stderr).not.toContain("sesame");
    }
    await using one = await worker(url, { env });
    expect((await run(url, env)).stdout).toMatch(/gold +100\.0%/);
    expect(one.output.stderr + (await everythingIn(it.store))).not.toContain("sesame");
  });
});
