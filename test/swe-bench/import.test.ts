import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hashBytes } from "../../src/common/hash.ts";
import { parquetRows } from "../../src/formats/parquet-rows.ts";
import { fallbackFor } from "../../src/formats/swe-bench/older-rows.ts";
import { InstanceRow } from "../../src/formats/swe-bench/row.ts";
import { portableScript } from "../../src/formats/swe-bench/script.ts";
import { reversePatch } from "../../src/repository/diffs/reverse-patch.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { sharedFile, suite } from "../support/needs.ts";
import { cli, json, library } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { fileWith, lines, logWith, rowWith } from "../support/swe-bench.ts";

async function imported(source, options = {}) {
  const notes = [];
  using trial = library({}, { progress: ({ text }) => notes.push(text) });
  const list = await trial.import(source, options);
  const [first] = (await trial.task(list.name, list.tasks[0].id)).tasks;
  return { ...list, first, notes: notes.join("\n") };
}
const importRow = (more) => imported(fileWith("set.jsonl", lines(rowWith(more))));

describe("a set", () => {
  test("is the same as lines, as an array and as a task repository, with lists as text or not", async () => {
    const row = rowWith({ eval_script: "true", log_parser: "parse_log_pytest", eval_type: "pass_and_fail" });
    const described = `instance_id: acme__calc-1\nrepo: acme/calc\nversion: 3.10\nbase_commit: ${row.base_commit}\n`;
    const tasks = writeFiles(folder(), {
      "sweb.yaml": "datasets: [acme/set]\n",
      "tasks/acme__calc-1/task.yaml": `${described}split: test\nlog_parser: parse_log_pytest\neval_type: pass_and_fail\n`,
      "tasks/acme__calc-1/tests.json": '{"FAIL_TO_PASS": ["t.py::sums"], "PASS_TO_PASS": ["t.py::zero"]}',
      "tasks/acme__calc-1/problem_statement.md": row.problem_statement,
      "tasks/acme__calc-1/gold.patch": row.patch,
      "tasks/acme__calc-1/test.patch": row.test_patch,
      "tasks/acme__calc-1/eval.sh": "true",
      "tasks/acme__calc-2/task.yaml": "instance_id: acme__calc-2\nsplit: deprecated\n",
    });
    const sources = [fileWith("a.jsonl", `\ufeff${lines(row)}\r\n`), fileWith("b.json", JSON.stringify([row])), tasks];
    const lists = await Promise.all(sources.map((source) => imported(source)));
    expect(new Set(lists.map(({ variant }) => variant.hash)).size).toBe(1);
    expect(lists[0].first).toMatchObject({
      id: "acme__calc-1",
      date: "2023-01-23T04:10:47Z",
      prompt: "It subtracts.\r\n",
    });
  });

  test("that was revised cannot take the place of one with runs", async () => {
    const cwd = writeFiles(folder(), {
      "old.jsonl": lines(rowWith()),
      "new.jsonl": lines(rowWith({ PASS_TO_PASS: [] })),
      "logs/acme__calc-1/test_output.txt": logWith("PASSED t.py::sums"),
    });
    const { variant } = await json(cwd, ["import", "old.jsonl", "--name", "set"]);
    expect((await cli(cwd, ["grade", "set", "--logs", "logs"])).stdout).toContain(
      `old.jsonl (${variant.hash.slice(0, 12)})`,
    );
    const refused = await cli(cwd, ["import", "new.jsonl", "--name", "set"]);
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining("cannot be compared")]);
    await json(cwd, ["import", "new.jsonl", "--name", "other"]);
    expect((await cli(cwd, ["report"])).stdout).toContain("different sets, so their scores cannot be compared");
  });

  test("warns of a task that cannot fail, and of a parser that we lack", async () => {
    const { first, notes } = await importRow({
      FAIL_TO_PASS: [],
      log_parser: "parse_log_phpunit",
      eval_script: "true",
    });
    expect(first.flags).toEqual(["cannot-fail", "unsupported-parser"]);
    expect(notes).toMatch(/cannot fail.*acme__calc-1[\s\S]*parse_log_phpunit/);
  });

  test.each([
    ["multimodal", "", "Multimodal is not supported"],
    ["princeton-nlp/SWE-bench_Multimodal", "", "Multimodal is not supported"],
    ["set.jsonl", lines(rowWith({ image_assets: '{"patch": []}' })), "Multimodal is not supported"],
    ["set.jsonl", lines(rowWith({ instance_id: "../up" })), "line 1: instance_id"],
    ["set.jsonl", `\n${lines(rowWith({ PASS_TO_PASS: "t.py::a" }))}`, "line 2: PASS_TO_PASS: expected a list"],
    ["set.jsonl", lines(rowWith({ base_commit: null })), "it has no base_commit"],
    ["set.jsonl", "PAR1 and no more", "not a whole Parquet file"],
  ])("%s is refused (%#), and leaves no store", async (source, text, message) => {
    const cwd = writeFiles(folder(), { "set.jsonl": text });
    const { status, stderr } = await cli(cwd, ["import", source]);
    expect([status, stderr, existsSync(join(cwd, ".repotrial"))]).toEqual([2, expect.stringContaining(message), false]);
  });
});

describe("a row", () => {
  test("of SWE-bench-Live or SWE-rebench has its own set's image and rule", async () => {
    const live = await importRow({ test_cmds: ["pytest -rA"], log_parser: "pytest", difficulty: { files: 1 } });
    expect(live.first.key).toMatchObject({
      rule: "live",
      image: "starryzhang/sweb.eval.x86_64.acme_1776_calc-1:latest",
    });
    const install_config = { test_cmd: ["go test -v"], log_parser: "parse_log_gotest" };
    const second = await importRow({
      install_config,
      language: "go",
      created_at: 1609298073000,
      interface: "func Sum",
    });
    expect(second.first).toMatchObject({ date: "2020-12-30T03:14:33Z", key: { rule: "all_pass", workdir: "/calc" } });
    expect(second.first.prompt).toContain("func Sum");
  });

  test("of SWE-smith has the reverse of its patch as the fix", async () => {
    const { first } = await importRow({
      repo: "swesmith/acme__calc.0123abcd",
      image_name: "i",
      base_commit: null,
      test_patch: null,
    });
    expect([first.base, first.tags[0]]).toEqual(["0123abcd", "repository:acme/calc"]);
    expect(first.shown["The real fix"]).toContain("-new\n+old\n");
  });

  test("any patch is undone by its reverse", async () => {
    const repo = new Repo();
    const start = repo.commit("Start");
    await using editor = await TreeEditor.open(repo.repository);
    const text = fc.option(
      fc.string({ unit: fc.constantFrom("a\n", "b\n", "-- a\n", "++ b\n", "c\r\n", "d"), maxLength: 12 }),
    );
    const treeOf = (content) => (content === null ? editor.empty() : editor.write(start, "a b/é.txt", content));
    await fc.assert(
      fc.asyncProperty(text, text, async (before, after) => {
        const from = await treeOf(before);
        const to = await treeOf(after);
        const reverse = reversePatch(`${await editor.diff(from, to)}`);
        expect(await editor.apply(to, Buffer.from(reverse))).toEqual({ tree: from });
      }),
      { numRuns: 25 },
    );
    const named = repo.commit("Add", { old: "text\n".repeat(9) });
    const renamed = repo.commit("Rename", { old: null, "né w": `${"text\n".repeat(9)}more\n` });
    const undone = await editor.apply(
      renamed,
      Buffer.from(reversePatch(`${repo.bytes("diff", "-M", named, renamed)}`)),
    );
    expect(undone).toEqual({ tree: repo.git("rev-parse", `${named}^{tree}`) });
  });
});

suite("the official sets", ["../shared/data"], () => {
  const parquet = (name) => sharedFile(`swe-bench/parquet/${name}.parquet`);

  test("are known by their instances, and all but one of Lite pass our Lite filter", async () => {
    const { name, tasks, variant } = await imported(parquet("SWE-bench_Lite.test"));
    expect([name, variant.instances, tasks.filter(({ tags }) => tags.includes("lite")).length]).toEqual([
      "lite",
      300,
      299,
    ]);
    const part = await imported(parquet("SWE-bench_Multilingual.test"), { ids: ["tokio-rs__axum-1730"] });
    expect([part.variant.name, part.first.flags]).toEqual(["multilingual", ["cannot-fail"]]);
  });

  test("get the official parser and test files without the columns of version 5", async () => {
    const words = (command) => command.replaceAll("'", "").trim().split(/ +/);
    const differing = [];
    for (const name of ["SWE-bench_Verified.test", "SWE-bench_Lite.test", "SWE-bench.dev"])
      for await (const { value } of parquetRows(parquet(name), {})) {
        const { parser, command } = fallbackFor(InstanceRow.parse({ ...value, log_parser: null }));
        const official = /Start Test Output'\n(.*)/.exec(value.eval_script)[1];
        if (parser !== value.log_parser || `${words(command)}` !== `${words(official)}`)
          differing.push(value.instance_id);
        expect(portableScript(value.eval_script).script).not.toMatch(/^(conda|tox|git|cd|diff|python -m pip) /m);
      }
    expect(differing).toEqual([]);
  });

  test.each(["swe-smith.sample.json", "swe-rebench-v2.sample.json", "verified-before-v5.jsonl"])(
    "%s is imported",
    async (name) => {
      const { first } = await imported(sharedFile(`swe-bench/variants/${name}`));
      expect(first.key.script).toMatch(/^\w{64}$/);
    },
  );

  test("come from the Hub, whose token goes to no other server", async () => {
    const bytes = readFileSync(parquet("SWE-bench_Lite.dev"));
    const seen = [];
    const serve = async (answer) => {
      const server = createServer((request, response) => {
        seen.push([request.url.replace(/\?.*/, ""), request.headers.authorization]);
        answer(request.url, response);
      }).listen(0, "127.0.0.1");
      await once(server, "listening");
      return { url: `http://127.0.0.1:${server.address().port}`, [Symbol.dispose]: () => server.close() };
    };
    using storage = await serve((_url, response) => response.end(bytes));
    const lfs = { sha256: hashBytes(bytes), size: bytes.length };
    const siblings = [{ rfilename: "README.md" }, { rfilename: "data/dev-00000-of-00001.parquet", lfs }];
    using hub = await serve((url, response) => {
      if (!url.includes("/SWE-bench/SWE-bench_Lite/")) response.writeHead(401).end("{}");
      else if (url.startsWith("/api/")) response.end(JSON.stringify({ sha: "abc", siblings }));
      else response.writeHead(302, { location: `${storage.url}/blob` }).end();
    });
    const cwd = folder();
    const env = { HF_ENDPOINT: hub.url, HF_TOKEN: "secret" };
    expect(await json(cwd, ["import", "lite", "--split", "dev"], env)).toMatchObject({
      name: "lite-dev",
      candidates: 23,
    });
    expect(seen).toEqual([
      ["/api/datasets/SWE-bench/SWE-bench_Lite/revision/main", "Bearer secret"],
      ["/datasets/SWE-bench/SWE-bench_Lite/resolve/abc/data/dev-00000-of-00001.parquet", "Bearer secret"],
      ["/blob", undefined],
    ]);
    expect((await cli(cwd, ["import", "lite"], env)).stderr).toMatch(/split "test"[\s\S]*one of: dev/);
    expect((await cli(cwd, ["import", "acme/gone"], env)).stderr).toContain("no such dataset");
  });
});
