import { expect, test } from "vitest";
import { modelServer } from "../support/model-server.ts";
import { suite } from "../support/needs.ts";
import { judgingAnswers, shop } from "../support/qa-bench.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { lines } from "../support/swe-bench.ts";
import { mainTable } from "../swe-bench/main-table.ts";

function script(call) {
  if (call.wire !== "embeddings") return call.model === "judge" ? judgingAnswers(call) : { text: "So [[14]]" };
  const data = call.body.input.map((text, index) => ({ index, embedding: [text.length, 50] }));
  return { status: 200, body: { data, usage: { prompt_tokens: 10 } } };
}

suite("the page's commands", ["bubblewrap"], () => {
  test("give SWE-QA's main table", async () => {
    const set = writeFiles(folder(), { "shop.jsonl": lines({ question: "How is it priced?", answer: "In cents." }) });
    using model = await modelServer(script);

    const placeholders = {
      SET: set,
      NAME: "shop",
      CLONE: shop().path,
      MODEL: "openai/m",
      JUDGE: "openai/judge",
      EMBEDDER: "openai/e",
    };
    const { runs, written } = await mainTable("swe-qa.md", folder(), placeholders, model.env);
    expect(runs.map(({ metrics }) => [metrics.score.value, metrics.clarity.value])).toEqual(Array(4).fill([0.7, 0.7]));
    expect(model.calls.filter(({ wire }) => wire === "embeddings")).not.toEqual([]);
    expect(written).toMatch(/correctness.*reasoning/i);
  });
});
