import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { modelServer } from "../support/model-server.ts";
import { suite } from "../support/needs.ts";
import { library } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { confirmKeys, HALF, reviewedProject, tableOf } from "../support/review-bench.ts";
import { judging, reviewing } from "../support/review-model.ts";
import { mainTable } from "../swe-bench/main-table.ts";

suite("the page's commands", ["bubblewrap"], () => {
  test("give SWR-Bench's main table", async () => {
    const repo = reviewedProject();
    const store = folder();
    using trial = library({}, { store });
    await trial.build(repo.path, { kind: "review" });
    await confirmKeys(store);
    const { output } = await trial.export("review", { format: "swr-bench", output: folder() });
    const [row] = readFileSync(output, "utf8").split("\n");
    using model = await modelServer((call) =>
      call.model === "judge" ? judging(call) : reviewing(call, call.text.includes("exports.half") ? [HALF] : []),
    );

    const placeholders = {
      SET: output,
      "OWNER/NAME": JSON.parse(row).repo,
      CLONE: repo.path,
      MODEL: "openai/m",
      JUDGE: "openai/judge",
    };
    const cwd = writeFiles(folder(), { "repotrial.yaml": JSON.stringify({ review: { linter: "wc -l {files}" } }) });
    const report = await mainTable("swr-bench.md", cwd, placeholders, model.env);
    expect(report.runs.map(({ gradedTasks, metrics }) => [gradedTasks, metrics.recall.value])).toEqual(
      Array(5).fill([4, 1 / 3]),
    );
    expect(tableOf(report, "types")).not.toEqual([]);
    expect(report.written).toMatch(/precision.*recall.*f1/i);
  });
});
