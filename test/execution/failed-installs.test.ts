import { expect, onTestFinished, test, vi } from "vitest";
import { Fault } from "../../src/domain/errors.ts";
import { Environments } from "../../src/execution/environments/environments.ts";
import { InstallAttempts } from "../../src/execution/environments/install-attempts.ts";
import { causeOfFailedInstall } from "../../src/execution/installs/install-causes.ts";
import { wasTransient } from "../../src/execution/installs/install-log.ts";
import { TestRun } from "../../src/execution/runners/test-run.ts";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { KnownLosses } from "../../src/execution/validation/known-losses.ts";
import { lacksOf, missingPackageIn } from "../../src/execution/validation/needs.ts";
import { goldMemory } from "../../src/kinds/fix/gold-memory.ts";
import { folder, Repo } from "../support/repo.ts";

test.each([
  ["an outage", "Could not resolve host", true],
  ["a commit that does not compile", "error: it does not compile", true],
  ["a version that does not exist", "error: no such version", false],
])("after %s, whether another commit's equal plan is tried follows from the cause", async (_cause, said, isTried) => {
  const repo = new Repo();
  const broken = repo.commit("Break", { "install.sh": `echo ${said}; exit 1` });
  const sound = repo.commit("Mend", { "install.sh": "exit 0" });
  const ecosystem = {
    name: "shell",
    failsInOwnCode: /does not compile/,
    async resolve({ details }, { installer, checkout }) {
      await installer.run(["/bin/sh", "install.sh"], { cwd: checkout });
      return { packages: [], details };
    },
  };
  const environments = new Environments(folder(), 2 ** 30, { sandbox: processSandbox }, undefined);
  const supplier = { repository: repo.repository, warm: async () => {} };
  const install = (commit) => environments.resolve(ecosystem, { toolchain: "1", details: {} }, { commit }, supplier);
  await expect(install(broken)).rejects.toThrow(said);
  expect(await install(sound).then(Boolean, () => false)).toBe(isTried);
});

const NO_HEADER = "× Failed to build `gears==1.0`\n  gears.c:1:10: fatal error: mysql.h: No such file or directory";
const NO_HOST = "npm error request to https://user:secret@code.example/a.tgz failed, reason: connect ETIMEDOUT";

/** Installs commits' plans through one `InstallAttempts`. Each fails with `log`, and `tried` lists those that began. */
function attemptsFailing(log) {
  const attempts = new InstallAttempts();
  const tried = [];
  const install = (asOf, { toolchain = "1", works = false, commit = asOf, ...details } = {}) =>
    attempts
      .run(
        { ecosystem: { name: "python" }, plan: { toolchain, details: { asOf, ...details } }, root: "", commit },
        false,
        async () => {
          tried.push(asOf);
          if (!works) throw new Fault("install-failed", "It failed.", { log });
        },
      )
      .catch(({ code }) => code);
  return { install, tried };
}

test("jobs that install the same manifests side by side fail once", async () => {
  const { install, tried } = attemptsFailing(NO_HEADER);
  const dates = Array.from({ length: 50 }, (_, at) => `${2025 - at}-01-01`);
  expect(await Promise.all(dates.map((date) => install(date)))).toEqual(dates.map(() => "install-failed"));
  expect(tried).toEqual(["2025-01-01"]);
});

test.each([
  ["other manifests", "2025-02-01", { manifests: "other" }],
  ["another toolchain", "2025-02-01", { toolchain: "2" }],
  ["the versions of two years before", "2023-02-01", {}],
  ["today's versions", null, {}],
  ["another date for the same commit", "2025-02-01", { commit: "2025-03-01" }],
])("a failed build says nothing of %s", async (_title, date, plan) => {
  const { install, tried } = attemptsFailing("× Failed to build `gears==1.0`");
  await install("2025-03-01");
  await install("2025-01-01");
  await install(date, plan);
  expect(tried).toEqual(["2025-03-01", date]);
});

test("a registry that has failed twice is left alone for some minutes, and an address that the rest does without for good", async () => {
  onTestFinished(() => vi.useRealTimers());
  const { install, tried } = attemptsFailing(NO_HOST);
  for (const date of ["a", "b", "c"]) await install(date);
  vi.setSystemTime(Date.now() + 6 * 60_000);
  await install("d");
  await install("e", { omitted: ["far"], works: true });
  vi.setSystemTime(Date.now() + 60 * 60_000);
  await install("f");
  expect(tried).toEqual(["a", "b", "d", "e"]);
});

test("a search ends early only if an earlier one, with its plans and near its date, lacked all that it lacks", () => {
  const lacksAfter = (...events) => {
    const run = new TestRun([]);
    for (const event of events) run.record(event);
    return lacksOf(run);
  };
  const failed = (id, message) => ({ event: "result", id, file: "a.py", status: "failed", message });
  const unloaded = (file, message) => ({ event: "error", file, message });
  const refused = failed("reads", "OSError: Connection refused");
  const losses = new KnownLosses();
  const lacks = [...lacksAfter(refused, failed("sums", "assert 0")), ...lacksAfter(unloaded("a.py", "No settings"))];
  losses.add("plans", { date: "2025-03-01", lacks, isHopeless: false });
  const isKnown = (events, plans = "plans", date = "2025-01-01") =>
    losses.withLacks(plans, date, lacksAfter(...events)) !== undefined;

  expect(isKnown([failed("writes", "connect ECONNREFUSED")])).toBe(true);
  expect(isKnown([unloaded("b.py", "No settings")])).toBe(true);
  expect(isKnown([refused, failed("sums", "assert 0")])).toBe(false);
  expect(isKnown([unloaded("b.py", "No module named 'wheels'")])).toBe(false);
  expect(isKnown([refused, { ...failed("new", ""), status: "skipped" }])).toBe(false);
  expect(isKnown([])).toBe(false);
  expect(isKnown([refused], "other plans")).toBe(false);
  expect(isKnown([refused], "plans", "2023-01-01")).toBe(false);
});

test.each([
  [NO_HEADER, "gears does not build, since the system lacks mysql.h.", "default-libmysqlclient-dev"],
  [
    "Collecting a\nCollecting gears==1\n  error: subprocess-exited-with-error\n  Error: pg_config executable not found.",
    "gears does not build, since the system lacks pg_config.",
    "libpq-dev",
  ],
  ["ERROR: Failed building wheel for gears", "gears does not build.", "environment.python"],
  [
    "× No solution found\n  ╰─▶ Because gears was not found in the\n      package registry",
    "The registry has no fitting release of gears.",
    "name its registry",
  ],
  ["npm error code ERESOLVE", "No set of versions meets all the requirements.", "environment.install"],
  [NO_HOST, "code.example cannot be reached.", "HTTPS_PROXY"],
  ["npm error 403 Forbidden - GET https://code.example/a", "code.example refuses the download.", "login"],
])("the cause and its cure are read from %j", (output, problem, cure) => {
  const log = `$ an earlier command\nCould not resolve host: other.example\n$ install\n${output}\n`;
  expect(causeOfFailedInstall(log, "python")).toMatchObject({ problem, cure: expect.stringContaining(cure) });
});

test.each([
  ["[it ran out of time]", true],
  ["error: No space left on device", true],
  [NO_HOST, true],
  [NO_HEADER, false],
])("whether an install that ends with %j may work another time", (output, expected) => {
  const fault = new Fault("install-failed", "It failed.", { log: `\n$ install\n${output}` });
  expect(wasTransient(fault)).toBe(expected);
});

test.each([
  ["No module named 'gears'", true],
  ["Cannot find module '@team/gears'", true],
  ["No module named 'shop.gears'", false],
  ["Cannot find module '../src/gears.js'", false],
  ['Failed to resolve import "@/gears"', false],
])("whether %j tells of a missing dependency", (message, expected) => {
  const run = new TestRun([]);
  run.record({ event: "error", file: "a", message });
  expect(missingPackageIn(run) !== undefined).toBe(expected);
});

test.each([
  ["failed: assert 1 == 2", true],
  ["failed: ENOSPC: no space left on device", false],
  ["failed: the child got SIGKILL", false],
])("whether %j is the attempt's own failure, with no new run of the real fix", (reason, expected) => {
  const grade = { reason: "tests-fail", counts: { fixed: 0, kept: 1, passToPass: 1 }, checks: [{ reason }] };
  expect(goldMemory.isPlainFailure(grade)).toBe(expected);
});
