import { expect, test } from "vitest";
import { calling, FIX, scriptedBench } from "../support/bench.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { cli, json } from "../support/product.ts";
import { tableOf } from "../support/review-bench.ts";
import { reviewing } from "../support/review-model.ts";

const open = scriptedBench();
const writing = (body) => calling(["shell", { command: FIX.replace("a + b", body) }]);

/** m writes a wrong patch and sees no fault in it. n writes a right one, and sees m's. */
function script(call) {
  if (call.tools.length > 0) return writing(call.model === "m" ? "a * b" : "b + a")(call);
  return reviewing(
    call,
    call.model === "n" && call.text.includes("a * b") ? [["src/add.js", 1, "It multiplies."]] : [],
  );
}

test("failed patches are faulty and resolved ones clean, and the report shows who catches whose mistakes", async () => {
  using it = await open(script);
  await expect(it.trial.build(".", { fromRun: "fix" })).rejects.toMatchObject({ code: "no-attempts" });
  await it.run(["gold", "loop:openai/m", "loop:openai/n", `cmd:${FIX.replace("a + b", "b + a")}`, "cmd:true"]);
  const { tasks, dropped } = await json(it.cwd, ["build", "--kind", "review", "--from-run"]);
  expect(tasks.map(({ tags }) => tags.filter((tag) => !tag.includes("cmd:")))).toEqual([
    ["faulty", "source:agent-patch", "author:loop:openai/m"],
    ["clean", "source:agent-patch", "author:loop:openai/n"],
  ]);
  expect(dropped).toMatchObject([{ reason: "no-patch" }]);
  expect(tasks[0].prompt).toMatch(/Make add add[\s\S]*\+exports.add = \(a, b\) => a \* b/);
  expect(tasks[0].prompt).not.toMatch(/openai|sums|a \+ b/);

  const agents = [
    "gold",
    "plain-review:openai/m",
    "pr-review:openai/n",
    "cmd:git diff base | grep -q 'a \\* b' && echo src/add.js:1: x",
  ];
  const [report] = (await it.trial.run("review", { agents, unsandboxed: !HAS_SANDBOX })).benchmarks;
  expect(report.runs.map(({ metrics }) => metrics.f1.value)).toEqual([1, 0, 1, 1]);
  expect(tableOf(report, "authors").filter(({ agent, faulty }) => faulty && !agent.startsWith("cmd"))).toMatchObject([
    { agent: "plain-review:openai/m", author: "loop:openai/m", relation: "self", caught: 0 },
    { agent: "pr-review:openai/n", author: "loop:openai/m", relation: "cross", caught: 1, recall: 1 },
  ]);
  expect(tableOf(report, "self-review")[2]).toMatchObject({
    agent: "pr-review:openai/n",
    relation: "self",
    faulty: 0,
    passed: 1,
  });

  expect((await it.trial.build(".", { fromRun: "fix:loop:openai/m", name: "one" })).tasks).toHaveLength(1);
  const apart = await cli(it.cwd, ["build", "--from-run", "fix", "--name", "apart", "--path", "test", "--json"]);
  expect(
    JSON.parse(apart.stdout)
      .dropped.map(({ reason }) => reason)
      .sort(),
  ).toEqual(["no-patch", "out-of-scope", "out-of-scope"]);
  await expect(it.trial.build(".", { fromRun: "review", name: "twice" })).rejects.toMatchObject({ code: "wrong-kind" });
  await expect(it.run("pr-review:openai/m")).rejects.toMatchObject({ code: "wrong-kind" });
  await expect(it.run("gold", { measures: ["bleu"] })).rejects.toMatchObject({ code: "unused-judge" });
});
