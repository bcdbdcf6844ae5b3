import { createServer } from "node:http";
import { expect, test } from "vitest";
import { hashBytes } from "../../src/common/hash.ts";
import { listen, modelServer } from "../support/model-server.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { tableOf } from "../support/review-bench.ts";
import { calculatorSet } from "../support/swe-bench.ts";
import { mainTable } from "./main-table.ts";
import { parquetOf } from "./parquet.ts";

test("the page's commands give SWE-bench's main table", async () => {
  const set = calculatorSet();
  const row = set.row(1, {
    FAIL_TO_PASS: '["- sums"]',
    PASS_TO_PASS: '["- zero"]',
    problem_statement: "exports.add subtracts",
  });
  const bytes = parquetOf([row]);
  const lfs = { sha256: hashBytes(bytes), size: bytes.length };
  const files = JSON.stringify({ sha: "abc", siblings: [{ rfilename: "data/test-00000-of-00001.parquet", lfs }] });
  using hub = await listen(createServer(({ url }, response) => response.end(url.startsWith("/api/") ? files : bytes)));
  using model = await modelServer(() => ({ text: `<patch>\n${row.patch}</patch>` }));
  const settings = { official: { images: false }, environment: { node: process.versions.node } };
  const cwd = writeFiles(folder(), { "repotrial.yaml": JSON.stringify(settings) });

  const placeholders = { MODEL: "openai/m", "OWNER/NAME": row.repo, CLONE: set.repo.path };
  const report = await mainTable("swe-bench.md", cwd, placeholders, { ...model.env, HF_ENDPOINT: hub.url });
  expect(report.runs.map(({ metrics }) => metrics.resolved.value)).toEqual(Array(5).fill(1));
  expect(tableOf(report, "patches")).toMatchObject(Array(5).fill({ applied: 1, recall: 1 }));
  for (const name of ["13k", "27k", "50k", "oracle-collapsed", "applied"]) expect(report.written).toContain(name);
});
