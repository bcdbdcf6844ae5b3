import { expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { FIX, scriptedBench } from "../support/bench.ts";
import { HAS_SANDBOX } from "../support/needs.ts";

const open = scriptedBench({ modules: ["one", "two"] });

test("trying a changed agent on one task does not take its full run out of the report", async () => {
  using it = await open(() => ({}));
  const agent = `cmd:${FIX}`;
  const tasksOfRuns = ({ benchmarks }) => benchmarks[0].runs.map(({ gradedTasks }) => gradedTasks);
  await it.run([agent, "cmd:true"]);
  for (const seconds of [61, 62]) {
    using changed = new Repotrial({ store: it.store, settings: { limits: { seconds } } });
    await changed.run("fix", { agents: [agent], ids: [it.addTask], unsandboxed: !HAS_SANDBOX });
  }

  const report = await it.trial.report("fix", { failUnder: 0.3 });
  expect(tasksOfRuns(report).sort()).toEqual([1, 3, 3]);
  expect(report.benchmarks[0].rankings[0].ranked).toHaveLength(2);
  expect(report.benchmarks[0].rankings[0].leftOut).toMatchObject([{ isSmall: true }]);
  expect(report.gates.filter((gate) => gate.agent === agent)).toMatchObject([
    { text: expect.stringContaining("graded on 1 of 3 tasks") },
  ]);
  expect(tasksOfRuns(await it.trial.report("fix", { ids: [it.addTask] }))).toEqual([1, 1]);
});

test("a mistyped agent holds up the verdict only if it was tried on many of the tasks", async () => {
  using it = await open(() => ({}));
  const outcome = async () => (await it.trial.report("fix")).benchmarks[0].verdict.outcome;
  await it.run("cmd:true");
  await it.run("cmd:no-such-program", { ids: [it.addTask] });
  expect(await outcome()).toBe("alone");
  await it.run("cmd:no-such-program");
  expect(await outcome()).toBe("cannot-tell");
});
