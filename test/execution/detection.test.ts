import { expect, test } from "vitest";
import { programsOf } from "../../src/agents/hosting/command-programs.ts";
import { buildSteps } from "../../src/execution/ecosystems/node/build-steps.ts";
import { nodeEcosystem } from "../../src/execution/ecosystems/node/node.ts";
import { pythonEcosystem } from "../../src/execution/ecosystems/python/python.ts";
import { homeOf, siblingsOf } from "../../src/execution/ecosystems/python/siblings.ts";
import { iniSection, tomlTool } from "../../src/execution/project-files/config-sections.ts";
import { detectTests } from "../../src/execution/runners/detect-tests.ts";
import { jest } from "../../src/execution/runners/jest.ts";
import { mocha } from "../../src/execution/runners/mocha.ts";
import { nodeTest } from "../../src/execution/runners/node-test.ts";
import { pytest } from "../../src/execution/runners/pytest.ts";
import { vitest } from "../../src/execution/runners/vitest.ts";
import { sidesMatcher } from "../../src/execution/validation/tested-changes.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { Settings } from "../../src/settings/settings.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

const parts = {
  ecosystems: [pythonEcosystem(folder()), nodeEcosystem(folder())],
  runners: [pytest, vitest, jest, mocha, nodeTest],
};

async function detect(manifest, files = { "test/a.js": "" }, touched = Object.keys(files).filter(isConventionalTest)) {
  const repo = new Repo();
  const tree = await repo.repository.tree(repo.commit("Start", { "package.json": JSON.stringify(manifest), ...files }));
  const allTests = tree.paths.filter(isConventionalTest);
  const [project] = await detectTests(parts, tree, { tests: touched, source: [], allTests }, Settings.parse({}));
  return project && { ...project.invocations[0], files: project.suite };
}

test.each([
  [{ test: "pnpm lint && vitest run --typecheck --coverage" }, { runner: "vitest", args: ["--typecheck"] }],
  [
    { test: "vitest --run typecheck && vitest run -c my.config.ts" },
    { runner: "vitest", args: ["-c", "my.config.ts"] },
  ],
  [
    { test: "run-s lint unit:*", "unit:a": "cross-env TZ=Asia/Tokyo jest --watch -w 2" },
    { runner: "jest", args: [], variables: { TZ: "Asia/Tokyo" } },
  ],
  [
    { test: "node --experimental-vm-modules node_modules/jest/bin/jest.js" },
    { program: ["node", "--experimental-vm-modules", "node_modules/.bin/jest"] },
  ],
  [
    { test: "nyc --reporter=text npm run spec -- --bail", spec: "mocha -r ./env -R dot -t 5000" },
    { runner: "mocha", args: ["-r", "./env", "-t", "5000"] },
  ],
  [
    { test: "c8 node --import tsx --test --test-reporter spec 2>&1" },
    { runner: "node-test", args: ["--import", "tsx"], files: ["test/a.js"] },
  ],
  [
    { test: "node bin/with-flags.js cross-env TZ=UTC mocha test/**/*.js --timeout 30000" },
    { runner: "mocha", args: ["--timeout", "30000"], variables: { TZ: "UTC" }, files: ["test/a.js"] },
  ],
  [{ test: "mocha", "test:e2e": "./with-server.sh mocha e2e" }, { files: ["test/a.js"] }],
  [{ test: "node --test", "test:e2e": "node --test e2e" }, { files: ["test/a.js"] }],
  [{ test: "mocha test/unit", mocha: "mocha" }, { files: [] }],
  [{ test: "./with-server.sh jest --no-cache" }, { runner: "jest", args: ["--no-cache"] }],
])("%j", async (scripts, expected) => expect(await detect({ scripts })).toMatchObject(expected));

test("a runner that we cannot read is not taken for another", async () => {
  expect(await detect({ scripts: { test: "ava" } })).toBeUndefined();
});

test("halfway between two runners, the touched tests decide", async () => {
  const files = { "test/old.test.js": "it()", "test/new.test.js": 'require("node:test")' };
  const manifest = { scripts: { test: "jest" } };
  expect((await detect(manifest, files, ["test/old.test.js"])).runner).toBe("jest");
  expect((await detect(manifest, files, ["test/new.test.js"])).runner).toBe("node-test");
});

test("Mocha gets the files of its specs, and not their helpers", async () => {
  const files = { "test/a.js": "", "test/deep/b.js": "", "test/support/env.js": "" };
  expect((await detect({ scripts: { test: "mocha test/ test/deep" } }, files)).files).toEqual([
    "test/a.js",
    "test/deep/b.js",
  ]);
  const configured = await detect(
    { scripts: { test: "mocha" } },
    { ...files, ".mocharc.yml": "spec: test/deep/*.js\nrequire: boot", "boot.js": "" },
  );
  expect(configured).toMatchObject({ files: ["test/deep/b.js"], hooks: expect.arrayContaining(["boot.js"]) });
});

test("pytest keeps to its test paths and names", async () => {
  const files = {
    "pytest.ini": "[pytest]\ntestpaths = tests",
    "tests/test_a.py": "",
    "tests/helper.py": "",
    "examples/tests/test_b.py": "",
  };
  expect(await detect({}, files)).toMatchObject({ runner: "pytest", files: ["tests/test_a.py"] });
});

test("a pattern of pytest's may name the test path itself", async () => {
  const files = {
    "pytest.ini": "[pytest]\ntestpaths = testing\npython_files = test_*.py testing/*/*.py",
    "testing/python/collect.py": "",
    "testing/helper.py": "",
  };
  expect((await detect({}, files)).files).toEqual(["testing/python/collect.py"]);
});

test("tests that run compiled are found by their source", async () => {
  const files = { "tsconfig.json": '{ "compilerOptions": { "outDir": "out" } }', "test/a.test.ts": "" };
  expect(await detect({ scripts: { test: "tsc && node --test out/test" } }, files)).toMatchObject({
    files: ["test/a.test.ts"],
    compiled: { from: ".", to: "out" },
  });
});

test.each([
  [{ test: "eslint . && babel src -d lib && mocha" }, ["src/a.js"], ["babel src -d lib", null]],
  [{ test: "jest", postinstall: "prisma generate" }, ["src/a.ts"], [null, "npm run postinstall"]],
  [{ test: "tsc --noEmit && jest" }, ["src/a.ts"], [null]],
  [{ test: "jest", build: "rollup -c" }, ["src/a.js", "README.md"], [null, "npm run build"]],
  [{ test: "jest", build: "rollup -c" }, ["src/a.js", "lib/a.js"], ["npm run build", null]],
])("%j, changing %j, builds by %j", async (scripts, changed, steps) => {
  const repo = new Repo();
  const tree = await repo.repository.tree(repo.commit("Start", { "package.json": JSON.stringify({ scripts }) }));
  expect(await buildSteps(tree, changed, [""])).toEqual(steps);
});

test("only the runner's part of a shared file is restored", () => {
  expect(iniSection("", "pytest").restore("[a]\nx = 2\n[pytest]\ny = 2\n[b]\n", "[a]\nx = 1\n[pytest]\ny = 1\n")).toBe(
    "[a]\nx = 2\n[b]\n\n[pytest]\ny = 1\n",
  );
  const toml = tomlTool("", "pytest");
  expect(toml.restore('a = 2\ntool.pytest.x = "sneaked"', "a = 1")).not.toContain("sneaked");
  expect(toml.restore("a = 2 # mine", "a = 1")).toBe("a = 2 # mine");
});

test("an agent's programs and scripts are shown to it, and its arguments are not", () => {
  const root = writeFiles(folder(), { agent: { executable: "#!/bin/sh" }, "run.js": "", secret: "" });
  const { files } = programsOf(
    `A=1 timeout 5 '${root}/agent' '${root}/secret' && node --no-warnings '${root}/run.js' < '${root}/secret'; sh -c '${root}/secret'`,
  );
  expect(files.filter((file) => file.startsWith(root))).toEqual([`${root}/agent`, `${root}/run.js`]);
});

test("a package among the tests is a project of its own only as a member of the workspace", async () => {
  const named = (name, more = "") => `[project]\nname = "${name}"\n${more}`;
  const repo = new Repo();
  const tree = await repo.repository.tree(
    repo.commit("Start", {
      "pyproject.toml": named("top", '[tool.uv.workspace]\nmembers = ["tests/helpers"]\n'),
      "tests/helpers/pyproject.toml": named("helpers"),
      "tests/sample/pyproject.toml": named("sample"),
    }),
  );
  expect([...(await siblingsOf(tree)).keys()]).toEqual(["helpers"]);
  const homes = await Promise.all(["helpers", "sample"].map((name) => homeOf(tree, `tests/${name}/test_a.py`)));
  expect(homes.map(({ root }) => root)).toEqual(["tests/helpers", ""]);
});

test.each([
  [["requirements.txt", "tests/requirements.txt", "CHANGES.md"], false],
  [[".github/ci.yml", "Dockerfile", "tests/compose.yaml"], false],
  [["parse.py", "tests/requirements.txt"], true],
  [["rules.yaml", "tests/cases.yaml"], true],
  [["src/rules.json", "test/fixtures/a/package.json"], true],
  [["pyproject.toml", ".github/workflows/ci.yml", "tests/requirements.txt"], false],
])("whether a change to %j touches tests is %s", (paths, tests) => {
  expect(sidesMatcher({ tests: { include: [], exclude: [] }, paths: [] })({ paths }).tests).toBe(tests);
});

test("a member's build is tried alone before the root's joins it", async () => {
  const repo = new Repo();
  const manifest = (more) => JSON.stringify({ scripts: { build: "tsc" }, ...more });
  const files = { "package.json": manifest({ workspaces: ["core"] }), "core/package.json": manifest({ name: "core" }) };
  const own = "(cd ./core && npm run build)";
  expect(await buildSteps(await repo.repository.tree(repo.commit("Start", files)), [], ["", "core"])).toEqual([
    null,
    own,
    `npm run build && ${own}`,
  ]);
});

test("the root's build stays where its built files are committed, though a member has one too", async () => {
  const repo = new Repo();
  const manifest = (more) => JSON.stringify({ scripts: { build: "tsc" }, ...more });
  const files = { "package.json": manifest({ workspaces: ["core"] }), "core/package.json": manifest({ name: "core" }) };
  const tree = await repo.repository.tree(repo.commit("Start", files));
  const [first] = await buildSteps(tree, ["dist/a.js", "core/dist/b.js"], ["", "core"]);
  expect(first).toBe("npm run build && (cd ./core && npm run build)");
});
