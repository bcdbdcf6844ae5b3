import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readEvaluation } from "../../src/index.ts";
import { sharedData, sharedFile, suite } from "../support/needs.ts";
import { Repo } from "../support/repo.ts";
import { tableOf, valuesOf, withModel } from "../support/review-bench.ts";
import { promptOf, questionOf, quotedIn, reviewing } from "../support/review-model.ts";

const SAMPLE = sharedFile("swr-bench/sample.jsonl");
const rowsOf = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Sums of floats depend on their order. Everything else must be equal. */
const nearly = (value) =>
  JSON.parse(JSON.stringify(value), (_name, inner) =>
    typeof inner === "number" ? Number(inner.toPrecision(12)) : inner,
  );

suite("the official scorer's figures", ["../shared/data"], () => {
  test.each([
    ["edge-cases.json", "edge-cases.json"],
    ["edge-cases.raw-nan.json.txt", "edge-cases.json"],
    ["synthetic-1000.json", "synthetic-1000.json"],
  ])("every aggregate of %s is computed again", async (file, golden) => {
    const { analysis_results } = await readEvaluation(sharedFile(`swr-bench/metric-goldens/${file}`));
    expect(nearly(analysis_results)).toEqual(nearly(sharedData(`swr-bench/metric-goldens/${golden}`).analysis_results));
  });

  test.each(["edge-cases.json", "synthetic-1000.json"])(
    "the report on %s has them too, and its export is equal",
    async (name) => {
      const evaluation = sharedFile(`swr-bench/metric-goldens/${name}`);
      const { details, analysis_results: golden } = sharedData(`swr-bench/metric-goldens/${name}`);
      const commit = { sha: "a".repeat(40), diff: [] };
      const rows = details.map(({ instance_id, change_introduced, gt_points = [] }, index) => ({
        instance_id,
        change_introduced,
        repo: "team/calc",
        pr_title: "",
        base_commit: commit.sha,
        created_at: "2020-01-01",
        changes: gt_points.map(({ change_category }) => ({
          change_type: change_category,
          change_discussion: { discussion_summary: "" },
        })),
        pr_commits: [{ ...commit, sha: String(index).padStart(40, "0") }],
      }));
      using it = await withModel(() => undefined);
      const dataset = join(it.cwd, "set.json");
      const outputFile = join(it.cwd, "out.json");
      writeFileSync(dataset, JSON.stringify(rows));
      await it.trial.import(dataset);
      const [report] = (await it.trial.grade("swr-bench", { evaluation, protocol: "paper", outputFile })).benchmarks;
      const near = (value) => expect.closeTo(value, 3.99);
      const { overall, change_by_F } = golden;
      expect(valuesOf(report.runs[0])).toEqual({
        precision: near(overall.precision_point),
        recall: near(overall.recall_point),
        f1: near(overall.f1_point),
        changePrecision: near(overall.precision),
        changeRecall: near(overall.recall),
        changeF1: near(overall.f1),
        accuracy: near(overall.accuracy),
      });
      expect(tableOf(report, "types").find(({ type }) => type === "functional")).toMatchObject({
        recall: near(change_by_F.recall),
        f1: near(change_by_F.f1),
      });
      expect(nearly(JSON.parse(readFileSync(outputFile, "utf8")).analysis_results)).toEqual(nearly(golden));
    },
  );
});

suite("the four sample instances", ["../shared/data"], () => {
  test("import without a clone, are located, and export byte for byte", async () => {
    using it = await withModel((call) => (questionOf(call) === "text" ? reviewing(call, []) : undefined));
    const empty = new Repo();
    const { tasks } = await it.trial.import(SAMPLE, { repositories: { "astropy/astropy": empty.path } });
    expect(tasks.map(({ id, tags, flags }) => [id, tags[0], ...flags])).toEqual(
      [187, 228, 323, 112].map((number) => [`astropy__astropy-${number}`, number === 112 ? "clean" : "faulty"]),
    );
    const { key, prompt } = (await it.trial.task("swr-bench", tasks[1].id)).tasks[0];
    expect(key.findings[0].places).toEqual([{ path: "astropy/setup_helpers.py", startLine: 319, endLine: 322 }]);
    expect(prompt).not.toContain(key.findings[0].raised.comment);

    const { runs } = await it.run(["gold", "none", "base_review:m"], {}, "swr-bench");
    expect(runs.map((run) => [valuesOf(run).f1, run.gradedTasks])).toEqual([
      [1, 4],
      [0, 4],
      [0, 4],
    ]);
    await expect(it.run("pr_agent:m", {}, "swr-bench")).rejects.toMatchObject({
      next: expect.stringContaining("--repo astropy/astropy=PATH"),
    });

    const output = join(it.cwd, "again.jsonl");
    await it.trial.export("swr-bench", { format: "swr-bench", output });
    expect(readFileSync(output, "utf8")).toBe(readFileSync(SAMPLE, "utf8"));
  });

  test.each(["default", "paper"])("go through every baseline and the judge under the %s protocol", async (protocol) => {
    // Each reviewed commit gets a stand-in, which writes what its patches leave.
    const repo = new Repo();
    const rows = rowsOf(SAMPLE).map((row) => {
      repo.commit("Before", { "before.txt": row.instance_id });
      const standIn = ({ diff }) =>
        Object.fromEntries(diff.map(({ file, patch }) => [file, patch.replace(/^[-@].*\n|^./gm, "")]));
      return {
        ...row,
        pr_commits: row.pr_commits.map((commit) => ({ ...commit, sha: repo.commit("Step", standIn(commit)) })),
      };
    });
    const hint = rows[1].changes[0].change_discussion.discussion_summary.match(/[\w ]{25}/)[0];
    const script = (call) =>
      call.model === "m" ? reviewing(call, [["astropy/setup_helpers.py", 1, `[[${hint}]]`]]) : undefined;
    using it = await withModel(script, { settings: { review: { linter: "wc -l {files}" } } });
    const dataset = join(it.cwd, "set.jsonl");
    writeFileSync(dataset, rows.map((row) => JSON.stringify(row)).join("\n"));
    await it.trial.import(dataset, { repositories: { "astropy/astropy": repo.path } });

    const names = [
      "base_review",
      "refine_review",
      "pr_agent",
      "npr_review",
      "npr_refine_review",
      "hybrid_review",
      "cr_agent",
      "swr_agent",
    ];
    const { runs } = await it.run(
      names.map((name) => `${name}:m`),
      { judge: "judge", protocol },
      "swr-bench",
    );
    expect(runs.map((run) => [run.gradedTasks, run.errors, run.unscored, valuesOf(run).recall])).toEqual(
      Array(8).fill([4, 0, 0, 1 / 4]),
    );
    const isDiscussed = it.model.calls.some(
      (call) => call.model === "judge" && quotedIn(promptOf(call), "discussion").length > 0,
    );
    expect(isDiscussed).toBe(protocol === "paper");
  });
});
