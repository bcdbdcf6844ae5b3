import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { trimEnvironments } from "../../src/execution/environments/environment-cap.ts";
import { FIX } from "../support/bench.ts";
import { add, addTests, calculator, fixAdd, nodeTests } from "../support/calculator.ts";
import { suite } from "../support/needs.ts";
import { cli, gradePatches, json, library, onlyTask } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { withTestCommands } from "../support/test-commands.ts";

const environment = { node: process.versions.node };
const reads = (path, text) => `require("fs").readFileSync("${path}", "utf8") === "${text}"`;

test("tests find submodules, large files and the tag before the change, and nothing later", async () => {
  const inner = new Repo();
  const repo = calculator();
  inner.commit("Start", { "data.txt": "inner" });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", inner.path, "lib");
  const id = createHash("sha256").update("large").digest("hex");
  writeFiles(repo.path, { [`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`]: "large" });
  const base = repo.commit("Check the data", {
    ".gitattributes": "*.bin filter=lfs\n",
    "big.bin": `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize 5\n`,
    "test/data.test.js": nodeTests({
      submodule: reads("lib/data.txt", "inner"),
      large: reads("big.bin", "large"),
      tag: 'require("child_process").execSync("git describe --tags") + "" === "v1.2.0\\n"',
    }),
  });
  repo.git("tag", "v1.2.0");
  fixAdd(repo);
  repo.git("tag", "v1.3.0");
  using trial = library({ environment }, { cache: folder() });
  const [{ id: taskId }] = (await trial.build(repo.path, { candidates: 1 })).tasks;
  const [task] = (await trial.task("fix", taskId)).tasks;
  expect(task.key.passToPass.filter((one) => one.includes("data.test"))).toHaveLength(3);

  const gitmodules = '[submodule "lib"]\npath = lib\nurl = /nowhere\n';
  const patch = repo.patch(base, { "src/add.js": add("b + a"), ".gitmodules": gitmodules });
  expect(await gradePatches(trial, task, { patch })).toMatchObject({ patch: { score: 1 } });
  await expect(trial.export("fix", { format: "harbor", output: folder() })).rejects.toThrow("submodules");
});

test("a clone that has lost a large file gives its tasks without that file", async () => {
  const repo = calculator({ "dump.bin": "large" });
  const id = repo.git("rev-parse", "HEAD:dump.bin");
  fixAdd(repo);
  rmSync(join(repo.path, ".git/objects", id.slice(0, 2), id.slice(2)));
  using trial = library({ environment }, { cache: folder() });
  await onlyTask(trial, repo);
  const { benchmarks } = await trial.run("fix", { agents: [`cmd:test ! -e dump.bin && ${FIX}`], unsandboxed: true });
  expect(benchmarks[0].runs[0].attempts).toMatchObject([{ score: 1 }]);
});

test("a project's own script that writes no report is judged by its exit status, and cannot be changed", async () => {
  const repo = new Repo();
  const check = (sum) => `. ./add.sh\n[ "$(add 2 ${sum - 2})" = ${sum} ]\n`;
  const source = (sign) => `add() { echo $(($1 ${sign} $2)); }\n`;
  const base = repo.commit("Start", { "run-tests": 'sh "$1"\n', "add.sh": source("-"), "tests/zero.sh": check(2) });
  repo.commit("Make add add numbers, not subtract them", { "add.sh": source("+"), "tests/sums.sh": check(5) });
  using trial = library({ tests: { runner: "script", command: "sh run-tests {files}" } });
  const task = await onlyTask(trial, repo);
  expect(task.key).toMatchObject({ failToPass: ["tests/sums.sh"], passToPass: ["tests/zero.sh"] });
  const { cheat } = await gradePatches(trial, task, { cheat: repo.patch(base, { "run-tests": "true\n" }) });
  expect(cheat.missed).toEqual(["tests/sums.sh"]);
});

suite("a test that needs a server", ["bubblewrap"], () => {
  test("is left out with that reason, and the compose file's service is suggested", async () => {
    const connects =
      'require("node:test")("connects", () => require("events").once(require("net").connect(5432, "127.0.0.1"), "connect"));\n';
    const repo = calculator({ "compose.yaml": "services:\n  db:\n    image: postgres:16\n" });
    repo.commit("Make add add numbers, not subtract them", {
      "src/add.js": add("a + b"),
      "test/add.test.js": addTests({ sums: "add(2, 3) === 5" }) + connects,
    });
    using trial = library({ environment });
    expect((await onlyTask(trial, repo)).key.leftOut).toMatchObject([
      { reason: expect.stringMatching(/^needs a server/) },
    ]);
    expect((await trial.survey(repo.path)).advice.join()).toMatch(/compose.yaml starts postgres[\s\S]*setup: initdb/);
  });
});

test("past the cap, the environments that were used longest ago go, and one in use stays", async () => {
  const sized = Object.fromEntries(
    ["a1", "b2", "c3", "d4"].map((name) => [`environments/${name}/file`, "x".repeat(2 ** 20)]),
  );
  const cache = writeFiles(folder(), sized);
  for (const [name, year] of Object.entries({ a1: 2022, b2: 2020, c3: 2021 }))
    utimesSync(join(cache, "environments", name), new Date(year, 0), new Date(year, 0));
  const left = () => readdirSync(join(cache, "environments"));
  await trimEnvironments(cache, 2.5 * 2 ** 20);
  expect(left()).toEqual(["a1", "d4"]);
  using trial = library({}, { cache });
  const [foreseen, done] = [await trial.clean({ dryRun: true }), await trial.clean()].map(({ parts }) => parts[0]);
  expect([foreseen.freed, foreseen.inUse].map((bytes) => Math.round(bytes / 2 ** 20))).toEqual([1, 1]);
  expect(done.freed / 2 ** 20).toBeCloseTo(1, 1);
  expect(left()).toEqual(["d4"]);
});

test("clean frees what costs only time, and the rest when it is named", async () => {
  const cache = writeFiles(folder(), { "downloads/a": "x".repeat(2 ** 20), "replies/a": "paid", "repositories/a": "" });
  const clean = (...args) => json(folder(), ["clean", ...args], { REPOTRIAL_CACHE: cache });
  const left = () => ["downloads", "replies", "repositories"].filter((name) => existsSync(join(cache, name)));
  expect((await clean("--dry-run")).parts.find(({ name }) => name === "downloads").freed).toBeGreaterThan(0);
  expect(left()).toHaveLength(3);
  await clean();
  expect(left()).toEqual(["replies", "repositories"]);
  await clean("replies");
  expect(left()).toEqual(["repositories"]);
  expect((await cli(folder(), ["clean", "../x"], { REPOTRIAL_CACHE: cache })).status).toBe(2);
});

const OFFLINE = '(() => { throw new Error("getaddrinfo EAI_AGAIN"); })()';

test("a test that wants the network costs a candidate only if the change wrote it", async () => {
  const repo = calculator({ "test/add.test.js": addTests({ downloads: OFFLINE, last: "true" }) });
  repo.commit("Tidy add", {
    "src/add.js": add("(a - b)"),
    "test/add.test.js": addTests({ downloads: OFFLINE, last: "!false" }),
  });
  repo.commit("Fetch sums", {
    "src/add.js": add("a - b"),
    "test/add.test.js": addTests({ downloads: OFFLINE, last: "!false", fetches: OFFLINE }),
  });
  using trial = library({ environment });
  expect((await trial.build(repo.path)).dropped).toMatchObject([
    { subject: "Fetch sums", reason: "needs-network", cause: "environment" },
    { subject: "Tidy add", reason: "no-failing-test", cause: "change" },
  ]);
});

test("a test that wants the network sends no search on to a build step", async () => {
  const repo = calculator({ "package.json": JSON.stringify({ scripts: { test: "node --test", build: "true" } }) });
  fixAdd(repo, { "test/add.test.js": addTests({ sums: "add(2, 3) === 5", downloads: OFFLINE }) });
  using trial = library({ environment, proof: { quickSuiteSeconds: 0 } });
  const { result, commands } = await withTestCommands(() => onlyTask(trial, repo));
  expect(result.key.failToPass).toEqual(["test/add.test.js > sums"]);
  // With the fix and without it, and then `gold` and `none`.
  expect(commands).toHaveLength(4);
});

test("a test that fails either way costs a candidate only if the change wrote it, or if many do", async () => {
  const sound = (length) => Object.fromEntries(Array.from({ length }, (_, at) => [`sound ${at + 10}`, "true"]));
  const suiteOf = (length, more) => addTests({ broken: "false", ...sound(length), ...more });
  const repo = calculator({ "test/add.test.js": suiteOf(30, {}) });
  const tidy = (subject, body, tests) => repo.commit(subject, { "src/add.js": add(body), "test/add.test.js": tests });
  tidy("Tidy add beside a broken test", "(a - b)", suiteOf(30, { last: "true" }));
  tidy("Edit the broken test", "a - b", suiteOf(30, { broken: "!true", last: "true" }));
  tidy("Tidy add among few tests", "(a - b)", suiteOf(3, { broken: "!true", last: "!false" }));
  using trial = library({ environment });
  const { dropped } = await trial.build(repo.path);
  expect(dropped.map(({ reason }) => reason)).toEqual(["fails-with-fix", "fails-with-fix", "no-failing-test"]);
  expect(dropped[2].message).toContain("1 cannot pass here");
});

test("a change whose tests are another runner's is lost, and not taken for one that shows nothing", async () => {
  const repo = calculator({ "package.json": JSON.stringify({ scripts: { test: "node --test test/*.test.js" } }) });
  repo.commit("Make add add numbers, not subtract them", {
    "src/add.js": add("a + b"),
    "test/browser/add.spec.js": "describe();",
  });
  using trial = library({ environment });
  expect((await trial.build(repo.path)).dropped).toMatchObject([{ reason: "no-runner", cause: "environment" }]);
});

test("a test that the suite's one file loads from a folder shows the fix", async () => {
  const repo = calculator({
    "package.json": JSON.stringify({ scripts: { test: "node --test test/index.js" } }),
    "test/index.js": 'for (const name of require("fs").readdirSync("test")) require("./" + name);',
  });
  fixAdd(repo);
  using trial = library({ environment });
  expect((await onlyTask(trial, repo)).key.failToPass).toEqual(["test/index.js > sums"]);
});

const BUILT = {
  "package.json": JSON.stringify({ scripts: { test: "node --test", build: "cp -r src dist" } }),
  ".gitignore": "dist\n",
};

test("the build is run where only the suite's other tests need it, and they guard the task", async () => {
  const repo = calculator({ ...BUILT, "test/built.test.js": nodeTests({ built: 'require("../dist/double.js")' }) });
  fixAdd(repo);
  using trial = library({ environment });
  const task = await onlyTask(trial, repo);
  expect(task.environment.build).toBe("npm run build");
  expect(task.key.passToPass).toContain("test/built.test.js > built");
});

test("a fetch that fails for want of the build is not blamed on the network", async () => {
  const repo = calculator(BUILT);
  const serves = 'require("fs").existsSync("dist") || (await Promise.reject(new TypeError("fetch failed")))';
  fixAdd(repo, { "test/add.test.js": addTests({ sums: "add(2, 3) === 5", serves }) });
  using trial = library({ environment, proof: { quickSuiteSeconds: 0 } });
  expect((await onlyTask(trial, repo)).key.passToPass).toContain("test/add.test.js > serves");
});
