import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { entriesOf } from "../../src/system/host-paths.ts";
import { calling, FIX, scriptedBench } from "../support/bench.ts";
import { suite } from "../support/needs.ts";
import { ROOT, until } from "../support/product.ts";
import { folder } from "../support/repo.ts";

const open = scriptedBench();

function readOrEmpty(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The ids from a child of this process down to its descendant `sleep 613`. */
function lineToSleeper(pid = process.pid) {
  if (readOrEmpty(`/proc/${pid}/cmdline`).replaceAll("\0", " ") === "sleep 613 ") return [];
  const children = entriesOf(`/proc/${pid}/task`).flatMap(
    (task) => readOrEmpty(`${task}/children`).match(/\d+/g) ?? [],
  );
  for (const child of children.map(Number)) {
    const rest = lineToSleeper(child);
    if (rest) return [child, ...rest];
  }
  return undefined;
}

suite("a kill", ["bubblewrap"], () => {
  test.each([
    ["the sandbox", "cmd", 0, "SIGTERM"],
    ["the sandbox's first process", "cmd", 1, "SIGKILL"],
    ["the agent's program", "cmd", -1, "SIGHUP"],
    ["a program that the shell outlives", "list", -1, "SIGKILL"],
    ["the shell of loop's tool", "loop", -2, "SIGKILL"],
  ])("of %s is not scored, and the attempt is made again", async (_, scaffold, place, signal) => {
    const flags = folder();
    const line = `{ test -e '${flags}/killed' || sleep 613; } && ${FIX}`;
    using it = await open(calling(["shell", { command: line }]));
    const agents = { cmd: `cmd:${line}`, list: `cmd:${line}; true`, loop: "loop:openai/m" };
    const attempt = it.attempt(agents[scaffold], { mounts: [flags] });
    await until(() => lineToSleeper());
    writeFileSync(join(flags, "killed"), "");
    process.kill(lineToSleeper().at(place), signal);
    expect(await attempt).toMatchObject({ outcome: "graded", score: 1 });
  });

  test("by the agent itself scores 0", async () => {
    using it = await open(() => ({}));
    const lines = ["kill -9 0", "kill -SEGV $$", `node -e "process.kill(process.pid, 'SIGTERM')"`, "exit 137"];
    const { benchmarks } = await it.run(lines.map((line) => `cmd:${line}`));
    expect(benchmarks[0].runs.map(({ attempts }) => attempts[0].score)).toEqual([0, 0, 0, 0]);
  });
});

suite("a disk that one attempt fills", ["bubblewrap"], () => {
  test("costs that attempt its score, and no other", async () => {
    using it = await open(() => ({}));
    const disk = folder();
    const flags = folder();
    const waitFor = (flag) => `until test -e '${flags}/${flag}'; do sleep 0.05; done`;
    const victim = `: >'${flags}/started'; ${waitFor("full")}; echo 1 >new.txt && ${FIX}; sleep 0.5`;
    const filler = `${waitFor("started")}; cat /dev/zero >junk; : >'${flags}/full'; sleep 2; exit 1`;
    const agents = [victim, filler].flatMap((line) => ["--agent", `cmd:${line}`]);
    const command = [process.execPath, join(ROOT, "dist/cli/main.js"), "run", "fix", ...agents, "--unsandboxed"];
    const small = ["--dev-bind", "/", "/", "--size", String(240 * 2 ** 20), "--tmpfs", disk];
    const withStoreOnDisk = ["sh", "-c", 'cp -r .repotrial "$TMPDIR/store" && "$@" --store "$TMPDIR/store"', "sh"];
    const options = { cwd: it.cwd, env: { ...process.env, TMPDIR: disk }, encoding: "utf8" };
    const { stdout } = spawnSync("bwrap", [...small, ...withStoreOnDisk, ...command, "--jobs", "2", "--json"], options);
    const { runs } = JSON.parse(stdout).benchmarks[0];
    const scoreOf = (line) => runs.find(({ agent }) => agent === `cmd:${line}`).attempts[0].score;
    expect([scoreOf(victim), scoreOf(filler)]).toEqual([1, 0]);
  });
});
