import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { seeded } from "../src/common/random.ts";
import { Store } from "../src/store/store.ts";
import { calculator, fixAdd } from "../test/support/calculator.ts";
import { LEVEL } from "../test/support/needs.ts";
import { folder, Repo } from "../test/support/repo.ts";
import { storeScores } from "../test/support/scores.ts";
import { rowWith } from "../test/support/swe-bench.ts";
import { useOf } from "./measure.ts";

async function measure(what, cwd, args) {
  const { seconds, megabytes } = await useOf(cwd, args);
  console.log(`${what}: ${seconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB`);
}

test.each([10_000, 100_000])("a history of %d changes", async (size) => {
  const repo = new Repo();
  const data = (text) => `data ${text.length}\n${text}\n`;
  const commits = Array.from({ length: size }, (_, at) => {
    const part = `p${at % 20}/m${at % 400}`;
    const files = [`src/${part}.py`, ...(at % 3 ? [] : [`tests/${part}_test.py`])];
    return [
      `commit refs/heads/main\ncommitter test <test@localhost> ${1e9 + at * 3600} +0000\n`,
      data(`Mend part ${at}\n\n${"Some words on what was wrong. ".repeat(8)}Fixes #${at}`),
      ...files.map((path) => `M 100644 inline ${path}\n${data(`value = ${at}\n`)}`),
    ].join("");
  });
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.path, input: commits.join("") });
  await measure(`survey of ${size} changes`, folder(), ["survey", repo.path]);
  await measure(`build --dry-run of ${size} changes`, folder(), ["build", repo.path, "--dry-run"]);
});

test.each([500, 5000])("%d tasks, with ten attempts at each", async (size) => {
  const cwd = folder();
  const random = seeded("scale");
  const store = new Store(join(cwd, ".repotrial"));
  const scores = () => Array.from({ length: size }, () => [0, 1].map(() => Number(random() < 0.4)));
  await storeScores(
    store,
    size,
    Array.from({ length: 5 }, (_, at) => [`scaffold:model${at}`, scores()]),
  );
  store.close();
  for (const args of [["tasks", "fix"], ["report"], ["report", "--output", "report.html"]])
    await measure(`${args.join(" ")}, ${size} tasks and ${10 * size} attempts`, cwd, args);
});

test.each([100, 1000])("a dataset of %d MB", async (megabytes) => {
  const cwd = folder();
  const file = join(cwd, "set.jsonl");
  // As in the public sets, most of a row is its patches and the names of its tests.
  for (let at = 0, bytes = 0; bytes < megabytes * 1e6; at++) {
    const added = randomBytes(15_000).toString("hex").replace(/.{60}/g, "+$&\n");
    const row = rowWith({
      instance_id: `a-${at}`,
      patch: `diff --git a/a b/a\nnew file mode 100644\n--- /dev/null\n+++ b/a\n@@ -0,0 +1,500 @@\n${added}`,
      PASS_TO_PASS: Array.from({ length: 400 }, (_, one) => `tests/test_part_${at}.py::TestPart::test_case_${one}`),
    });
    const line = `${JSON.stringify(row)}\n`;
    appendFileSync(file, line);
    bytes += line.length;
  }
  await measure(`import of ${megabytes} MB`, cwd, ["import", file, "--name", "set"]);
  await measure(`tasks of ${megabytes} MB`, cwd, ["tasks", "set"]);
  rmSync(cwd, { recursive: true });
});

test("an agent and a test that print without end", async () => {
  const cwd = folder();
  const repo = calculator();
  fixAdd(repo);
  await measure("build of one task", cwd, ["build", repo.path]);
  const endless = 'for (;;) try { require("fs").writeSync(1, "more\\\\n".repeat(1000)) } catch {}';
  const agents = { "a test": `cmd:echo '${endless}' > src/add.js`, "an agent": "cmd:yes" };
  for (const [what, agent] of Object.entries(agents))
    await measure(`${what} that prints without end`, cwd, ["run", "fix", "--agent", agent, ...LEVEL]);
});
