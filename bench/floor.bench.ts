import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sum } from "../src/domain/metric.ts";
import { runTests } from "../src/execution/runners/run-tests.ts";
import { filesOfTests } from "../src/execution/runners/test-ids.ts";
import { Repotrial } from "../src/index.ts";
import { fix } from "../src/kinds/fix/fix.ts";
import { testsGrader } from "../src/kinds/fix/grader.ts";
import { TreeEditor } from "../src/repository/trees/tree-editor.ts";
import { folder } from "../test/support/repo.ts";
import { candidates, printRatio, repositories } from "./measure.ts";
import { ADOPTER, processorSecondsOf } from "./processor-time.ts";

const settings = { jobs: 1, forge: { type: "none" } };
// The checks for `mergeable` have a figure of their own.
fix.assessors.length = 0;

/** A patch that adds a comment to each of the fix's files, after the real fix or without it. */
async function attemptAt({ base, key }, { repository, blobs }, hasFix) {
  await using editor = await TreeEditor.open(repository);
  let { tree } = hasFix ? await editor.apply(base, await blobs.get(key.patch)) : { tree: base };
  for (const path of key.files.filter((one) => /\.(py|[cm]?[jt]sx?|go|rs|java)$/.test(one))) {
    const text = await (await editor.read(tree)).exactText(path);
    if (text) tree = await editor.write(tree, path, `${text}${path.endsWith(".py") ? "#" : "//"} An attempt.\n`);
  }
  return `${await editor.diff(base, tree)}`;
}

/** The processor time of the bare test commands, in a new checkout of the real change. */
async function floorOf({ base, change, environment, key }, { repository, testbed }) {
  await using editor = await TreeEditor.open(repository);
  const changed = (await editor.differences(base, change)).map(({ path }) => path);
  const changedTests = key.plan.files.filter((file) => changed.includes(file));
  const touched = changedTests.length > 0 ? changedTests : filesOfTests(key.failToPass, key.plan.files);
  await using checkout = await testbed.workspace(editor, change, environment);
  const secondsOf = async (files) =>
    (await processorSecondsOf(() => runTests(checkout, testbed.runners, { ...key.plan, files }))).commands;
  const suite = await secondsOf(key.plan.files);
  return { suite, build: suite + (await secondsOf(touched)) + (await secondsOf(touched)) };
}

/** Each task's floor and attempts. They are worked out in the place of a grade, which has the tools for that. */
async function measureTasks(places) {
  const measured = [];
  const grade = async (task, _gold, tools) => {
    const patches = { resolved: await attemptAt(task, tools, true), failing: await attemptAt(task, tools, false) };
    measured.push({ id: task.id, patches, ...(await floorOf(task, tools)) });
    return { grader: "tests", score: 1, reason: "resolved", counts: {}, checks: [], notes: [], log: null };
  };
  const real = { ...testsGrader };
  Object.assign(testsGrader, { goldMemory: undefined, version: 0, grade });
  using library = new Repotrial({ ...places, settings });
  await library.run("fix", { agents: ["gold"] });
  Object.assign(testsGrader, real);
  return measured;
}

/** The processor time of `grade` on one attempt at each task. */
async function gradeAll(library, tasks, sort) {
  const predictions = join(folder(), "predictions.json");
  const rows = tasks.map(({ id, patches }) => ({
    instance_id: id,
    model_name_or_path: sort,
    model_patch: patches[sort],
  }));
  writeFileSync(predictions, JSON.stringify(rows));
  const { all } = await processorSecondsOf(async () => {
    const [run] = (await library.grade("fix", { predictions })).benchmarks[0].runs;
    expect(run.attempts.map(({ reason }) => reason)).toEqual(
      tasks.map(() => (sort === "resolved" ? "resolved" : "tests-fail")),
    );
  });
  return all;
}

test.skipIf(!ADOPTER).each(repositories)("processor time against the floor on %s", async (repository) => {
  const cache = folder();
  const open = (store, more) => new Repotrial({ store, cache, settings: { ...settings, ...more } });
  {
    using installing = open(folder(), { proof: { repeats: 1, quickSuiteSeconds: 0 } });
    await installing.build(repository, { candidates });
  }
  // A warm build finds the environments, and nothing that is known of the tests.
  rmSync(join(cache, "notes"), { recursive: true, force: true });

  const store = folder();
  using library = open(store, { proof: { quickSuiteSeconds: 300 } });
  const build = await processorSecondsOf(() => library.build(repository, { candidates }));
  const tasks = await measureTasks({ store, cache });
  const total = (name) => sum(tasks.map((task) => task[name]));
  printRatio(`a warm build of ${tasks.length} tasks, and its floor`, build.all, total("build"));
  for (const sort of ["resolved", "failing"])
    printRatio(`${sort} attempts, and their suites`, await gradeAll(library, tasks, sort), total("suite"));
});
