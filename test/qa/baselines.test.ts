import { describe, expect, test } from "vitest";
import { showPassages } from "../../src/kinds/qa/sources.ts";
import { calling, costing } from "../support/bench.ts";
import { indexed } from "../support/code.ts";
import { suite } from "../support/needs.ts";
import { keysOf, qaBench, shop, withQaModel } from "../support/qa-bench.ts";
import { promptOf, quotedIn } from "../support/review-model.ts";

const open = qaBench();
const ofSort = async (it, sort) => (await keysOf(it.trial)).find(({ key }) => key.exact.sort === sort);
const placesIn = (call) => quotedIn(promptOf(call), "source").map((text) => text.split("\n", 1)[0]);

describe("the baselines for questions", () => {
  test("all get the same brief, and each its own sight of the code", async () => {
    using it = await open(() => ({ text: task.key.answer }));
    const task = await ofSort(it, "history");
    const agents = ["direct:m", "function-rag:m", "window-rag:m", "graph-rag:m", "loop:m"];
    const { runs } = await it.run(agents, { ids: [task.id], jobs: 1 });
    expect(runs.map(({ attempts }) => attempts[0].score)).toEqual([1, 1, 1, 1, 1]);
    for (const call of it.model.calls) expect(promptOf(call)).toContain(task.prompt);
    const [direct, functions, windows, graph] = it.model.calls.map(placesIn);
    expect(direct).toEqual([]);
    expect(functions).toContain("shop/store.py:6-11");
    expect(windows).toContain("shop/store.py:1-11");
    expect(graph.join("\n")).toMatch(/shop\/cart\.py:\S+ \(\w+, which (calls|is called by) \w+\)/);
  });

  test("loop looks things up in the index of the task's commit, and of no later one", async () => {
    const repo = shop();
    repo.commit("Add later", { "shop/later.py": "def refund_amount(): pass\n" });
    using it = await withQaModel(calling(["lookup", { query: "refund an amount" }]));
    await it.trial.search(repo.path, "refund");
    const { tasks } = await it.trial.build(repo.path, { kind: "qa", rev: "HEAD~1", limit: 1 });
    await it.run("loop:m");
    const { events } = (await it.trial.task("qa", tasks[0].id)).tasks[0].attempts[0];
    const { text } = events.find(({ type }) => type === "tool-result");
    expect(text).toContain("shop/money.py:1-6 to_cents\n1\tdef to_cents(amount):");
    expect(text).not.toContain("later");
  });

  test("embedding the files counts against the budget, and is no attempt's cost or step", async () => {
    const script = ({ wire, body }) =>
      wire === "embeddings"
        ? {
            status: 200,
            body: {
              data: body.input.map((text, index) => ({ index, embedding: [text.length, 50] })),
              usage: { prompt_tokens: 1e6 },
            },
          }
        : { text: "Answer:", tokens: costing(0.5) };
    using it = await open(script, { settings: { limits: { steps: 1 } } });
    const { id } = await ofSort(it, "history");
    const options = { agents: ["window-rag:m"], ids: [id], embedder: "n", protocol: "paper", budget: 100 };
    const { benchmarks, spending } = await it.trial.run("qa", options);
    expect(benchmarks[0].runs[0].attempts[0]).toMatchObject({ cost: 0.5, ending: { how: "finished" } });
    expect(spending.spent).toBe(2.5);
    expect(placesIn(it.model.calls.at(-1))).toHaveLength(5);
    await expect(it.run("direct:m", { embedder: "n" })).rejects.toMatchObject({ code: "unused-embedder" });
  });

  test("what is shown is cut to fit a small model", async () => {
    const { index } = await indexed({ "a.py": "value = 1\n".repeat(100) });
    const spans = [
      [1, 10],
      [2, 5],
      [11, 100],
    ].map(([startLine, endLine]) => ({ path: "a.py", startLine, endLine }));
    const shown = await showPassages(index, spans, 400);
    expect(shown.map(({ startLine, endLine }) => [startLine, endLine])).toEqual([
      [1, 10],
      [11, 28],
    ]);
  });
});

suite("a question's workspace", ["bubblewrap"], () => {
  test("can be read and not written, and has no history", async () => {
    using it = await open();
    const { id } = await ofSort(it, "history");
    await it.run(
      "cmd:touch shop/new.py 2>&1; git grep -c to_cents shop/money.py; git log --format=%s; touch /tmp/a && echo free",
      { ids: [id] },
    );
    const { submission } = (await it.trial.task("qa", id)).tasks[0].attempts[0];
    expect(submission).toMatch(/Read-only file system\nshop\/money.py:1\nInitial commit\nfree$/);
  });
});
