import { Repo } from "./repo.ts";

export const MANIFEST = JSON.stringify({ name: "calc", version: "1.0.0", scripts: { test: "node --test" } });

/** A `node:test` file with a test for each expression, which must be true. */
export function nodeTests(cases, preamble = "") {
  const tests = Object.entries(cases).map(
    ([title, check]) => `test(${JSON.stringify(title)}, async () => assert.ok(${check}));`,
  );
  return [
    'const { test } = require("node:test");',
    'const assert = require("node:assert");',
    preamble,
    ...tests,
    "",
  ].join("\n");
}

export const add = (body) => `exports.add = (a, b) => ${body};\n`;
export const double = (body) => `exports.double = (a) => ${body};\n`;
export const addTests = (cases) =>
  nodeTests({ zero: "add(0, 0) === 0", ...cases }, 'const { add } = require("../src/add.js");');

/** A project with no dependencies, whose `add` subtracts. */
export function calculator(files = {}) {
  const repo = new Repo();
  repo.commit("Start", {
    "package.json": MANIFEST,
    "src/add.js": add("a - b"),
    "src/double.js": double("2 * a"),
    "test/add.test.js": addTests({}),
    "test/double.test.js": nodeTests({ doubles: "double(2) === 4" }, 'const { double } = require("../src/double.js");'),
    ...files,
  });
  return repo;
}

export function fixAdd(repo, files = {}) {
  return repo.commit("Make add add numbers, not subtract them (#12)", {
    "src/add.js": add("a + b"),
    "test/add.test.js": addTests({ sums: "add(2, 3) === 5" }),
    ...files,
  });
}

/** Commits a fix, with its test, in a module of its own. */
export function fixModule(repo, name) {
  return repo.commit(`Give ${name} its value`, {
    [`src/${name}.js`]: `module.exports = "${name}";\n`,
    [`test/${name}.test.js`]: nodeTests({ [name]: `require("../src/${name}.js") === "${name}"` }),
  });
}

/** A statement that blocks its thread for good, as an endless loop does, and leaves the cores to the other tests. */
export const HANG = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);";
