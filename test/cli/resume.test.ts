import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calculator, fixModule } from "../support/calculator.ts";
import { cli, json, start, until } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const isRunning = (text) =>
  spawnSync("ps", ["-Aww", "-o", "command="], { encoding: "utf8" }).stdout.includes(`\n${text}`);

function threeFixes() {
  const repo = calculator();
  for (const name of ["one", "two", "three"]) fixModule(repo, name);
  return {
    repo,
    cwd: writeFiles(folder(), { "repotrial.yaml": "jobs: 1\nproof: { repeats: 1, quickSuiteSeconds: 0 }" }),
    env: { TMPDIR: folder(), REPOTRIAL_CACHE: folder() },
  };
}

const stops = [
  ["SIGINT", 130],
  ["SIGKILL", null],
];

test.each(stops)("a build that got %s goes on where it was", async (signal, status) => {
  const { repo, cwd, env } = threeFixes();
  const first = start(cwd, ["build", repo.path], env);
  await until(() => first.output.stderr.includes("kept"));
  // The whole group, as a terminal does it.
  process.kill(-first.child.pid, signal);
  const stopped = await first.done;
  expect(stopped.status).toBe(status);

  const resumed = await cli(cwd, ["build", repo.path, "--json"], env);
  const proved = (stopped.stderr + resumed.stderr).match(/\w{10} kept/g);
  expect(proved).toEqual([...new Set(proved)]);
  expect(JSON.parse(resumed.stdout)).toMatchObject({ tasks: { length: 3 }, dropped: [] });
  expect(readdirSync(env.TMPDIR)).toEqual([]);
  expect((await cli(cwd, ["build", repo.path], env)).stderr).toContain("(3 at hand already)");
});

test.each(stops)(
  "a run that got %s leaves no process, and repeats only the attempt that it was in",
  async (signal, status) => {
    const { repo, cwd, env } = threeFixes();
    await json(cwd, ["build", repo.path], env);
    const log = join(folder(), "log");
    const sleeper = `sleep 8${randomInt(1e6)}`;
    const agent = `cmd:head -n 1 >> '${log}'; if [ $(wc -l < '${log}') = 2 ]; then ${sleeper}; fi`;
    const args = ["run", "fix", "--agent", agent, "--unsandboxed"];
    const first = start(cwd, args, env);
    await until(() => existsSync(log) && isRunning(sleeper));
    process.kill(-first.child.pid, signal);
    expect((await first.done).status).toBe(status);
    await until(() => !isRunning(sleeper));

    const [run] = (await json(cwd, args, env)).benchmarks[0].runs;
    expect(run.attempts.map(({ outcome, ending }) => [outcome, ending.how])).toEqual(
      Array(3).fill(["graded", "finished"]),
    );
    expect(readFileSync(log, "utf8").match(/one|two|three/g)).toEqual(["three", "two", "two", "one"]);
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  },
);

test("tasks outlive the user's clone, and the cache, but not both", async () => {
  const { repo, cwd, env } = threeFixes();
  await json(cwd, ["build", repo.path, "--limit", "1"], env);
  const gold = (attempts) => cli(cwd, ["run", "fix", "--agent", "gold", "--attempts", attempts], env);
  rmSync(env.REPOTRIAL_CACHE, { recursive: true });
  expect((await gold("1")).stdout).toMatch(/gold +100\.0%/);
  rmSync(repo.path, { recursive: true });
  expect((await gold("2")).stdout).toMatch(/gold +100\.0%/);
  rmSync(env.REPOTRIAL_CACHE, { recursive: true });
  expect(await gold("3")).toMatchObject({ status: 2, stderr: expect.stringContaining("Build the benchmark again") });
});
