import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedBench } from "../support/bench.ts";
import { suite } from "../support/needs.ts";
import { json, ROOT } from "../support/product.ts";
import { folder } from "../support/repo.ts";

suite("a full disk", ["bubblewrap"], () => {
  const open = scriptedBench({ modules: ["one", "two"] });

  test.each([
    ["the store's", "$DISK/store", "head -c 700000 /dev/urandom | base64"],
    ["the workspaces'", "$OUT/store", "true"],
  ])("%s stops the run with a clear message, and the store still opens", async (_, store, line) => {
    using it = await open(() => ({}));
    const DISK = folder();
    const OUT = folder();
    const args = ["run", "fix", "--agent", `cmd:${line}`, "--unsandboxed", "--jobs", "1"];
    const script = `cp -r .repotrial "${store}"; "$@" --store "${store}"; status=$?; cp -r "${store}" "$OUT/after"; exit $status`;
    const small = ["--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", DISK, "sh", "-c", script, "sh"];
    const env = { ...process.env, DISK, OUT, ...(line === "true" && { TMPDIR: DISK }) };
    const argv = [...small, process.execPath, join(ROOT, "dist/cli/main.js"), ...args];
    const { status, stderr } = spawnSync("bwrap", argv, { cwd: it.cwd, env, encoding: "utf8" });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/disk.*\nFree some space/)]);

    const after = ["--store", join(OUT, "after")];
    const outcomes = (report) => report.benchmarks[0].runs.flatMap((run) => run.attempts.map((one) => one.outcome));
    expect(outcomes(await json(it.cwd, ["report", ...after]))).not.toContain("error");
    expect(outcomes(await json(it.cwd, [...args, ...after]))).toEqual(["graded", "graded", "graded"]);
  });
});
