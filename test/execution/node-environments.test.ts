import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterEach, expect, test, vi } from "vitest";
import { nodeLines } from "../../src/execution/ecosystems/node/interpreters.ts";
import { managerCommand } from "../../src/execution/ecosystems/node/package-managers.ts";
import { add, calculator, fixAdd, fixModule, nodeTests } from "../support/calculator.ts";
import { withVariables } from "../support/model-server.ts";
import { INSTALLS, suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { filesWithToken, nodeInstaller, npmRegistry, TOKEN } from "../support/registry.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { withTestCommands } from "../support/test-commands.ts";

const release = (name, version, date, more = {}) => ({
  name,
  version,
  date,
  code: `module.exports = "${version}";`,
  ...more,
});
const RELEASES = [
  release("@team/dep", "1.0.0", "2024-01-01"),
  release("@team/dep", "1.1.0", "2025-01-01"),
  release("@team/dep", "2.0.0", "2025-02-01"),
  release("@team/dep", "1.2.0", "2025-09-01"),
  release("@team/calc", "0.9.0", "2024-01-01"),
  release("@team/calc", "1.5.0", "2025-01-01", { code: "module.exports = 'a later release';" }),
  release("@team/tool", "1.0.0", "2024-01-01", {
    dependencies: { "@team/calc": "0.9.0" },
    code: 'module.exports = require("@team/calc");',
  }),
  release("@team/tool", "2.0.0", "2025-01-01", {
    dependencies: { "@team/calc": "1.5.0" },
    code: 'module.exports = require("@team/calc");',
  }),
];

const manifest = (fields) => ({
  "package.json": JSON.stringify({
    name: "@team/calc",
    version: "1.0.0",
    main: "src/add.js",
    scripts: { test: "node --test" },
    ...fields,
  }),
});
const guard = (check) => ({ "test/dep.test.js": nodeTests({ dependency: check }) });
const npmrc = ({ host }) => `@team:registry=http://${host}/\n//${host}/:_authToken=${TOKEN}\nalways-auth=true\n`;

/** A private registry that the user's own npm settings lead to, with a store and a cache to search afterwards. */
async function setUp(more = []) {
  const registry = await npmRegistry([...RELEASES, ...more]);
  const home = writeFiles(folder(), { ".npmrc": npmrc(registry) });
  vi.stubEnv("HOME", home);
  // As root, yarn 1 keeps one cache for the whole machine, where an earlier run's packages would clash with these.
  vi.stubEnv("YARN_CACHE_FOLDER", join(home, "yarn-cache"));
  const store = join(folder(), "store");
  const cache = folder();
  const installs = [];
  const progress = ({ type, text }) => type === "activity" && text.startsWith("installing") && installs.push(text);
  const open = (environment = {}, settings = {}) =>
    library({ ...settings, environment: { node: process.versions.node, ...environment } }, { store, cache, progress });
  return Object.assign(registry, { home, store, cache, open, installs });
}
afterEach(() => vi.unstubAllEnvs());

test("without a lock, versions are those of the commit's date, and a credential reaches nothing", async () => {
  await using world = await setUp();
  const repo = calculator({
    ...manifest({ dependencies: { "@team/dep": "^1" } }),
    ...guard('require("@team/dep") === "1.1.0"'),
  });
  fixAdd(repo);
  using trial = world.open();
  const task = await onlyTask(trial, repo);
  expect(task.environment.recipe.packages).toEqual(["@team/dep@1.1.0"]);
  expect(task.key.passToPass).toContain("test/dep.test.js > dependency");
  expect(JSON.stringify(task)).not.toContain(world.host);
  expect(filesWithToken(world.cache, world.store)).toBe("");

  // The recipe is enough to get the same versions again.
  rmSync(world.cache, { recursive: true });
  expect(readdirSync(world.home)).toEqual([".npmrc"]);
  const [gold] = (await trial.run("fix", { agents: ["gold"] })).benchmarks[0].runs;
  expect(gold.metrics.resolved.value).toBe(1);
});

test("registry settings that lie uncommitted in the work tree are honoured", async () => {
  await using world = await setUp();
  rmSync(join(world.home, ".npmrc"));
  const repo = calculator(manifest({ dependencies: { "@team/dep": "^1" } }));
  fixAdd(repo);
  writeFiles(repo.path, { ".npmrc": npmrc(world) });
  using trial = world.open();
  expect((await onlyTask(trial, repo)).environment.recipe.packages).toEqual(["@team/dep@1.1.0"]);
  expect(filesWithToken(world.cache, world.store)).toBe("");
});

test("an outage drops the candidate with its log, and the next build tries again", async () => {
  await using world = await setUp();
  const repo = calculator(manifest({ dependencies: { "@team/dep": "^1" } }));
  const change = fixAdd(repo);
  using trial = world.open();
  world.down = true;
  expect((await trial.build(repo.path)).dropped).toMatchObject([
    { reason: "install-failed", cause: "environment", retry: true },
  ]);
  expect((await trial.task("fix", change)).dropped[0].log).toContain("E401");
  world.down = false;
  expect((await onlyTask(trial, repo)).environment.recipe.packages).toEqual(["@team/dep@1.1.0"]);
});

test("a package whose own address is out of reach is asked for by one install, and left out of the lock", async () => {
  const gone = await npmRegistry([]);
  await gone[Symbol.asyncDispose]();
  const far = `http://${gone.host}/far.tgz`;
  await using world = await setUp([release("@team/kit", "1.0.0", "2024-01-01", { dependencies: { far } })]);
  vi.stubEnv("npm_config_fetch_retries", "0");
  const devDependencies = { "@team/kit": "^1" };
  const packages = {
    "": { name: "@team/calc", version: "1.0.0", devDependencies },
    "node_modules/@team/kit": { version: "1.0.0", dev: true, dependencies: { far } },
    "node_modules/far": { version: "1.0.0", dev: true, resolved: far },
  };
  const repo = calculator({
    ...manifest({ devDependencies }),
    ...guard('require("@team/kit") === "1.0.0"'),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
  });
  fixModule(repo, "one");
  fixModule(repo, "two");
  using trial = world.open({}, { jobs: 1 });
  const { tasks } = await trial.build(repo.path);
  expect(tasks.map(({ tags }) => tags.includes("omits-dependencies"))).toEqual([true, true]);
  const [{ environment, key }] = (await trial.task("fix", tasks[0].id)).tasks;
  expect(environment.recipe).toMatchObject({ omitted: ["far"], packages: ["@team/kit@1.0.0"] });
  expect(key.passToPass).toContain("test/dep.test.js > dependency");
  // It fails with scripts and without, and then works.
  expect(world.installs.filter((text) => text.endsWith("npm ci"))).toHaveLength(3);

  rmSync(world.cache, { recursive: true });
  const [gold] = (await trial.run("fix", { agents: ["gold"], ids: [tasks[0].id] })).benchmarks[0].runs;
  expect(gold.metrics.resolved.value).toBe(1);
});

test("a left-out dependency gives no task where only the old code loads it, and no lasting drop where a test skips", async () => {
  await using world = await setUp();
  const repo = calculator({
    ...manifest({ dependencies: { "@team/unpublished": "^1" } }),
    "src/add.js": `require("@team/unpublished");\n${add("a - b")}`,
  });
  fixAdd(repo);
  const optional =
    'require("node:test")("gears", (t) => { try { require("@team/unpublished"); } catch { t.skip(); } });';
  repo.commit("Fix the turning of gears", { "src/gears.js": "exports.turns = 1;\n", "test/gears.test.js": optional });
  using trial = world.open({ dated: false }, { jobs: 1 });
  expect(await trial.build(repo.path)).toMatchObject({
    tasks: [],
    dropped: [{ retry: true }, { reason: "install-failed", retry: true }],
  });
});

test("candidates that share a hopeless install start no more commands than one does, and all name its cause", async () => {
  await using world = await setUp();
  const repo = calculator({
    ...manifest({ dependencies: { "@team/unpublished": "^1" }, scripts: { test: "node --require ./setup.js --test" } }),
    "setup.js": 'require("@team/unpublished");',
  });
  for (const name of ["one", "two", "three", "four"]) fixModule(repo, name);
  using trial = world.open({ dated: false }, { jobs: 1 });
  const { result, commands } = await withTestCommands(() => trial.build(repo.path));
  const message = /^The registry has no fitting release of @team\/unpublished\. Without @team\/unpublished, the tests/;
  expect(result.dropped).toMatchObject(
    Array(4).fill({ reason: "install-failed", message: expect.stringMatching(message), retry: true }),
  );
  // The affected file, and then the whole suite.
  expect(commands).toEqual([1, 6]);
  // With scripts and without, each with both ways to treat peers.
  expect(world.installs).toHaveLength(4);
});

test("a candidate that meets another's lack installs nothing, and one that does not is proved as if it came first", async () => {
  await using world = await setUp();
  const repo = calculator();
  fixModule(repo, "neighbour");
  repo.commit("Add a dependency", manifest({ dependencies: { "@team/dep": "^1" } }));
  const sound = fixAdd(repo);
  for (const name of ["one", "two"])
    repo.commit(`Give ${name} its value`, {
      [`src/${name}.js`]: "",
      [`test/${name}.test.js`]: 'require("undeclared");',
    });
  using trial = world.open({}, { jobs: 1, proof: { quickSuiteSeconds: 0 } });
  const { tasks, dropped } = await trial.build(repo.path, { candidates: 3 });
  expect(dropped.map(({ reason }) => reason)).toEqual(["fails-with-fix", "fails-with-fix"]);
  expect((await trial.task("fix", tasks[0].id)).tasks[0].environment.recipe.commit).toBe(sound);
  // One for the first loss, and one for the task.
  expect(world.installs.filter((text) => text.endsWith("npm install"))).toHaveLength(2);
});

test("what a failing install step prints has no credential in it, and it is given no model's key", async () => {
  await using world = await setUp();
  const repo = calculator();
  const change = fixAdd(repo);
  using _ = withVariables({ OPENAI_API_KEY: "a-model-key" });
  using trial = world.open({ install: 'cat ~/.npmrc; echo "key=<$OPENAI_API_KEY>"; exit 1' });
  await trial.build(repo.path);
  const detail = JSON.stringify(await trial.task("fix", change));
  expect(detail).toContain("_authToken=[redacted]");
  expect(detail).toContain("key=<>");
  expect(detail).not.toContain(TOKEN);
});

test("a neighbour's environment serves until a change needs another", async () => {
  await using world = await setUp();
  const repo = calculator(manifest({ dependencies: { "@team/dep": "^1" } }));
  const first = fixModule(repo, "one");
  repo.commit(
    "Add a tool that no test uses",
    manifest({ dependencies: { "@team/dep": "^1" }, devDependencies: { "@team/tool": "^1" } }),
  );
  fixModule(repo, "two");
  const needsTool = repo.commit("Use the tool", {
    "src/a.js": "",
    "test/a.test.js": nodeTests({ a: 'require("@team/tool") && require("../src/a.js")' }),
  });
  repo.commit("Upgrade", manifest({ dependencies: { "@team/dep": "^2" } }));
  const upgraded = fixModule(repo, "three");
  using trial = world.open();
  const { tasks } = await trial.build(repo.path);
  const sources = await Promise.all(
    tasks.map(async ({ id }) => (await trial.task("fix", id)).tasks[0].environment.recipe.commit),
  );
  expect(sources).toEqual([upgraded, needsTool, first, first]);
  expect(readdirSync(join(world.cache, "environments"))).toHaveLength(3);
});

test("a package that the tests lack is added only if the repository's own files name it", async () => {
  await using world = await setUp();
  const needing = (files) => {
    const repo = calculator(files);
    fixAdd(repo, {
      "test/add.test.js": nodeTests({ sums: 'require("@team/dep") && require("../src/add.js").add(2, 3) === 5' }),
    });
    return repo;
  };
  using trial = world.open();
  const { dropped } = await trial.build(needing(manifest({})).path);
  expect(dropped).toMatchObject([{ reason: "fails-with-fix", cure: expect.stringContaining("environment.packages") }]);
  const named = needing({ ...manifest({}), ".github/workflows/test.yml": "- run: npm install @team/dep\n" });
  expect((await onlyTask(trial, named)).environment.recipe.packages).toEqual([expect.stringMatching(/^@team\/dep@/)]);
});

test("the project's name leads to the workspace, while its tools keep an earlier release", async () => {
  await using world = await setUp();
  const scripts = { test: "node --test", prepare: "echo built > node_modules/output" };
  const repo = calculator({
    ...manifest({ scripts, devDependencies: { "@team/tool": "^1" } }),
    ...guard('require("@team/tool") === "0.9.0"'),
  });
  fixAdd(repo, { "test/add.test.js": nodeTests({ sums: 'require("@team/calc").add(2, 3) === 5' }) });
  using trial = world.open();
  const task = await onlyTask(trial, repo);
  expect(task.key).toMatchObject({
    failToPass: ["test/add.test.js > sums"],
    passToPass: expect.arrayContaining(["test/dep.test.js > dependency"]),
  });
  expect(
    readdirSync(join(world.cache, "environments"), { recursive: true }).filter((path) => path.endsWith("output")),
  ).toEqual([]);
  expect(
    (await gradePatches(trial, task, { right: repo.patch(task.base, { "src/add.js": add("b + a") }) })).right.score,
  ).toBe(1);
});

test("a release of the project that is later than the base is not left in the environment", async () => {
  await using world = await setUp();
  const repo = calculator({
    ...manifest({ devDependencies: { "@team/tool": "^2" } }),
    ...guard('"add" in require("@team/tool")'),
  });
  fixAdd(repo);
  using trial = world.open();
  const task = await onlyTask(trial, repo);
  expect(task.environment.recipe.packages).toEqual(["@team/tool@2.0.0"]);
  expect(task.key.passToPass).toContain("test/dep.test.js > dependency");
});

for (const [name, line, needs, pin] of [
  ["npm", 0, [], ["install", "--no-audit", "@team/dep@1.0.0"]],
  ["pnpm", 9, [INSTALLS], ["add", "@team/dep@1.0.0"]],
  ["pnpm", 7, [INSTALLS], ["add", "@team/dep@1.0.0"]],
  ["yarn", 1, [INSTALLS], ["add", "@team/dep@1.0.0"]],
  ["yarn", 4, [INSTALLS], ["add", "@team/dep@1.0.0"]],
]) {
  suite(`${name} ${line || ""}`.trim(), needs, () => {
    test("its lock file is honoured", async () => {
      await using world = await setUp();
      writeFiles(world.home, {
        ".yarnrc.yml": `unsafeHttpWhitelist: ["127.0.0.1"]\nnpmScopes:\n  team:\n    npmRegistryServer: http://${world.host}\n    npmAuthToken: ${TOKEN}\n`,
      });
      const repo = calculator({ ...manifest({}), ...guard('require("@team/dep") === "1.0.0"') });
      const [program, ...args] = await managerCommand({ name, line }, world.cache, nodeInstaller());
      await promisify(execFile)(program, [...args, ...pin], { cwd: repo.path });
      // The lock keeps 1.0.0 under a range that allows later ones.
      const lockFile = { npm: "package-lock.json", pnpm: "pnpm-lock.yaml", yarn: "yarn.lock" }[name];
      repo.git("add", lockFile);
      const lock = repo
        .git("show", `:${lockFile}`)
        .replace(
          /(specifier: |'@team\/dep': |"@team\/dep": "(?:npm:)?|^"@team\/dep@(?:npm:)?)1\.0\.0/gm,
          (all, lead, at, text) =>
            name === "pnpm" && line === 7 && text.lastIndexOf("\ndependencies:", at) >= 0 ? all : `${lead}^1.0.0`,
        );
      repo.git("clean", "-fdxq");
      repo.commit("Lock", { ...manifest({ dependencies: { "@team/dep": "^1.0.0" } }), [lockFile]: `${lock}\n` });
      fixAdd(repo);

      using trial = world.open();
      const { environment, key } = await onlyTask(trial, repo);
      expect(environment.recipe).toMatchObject({ packages: ["@team/dep@1.0.0"], details: { manager: { name, line } } });
      expect(environment.recipe.lock).toBeUndefined();
      expect(key.passToPass).toContain("test/dep.test.js > dependency");
      expect(filesWithToken(world.cache)).toBe("");
    });
  });
}

suite("a project that pins its pnpm", [INSTALLS, "bubblewrap"], () => {
  test("an agent can run a script that calls pnpm again, with no network", async () => {
    await using world = await setUp();
    const scripts = { test: "node --test", outer: "pnpm inner", inner: "echo ran-$((20 + 1))" };
    const repo = calculator(manifest({}));
    const [pnpm] = await managerCommand({ name: "pnpm", line: 10 }, world.cache, nodeInstaller());
    await promisify(execFile)(pnpm, ["add", "--lockfile-only", "@team/dep@1.0.0"], { cwd: repo.path });
    repo.commit("Lock", manifest({ packageManager: "pnpm@10.1.0", scripts, dependencies: { "@team/dep": "1.0.0" } }));
    fixAdd(repo);
    using trial = world.open();
    const { id } = await onlyTask(trial, repo);
    await trial.run("fix", { agents: ["cmd:pnpm outer"] });
    expect((await trial.task("fix", id)).tasks[0].attempts[0].transcript).toContain("ran-21");
  });
});

test.each([
  [undefined, "2021-01-01", ["20", "14"]],
  [">=22.12", "2026-01-01", ["24", "20"]],
  ["^12", "2023-01-01", ["12", "20"]],
  [">=18", "2024-01-01", ["20"]],
])("with Node 20 installed, engines %j on %s gives %j", (engines, date, lines) => {
  expect(nodeLines(engines, date, [{ line: "20", version: "20.19.0" }])).toEqual(lines);
});
