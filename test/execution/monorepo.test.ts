import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { managerCommand } from "../../src/execution/ecosystems/node/package-managers.ts";
import { add, nodeTests } from "../support/calculator.ts";
import { AGENTS, agentProgram, HAS_SANDBOX, INSTALLS, POSTGRES, suite } from "../support/needs.ts";
import { gradePatches, json, library, onlyTask } from "../support/product.ts";
import { filesWithToken, nodeInstaller, npmRegistry, TOKEN } from "../support/registry.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

afterEach(() => vi.unstubAllEnvs());

const manifest = (name, more = {}) =>
  JSON.stringify({ name, version: "1.0.0", scripts: { test: "node --test" }, ...more });
const sums = (cases) => `const { add } = require("..");\n${nodeTests({ zero: "add(0, 0) === 0", ...cases })}`;

/** `app` is tested through `calc`, which must be built first. */
function npmWorkspace() {
  const repo = new Repo();
  const base = repo.commit("Start", {
    "js/package.json": JSON.stringify({ private: true, workspaces: ["packages/*"] }),
    "js/packages/calc/package.json": manifest("calc", { main: "dist/add.js", scripts: { build: "cp -r src dist" } }),
    "js/packages/calc/src/add.js": add("a - b"),
    "js/packages/app/package.json": manifest("app", { dependencies: { calc: "1.0.0" } }),
    "js/packages/app/index.js": 'module.exports = require("calc");\n',
    "js/packages/app/test/a.test.js": sums({}),
    "js/packages/other/package.json": manifest("other", { scripts: { build: "false" } }),
  });
  repo.commit("Make add add numbers, not subtract them", {
    "js/packages/calc/src/add.js": add("a + b"),
    "js/packages/app/test/a.test.js": sums({ sums: "add(2, 3) === 5" }),
  });
  return { repo, base };
}

test("a fix to two projects gives no task while the tests of one cannot run, and is tagged if they show nothing", async () => {
  const repo = new Repo();
  const part = (name, body, cases) => ({ [`${name}/index.js`]: add(body), [`${name}/test/a.test.js`]: sums(cases) });
  const broken = { ...part("one", "a - b", {}), ...part("two", "a - b", {}) };
  repo.commit("Start", { ...broken, "one/package.json": manifest("one"), "two/package.json": manifest("two") });
  const fixed = part("one", "a + b", { sums: "add(2, 3) === 5" });
  repo.commit("Add in both projects", { ...fixed, ...part("two", "a + b", { sums: 'require("/absent")' }) });
  repo.commit("Add texts in both projects", {
    ...part("one", "+a + +b", { texts: 'add("2", 3) === 5' }),
    ...part("two", "+a + +b", { ones: "add(1, 1) === 2" }),
  });
  repo.commit("Add nothing in one project", {
    ...part("one", "+a + (+b || 0)", { alone: "add(2) === 2" }),
    "two/docs/conf.js": "",
    "two/test/a.test.js": sums({ sums: 'require("/absent")' }),
  });
  using trial = library({ environment: { node: process.versions.node }, proof: { quickSuiteSeconds: 0 } });
  const { tasks, dropped } = await trial.build(repo.path);
  expect(dropped).toMatchObject([{ subject: "Add in both projects", cause: "environment" }]);
  expect(tasks.map(({ tags }) => tags.includes("partly-tested"))).toEqual([false, true]);
});

test("half a fix makes no whole task, whatever the other half's folder, language or sort of test", async () => {
  const repo = new Repo();
  const core = (body, cases) => ({ "core/index.js": add(body), "core/test/a.test.js": sums(cases) });
  repo.commit("Start", {
    ...core("a - b", {}),
    "core/package.json": manifest("core"),
    "apps/site/package.json": manifest("site"),
    "apps/site/test/a.test.js": 'require("./want.json");\nrequire("/absent");\n',
  });
  repo.commit("Add on the site too", {
    ...core("a + b", { sums: "add(2, 3) === 5" }),
    "apps/site/index.js": add("a + b"),
    "apps/site/test/want.json": "5",
  });
  repo.commit("Add texts in the gem too", {
    ...core("+a + +b", { texts: 'add("2", 3) === 5' }),
    "gem/lib/a.rb": "",
    "gem/test/a_test.rb": "",
  });
  using trial = library({ environment: { node: process.versions.node }, proof: { quickSuiteSeconds: 0 } });
  expect(await trial.build(repo.path)).toMatchObject({
    dropped: [{ subject: "Add on the site too", cause: "environment" }],
    tasks: [{ tags: expect.arrayContaining(["partly-tested"]) }],
  });
});

test("in an npm workspace below the root, what a package needs is built, and its link leads to the submission", async () => {
  const { repo, base } = npmWorkspace();
  using trial = library({ environment: { node: process.versions.node } });
  const task = await onlyTask(trial, repo);
  expect(task.environment).toMatchObject({
    recipe: { root: "js", details: { only: ["packages/app", "packages/calc"] } },
    build: "(cd ./packages/calc && npm run build)",
  });
  const edit = (body) => repo.patch(base, { "js/packages/calc/src/add.js": add(body) });
  expect(await gradePatches(trial, task, { right: edit("b + a"), wrong: edit("a * b") })).toMatchObject({
    right: { score: 1 },
    wrong: { missed: [expect.stringMatching(/^js\/packages\/app\/test\/a.test.js.*sums$/)] },
  });
});

test("--path takes only the changes to one part", async () => {
  const { repo } = npmWorkspace();
  const count = async (path) => (await json(folder(), ["survey", repo.path, "--path", path])).candidates;
  expect([await count("./js/"), await count("js/packages/other")]).toEqual([1, 0]);
});

test("a service that does not start is told, with the setting to mend", async () => {
  const services = { db: { start: "echo no room; exit 3", ready: "false" } };
  using trial = library({ environment: { node: process.versions.node, services, build: false } });
  expect((await trial.build(npmWorkspace().repo.path)).dropped).toMatchObject([
    {
      message: expect.stringContaining("db ended before it was ready"),
      cure: expect.stringContaining("environment.services"),
    },
  ]);
});

const pyproject = (name, more) =>
  `[project]\nname = "${name}"\nversion = "1.0"\n${more}\n[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n`;
const python = (body) => `"Sums."\ndef add(a, b):\n    return ${body}\n`;
/** It passes only in a database that has been migrated, and that no other run has written to. */
const SQL = "insert into runs values (1); select count(*) from runs";
const pythonTests = (more) =>
  `import subprocess\nfrom api import add\ndef test_fresh():\n    assert subprocess.check_output(["psql", "-qtAc", "${SQL}"]) == b"1\\n"\n${more}`;
const FRESH = `require("child_process").execSync("psql -qtAc '${SQL.replaceAll("runs", "visits")}'") + "" === "1\\n"`;

suite(
  "a pnpm and uv monorepo whose tests need PostgreSQL and a private package",
  ["python", "postgres", agentProgram("uv"), "bubblewrap", INSTALLS],
  () => {
    test("is built and graded at four jobs, with a fresh database each time", async () => {
      await using registry = await npmRegistry([
        { name: "@team/dep", version: "1.0.0", date: "2024-01-01", code: "exports.zero = 0;" },
      ]);
      const npmrc = `@team:registry=http://${registry.host}/\n//${registry.host}/:_authToken=${TOKEN}\n`;
      vi.stubEnv("HOME", writeFiles(folder(), { ".npmrc": npmrc }));
      const store = join(folder(), "store");
      const cache = folder();
      const repo = new Repo();
      const web = (more) => sums({ fresh: FRESH, private: 'require("@team/dep").zero === 0', ...more });
      writeFiles(repo.path, {
        "package.json": JSON.stringify({ private: true }),
        "pnpm-workspace.yaml": "packages:\n  - web/*\n",
        "web/calc/package.json": manifest("calc"),
        "web/calc/index.js": add("a - b"),
        "web/app/package.json": manifest("app", { dependencies: { calc: "workspace:*", "@team/dep": "^1" } }),
        "web/app/index.js": 'module.exports = require("calc");\n',
        "web/app/test/a.test.js": web({}),
        "pyproject.toml":
          '[tool.uv.workspace]\nmembers = ["py/*"]\n[tool.uv.sources]\ncore = { workspace = true }\n[dependency-groups]\ndev = ["pytest"]\n',
        "py/core/pyproject.toml": pyproject("core", ""),
        "py/core/core.py": python("a - b"),
        "py/api/pyproject.toml": pyproject("api", 'dependencies = ["core"]'),
        "py/api/api.py": '"The API."\nfrom core import add\n',
        "py/api/tests/test_api.py": pythonTests(""),
      });
      const installer = nodeInstaller();
      const pnpm = await managerCommand({ name: "pnpm", line: 9 }, cache, installer);
      await installer.run([...pnpm, "install", "--lockfile-only"], { cwd: repo.path, credentials: "registries" });
      execFileSync(join(AGENTS, "uv"), ["lock", "--quiet", "--exclude-newer=2025-04-01"], { cwd: repo.path });
      repo.commit("Start");
      repo.commit("Add numbers in the browser, not subtract them", {
        "web/calc/index.js": add("a + b"),
        "web/app/test/a.test.js": web({ sums: "add(2, 3) === 5" }),
      });
      const sumsInPython = "def test_sums():\n    assert add(2, 3) == 5\n";
      repo.commit("Add numbers on the server, not subtract them", {
        "py/core/core.py": python("a + b"),
        "py/api/tests/test_api.py": pythonTests(sumsInPython),
      });
      repo.commit("Add texts as numbers on both sides", {
        "web/calc/index.js": add("+a + +b"),
        "web/app/test/a.test.js": web({ sums: "add(2, 3) === 5", texts: 'add("2", 3) === 5' }),
        "py/core/core.py": python("int(a) + int(b)"),
        "py/api/tests/test_api.py": pythonTests(`${sumsInPython}def test_texts():\n    assert add("2", 3) == 5\n`),
      });

      const postgres = {
        setup: "initdb --pgdata {data} --username test --auth trust --no-sync",
        start: "postgres -D {data} -p {port} -k '' -F",
        ready: "pg_isready --host 127.0.0.1 --port {port}",
        migrate: "psql -c 'create table runs (n int); create table visits (n int)'",
        variables: { PGHOST: "127.0.0.1", PGPORT: "{port}", PGUSER: "test", PGDATABASE: "postgres" },
      };
      const environment = { node: process.versions.node, services: { postgres }, mounts: [dirname(POSTGRES)] };
      using trial = library({ jobs: 4, environment, proof: { quickSuiteSeconds: 0 } }, { store, cache });
      const { tasks, dropped } = await trial.build(repo.path);
      expect(dropped).toEqual([]);
      const keys = await Promise.all(tasks.map(async ({ id }) => (await trial.task("fix", id)).tasks[0].key));
      const short = (ids) => ids.map((id) => /^\w+/.exec(id) + /\W\w+$/.exec(id)[0].replace(/\W(test_)?/, " ")).sort();
      expect(keys.map(({ failToPass }) => short(failToPass))).toEqual([
        ["py texts", "web texts"],
        ["py sums"],
        ["web sums"],
      ]);
      expect(short(keys[0].passToPass)).toEqual([
        "py fresh",
        "py sums",
        "web fresh",
        "web private",
        "web sums",
        "web zero",
      ]);

      // What the agent writes to its own database must not reach the one that grades it.
      const agent = `cmd:psql -c '${SQL}' && sed -i 's/a - b/a + b/' web/calc/index.js py/core/core.py`;
      const { runs } = (await trial.run("fix", { agents: [agent], unsandboxed: !HAS_SANDBOX })).benchmarks[0];
      expect(runs[0].attempts.map(({ score }) => score)).toEqual([0, 1, 1]);
      expect(filesWithToken(store, cache)).toBe("");
    });
  },
);
