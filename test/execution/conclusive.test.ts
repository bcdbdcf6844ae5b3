import { expect, test } from "vitest";
import { TestRun } from "../../src/execution/runners/test-run.ts";
import { isConclusive } from "../../src/execution/validation/conclusive.ts";
import { Repo } from "../support/repo.ts";

const FILE = "tests/test_a.py";
const SOUND = ["test_load_file", ...Array.from({ length: 10 }, (_, at) => `test_${at}`)];
const functions = (names) => names.map((name) => `def ${name}():\n    pass\n\n`).join("");
const BROKEN = "def test_load():\n    check(ROWS, MORE)\n\n";
const file = ({ broken = BROKEN, last = "", rows = "" }) =>
  `${functions(SOUND.slice(0, 5))}${broken}${functions(SOUND.slice(5))}${last}ROWS = [${rows}]\n`;

test.each([
  ["adds another test", { last: "def test_new():\n    pass\n\n" }, {}, {}, true],
  ["adds it, under the start of an older test's name", {}, { broken: "" }, {}, false],
  ["edits its table at the end of the file", { rows: "1" }, {}, {}, false],
  ["edits its table in another file", {}, {}, { "tests/cases.py": "MORE = [1]\n" }, false],
  ["edits another table", {}, {}, { "tests/cases.py": "OTHER = [1]\n" }, true],
])("whether a run in which one test fails is conclusive, if the change %s", async (_title, now, earlier, more, is) => {
  const repo = new Repo();
  const base = await repo.repository.tree(repo.commit("Start", { [FILE]: file(earlier) }));
  const fixed = await repo.repository.tree(repo.commit("Edit", { [FILE]: file(now), ...more }));
  const run = new TestRun([FILE]);
  for (const name of [...SOUND, "test_load"])
    run.record({
      event: "result",
      file: FILE,
      id: `${FILE}::${name}`,
      status: name === "test_load" ? "failed" : "passed",
    });
  expect(await isConclusive(run, { base, fixed, tests: [FILE, ...Object.keys(more)], isCode: () => true })).toBe(is);
});
