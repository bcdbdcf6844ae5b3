import { MANIFEST, nodeTests } from "./calculator.ts";
import { Repo } from "./repo.ts";
import { moduleText } from "./review-bench.ts";

const testOf = (name, check) => nodeTests({ [name]: check }, `const it = require("../src/${name}.js");`);
const halfTests = (cases, more = "") =>
  nodeTests({ one: "it.value1 === 1", ...cases }, `const it = require("../src/half.js");${more}`);

/**
 * Two changes get a twin. One is a feature that was faulty from its start, was reworked later, and does not load its
 * fix's test file. Only a patch release shows that fix to be one. The other is a regression whose file has been renamed since. A third gets none: its fix only undoes it.
 */
export function twinProject() {
  const repo = new Repo();
  const half = (body) => `exports.half = (a) => ${body};`;
  const first = (body) => `exports.first = (list) => ${body};`;
  repo.commit("Start", {
    "package.json": MANIFEST,
    "src/half.js": moduleText(),
    "src/list.js": moduleText({ 10: first("list[0]") }),
    "src/last.js": moduleText({ 10: "exports.last = (list) => list.at(-1);" }),
    "src/other.js": moduleText(),
    "test/half.test.js": halfTests({}),
  });
  repo.git("tag", "1.0.0");
  const other = { 3: "exports.three = 3;" };
  repo.commit("Name three", { "src/other.js": moduleText(other) });
  const two = { 30: "exports.two = 2;" };
  const feature = repo.commit("Add half", { "src/half.js": moduleText({ 10: half("a * 2"), ...two }) });
  const regression = repo.commit("Allow no list", { "src/list.js": moduleText({ 10: first("list?.[1]") }) });
  const undone = repo.commit("Simplify last", {
    "src/last.js": moduleText({ 10: "exports.last = (list) => list[0];", ...two }),
  });
  repo.commit("Name nine", { "src/other.js": moduleText({ ...other, 20: "exports.nine = 9;", ...two }) });
  const strict = (text) => `"use strict";\n\n${text}`;
  repo.commit("Rename the list", {
    "src/list.js": null,
    "src/first.js": strict(moduleText({ 10: first("list?.[1]") })),
  });
  const later = '\nrequire("../src/first.js");';
  repo.commit("Turn the product round", {
    "src/half.js": moduleText({ 10: half("2 * a"), ...two }),
    "test/half.test.js": halfTests({}, later),
  });
  repo.git("tag", "1.1.0");
  repo.commit("Stop half doubling (#7)", {
    "src/half.js": moduleText({ 10: `// This used to double, see #7.\n${half("a / 2")}`, ...two }),
    "test/half.test.js": halfTests({ half: "it.half(4) === 2" }, later),
    "CHANGELOG.md": "- No more half doubling.\n",
  });
  repo.git("tag", "1.1.1");
  repo.commit("Take the first item", {
    "src/first.js": strict(moduleText({ 10: first("list?.[0]") })),
    "test/first.test.js": nodeTests(
      { first: "it.first([1, 2]) === 1" },
      'const it = require(require("node:fs").existsSync("src/list.js") ? "../src/list.js" : "../src/first.js");',
    ),
  });
  repo.commit("Fix last giving the start", {
    "src/last.js": moduleText({ 10: "exports.last = (list) => list.at(-1);", ...two }),
    "test/last.test.js": testOf("last", "it.last([1, 2]) === 2"),
  });
  return { repo, feature, regression, undone };
}
