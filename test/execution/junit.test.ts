import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJunit } from "../../src/execution/runners/junit-xml.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { Repo } from "../support/repo.ts";

const results = (xml) => parseJunit(xml, "/work/repo")?.map(({ id, status }) => [id, status]);

test("suites nest, and only a case with nothing wrong passes", () => {
  const xml = `<?xml version="1.0"?><testsuites><testsuite name="/work/repo/a">
    <testcase classname="C" name="007"><system-out>FAILED</system-out></testcase>
    <testcase name="fails"><failure/></testcase><testcase name="errs"><error message="x">trace</error></testcase>
    <testcase name="skips"><skipped/></testcase><testsuite name="inner"><testcase name="end "/></testsuite>
  </testsuite></testsuites>`;
  expect(results(xml)).toEqual([
    ["a > C > 007", "passed"],
    ["a > fails", "failed"],
    ["a > errs", "failed"],
    ["a > skips", "skipped"],
    ["a > inner > end ", "passed"],
  ]);
});

test.each(["", "all passed", "<html/>", '<testsuite><testcase name="cut"'])("%j is no report", (xml) =>
  expect(results(xml)).toBeUndefined(),
);

test("any name comes back exactly", () => {
  const escaped = (name) => name.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
  const name = fc.string({ unit: fc.constantFrom(..."ab 1&<>\"';#é"), minLength: 1 });
  fc.assert(
    fc.property(name, (one) => {
      expect(results(`<testsuite><testcase name="${escaped(one)}"/></testsuite>`)).toEqual([[one, "passed"]]);
    }),
  );
});

test.each([
  [{ command: "sh run.sh {files} > {report}" }],
  [{ command: "sh all.sh {files} > {report}" }],
  [{ command: "mkdir -p out && sh run.sh {files} > out/a.xml", report: "out/*.xml" }],
])("a project in any language is benchmarked through %j", async (tests) => {
  const runner = `echo '<testsuite>'; for f; do sh "$f" >&2 && r= || r='<failure/>'; echo "<testcase name='$f'>$r</testcase>"; done; echo '</testsuite>'`;
  const repo = new Repo();
  repo.commit("Start", {
    "run.sh": runner,
    "all.sh": 'sh ./run.sh "$@"',
    "add.sh": "echo $(($1 - $2))",
    "tests/zero.sh": "test $(sh add.sh 0 0) = 0",
  });
  repo.commit("Make add add numbers, not subtract them", {
    "add.sh": "echo $(($1 + $2))",
    "tests/a $(sum).sh": "test $(sh add.sh 2 3) = $(five)",
  });
  const install =
    'mkdir "$REPOTRIAL_ENV/bin" && cd "$REPOTRIAL_ENV/bin" && printf "#!/bin/sh\\necho 5" >five && chmod +x five';
  using trial = library({ tests, environment: { install } });
  const task = await onlyTask(trial, repo);
  expect(task.key).toMatchObject({ failToPass: ["tests/a $(sum).sh"], passToPass: ["tests/zero.sh"] });

  const forged = `<testsuite><testcase name="tests/a $(sum).sh"/><testcase name="tests/zero.sh"/></testsuite>`;
  const graded = await gradePatches(trial, task, {
    right: repo.patch(task.base, { "add.sh": "echo $(($2 + $1))" }),
    forged: repo.patch(task.base, { "run.sh": `echo '${forged}'`, "out/b.xml": forged }),
  });
  expect(graded).toMatchObject({ right: { score: 1 }, forged: { score: 0, reason: "tests-fail" } });
});
