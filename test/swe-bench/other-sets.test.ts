import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { removeWithCopies } from "../../src/execution/sandboxes/containers/remove-copies.ts";
import { processSandbox } from "../../src/execution/sandboxes/process-sandbox.ts";
import { Shell } from "../../src/execution/workspace/shell.ts";
import { readRow } from "../../src/formats/swe-bench/families.ts";
import { officialGrader } from "../../src/formats/swe-bench/grader.ts";
import { hiddenInImage } from "../../src/formats/swe-bench/hidden-in-image.ts";
import { hideFailingTests, withTestsRestored } from "../../src/formats/swe-bench/hidden-tests.ts";
import { sweBenchImporter } from "../../src/formats/swe-bench/import-instance.ts";
import { withClassicColumns } from "../../src/formats/swe-bench/other-shapes.ts";
import { withCommand } from "../../src/formats/swe-bench/prepare.ts";
import { InstanceRow } from "../../src/formats/swe-bench/row.ts";
import { baseTree } from "../../src/repository/trees/base-tree.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { Settings } from "../../src/settings/settings.ts";
import { Store } from "../../src/store/store.ts";
import { add, addTests, calculator } from "../support/calculator.ts";
import { modelServer, withVariables } from "../support/model-server.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { library } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { fileWith, lines, rowWith } from "../support/swe-bench.ts";

const diff = (...paths) =>
  paths
    .map((path) => `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-old\n+new\n`)
    .join("");
const read = (row) => readRow(InstanceRow.parse(withClassicColumns(row)));
const commandOf = ({ script }) => /Start Test Output'\n(.*)/.exec(script)[1].replaceAll("'", "");

function openBlobs() {
  const store = new Store(folder());
  onTestFinished(() => store.close());
  return store.blobs;
}

describe("a row without a script", () => {
  const ids = { FAIL_TO_PASS: ["checks/sums.py::sums"], PASS_TO_PASS: ["checks/zero.py::zero"] };
  const LISTED = "pytest -rA checks/sums.py checks/zero.py";

  test.each([
    ["only data", { test_patch: diff("checks/sums.json") }, "pytest", LISTED],
    ["a fixture that is no test", { test_patch: diff("checks/sums.py", "checks/a.test") }, "pytest", LISTED],
    ["only a helper", { test_patch: diff("checks/conftest.py") }, "pytest", LISTED],
    ["no test patch", { test_patch: undefined }, "pytest", LISTED],
    ["no test patch, and an image", { test_patch: "", image_name: "acme/calc:1" }, "pytest", LISTED],
    ["a space in an id", { FAIL_TO_PASS: ["checks/sums.py::sums[1 + 1]"] }, "pytest_v2", LISTED],
    ["no parser in its config", { install_config: { test_cmd: "pytest -rA" } }, "pytest", LISTED],
    ["no command in its config", { install_config: { log_parser: "parse_log_pytest" } }, "pytest", LISTED],
    ["commands and no parser", { test_cmds: ["pytest -rA"] }, "pytest", "pytest -rA"],
    [
      "unittest's ids",
      { FAIL_TO_PASS: ["test_a (checks.sums.Sums.test_a)"], PASS_TO_PASS: [] },
      "django",
      "python -m unittest -v checks.sums",
    ],
    [
      "Go's ids",
      { patch: diff("a.go"), test_patch: diff("a.golden"), FAIL_TO_PASS: ["TestA/b"], PASS_TO_PASS: ["TestC"] },
      "gotest",
      "go test -v -run ^(TestA|TestC)$ ./...",
    ],
    [
      "Rust's ids",
      { patch: diff("src/lib.rs"), test_patch: null, FAIL_TO_PASS: ["tests::a"], PASS_TO_PASS: [] },
      "cargo",
      "cargo test --workspace --no-fail-fast",
    ],
  ])("with %s gets a command and a parser, and keeps its fix", (_, more, parser, command) => {
    const row = rowWith({ ...ids, test_patch: diff("checks/sums.py"), ...more });
    const reading = read(row);
    expect([reading.parser, commandOf(reading), reading.fix]).toEqual([`parse_log_${parser}`, command, row.patch]);
  });

  test("has the tests in its fix taken for its test patch, and the other listed files put back", () => {
    const row = rowWith({ ...ids, patch: diff("calc.py", "checks/sums.py"), test_patch: null });
    expect(read(row)).toMatchObject({
      fix: diff("calc.py"),
      testPatch: diff("checks/sums.py"),
      guarded: ["checks/zero.py"],
    });
  });

  test("whose ids name no file of its test patch runs the listed files only if the repository has them", async () => {
    const repo = new Repo();
    const tools = { blobs: openBlobs(), repository: repo.repository };
    const commandAt = async (base_commit) => {
      const value = rowWith({ ...ids, base_commit, test_patch: diff("pkg/test_a.py") });
      const { task } = await sweBenchImporter
        .open("set", { ...tools, complaint: {} })({ value })
        .read();
      return commandOf({ script: `${await tools.blobs.get((await withCommand(task, tools)).key.script)}` });
    };
    expect(await commandAt(repo.commit("Start"))).toBe("pytest -rA pkg/test_a.py");
    expect(await commandAt(repo.commit("Add", { "checks/sums.py": "", "checks/zero.py": "" }))).toBe(LISTED);
  });

  test("of SWE-Gym or Multi-SWE-bench has its own set's image", () => {
    const gym = rowWith({ repo: "getmoto/moto", instance_id: "getmoto__moto-1" });
    expect(read(gym).image).toBe("xingyaoww/sweb.eval.x86_64.getmoto_s_moto-1:latest");
    const multi = {
      org: "acme",
      repo: "calc",
      number: 7,
      base: { sha: "a".repeat(40) },
      resolved_issues: [{ title: "It subtracts", body: "It should add." }],
      fix_patch: diff("a.go"),
      test_patch: diff("a_test.go"),
      f2p_tests: { TestA: { fix: "PASS" } },
      n2p_tests: { TestB: { fix: "PASS" } },
      p2p_tests: {},
    };
    const reading = read(multi);
    expect(reading).toMatchObject({
      image: "mswebench/acme_m_calc:pr-7",
      workdir: "/home/calc",
      brief: "It subtracts\nIt should add.",
    });
    expect(commandOf(reading)).toContain("TestA|TestB");
  });
});

describe("the failing tests of SWE-smith", () => {
  const RUST = (body, tests) => `pub fn add(a: i32, b: i32) -> i32 {\n    ${body}\n}\n${tests}`;
  const RUST_TESTS = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() { assert_eq!(super::add(2, 3), 5); }\n}\n";
  const PYTHON = (body, example) => `def add(a, b):\n    """Adds.\n\n${example}\n    """\n    return ${body}\n`;
  const EXAMPLE = "    >>> add(2, 3)\n    5";

  test.each([
    [
      "a Python file with passing tests",
      "tests/test_a.py::test_sums",
      { "tests/test_a.py": "def test_sums(): 5\ndef test_zero(): 0\n" },
    ],
    [
      "a base class",
      "tests/test_a.py::TestA::test_sums[1]",
      { "tests/test_a.py": "class TestA(Base): pass\n", "tests/base.py": "class Base:\n  def test_sums(self): 5\n" },
    ],
    ["Go", "TestSums/small", { "a_test.go": "func TestSums(t *testing.T) { 5 }\n" }],
    ["Java", "acme.CalcTest#sums", { "src/test/java/CalcTest.java": "class CalcTest { void sums() { 5; } }\n" }],
    ["JavaScript", "add gives sums (small)", { "test/a.js": 'describe("add", () => it("gives sums (small)", 5));\n' }],
  ])("are taken out of %s", async (_, id, files) => {
    const repo = new Repo();
    const base = repo.commit("Start", { "tests/test_other.py": "def test_other(): 0\n", ...files });
    await using editor = await TreeEditor.open(repo.repository);
    const { shown } = await hideFailingTests(editor, { base, key: { failToPass: [id], files: [] } }, openBlobs());
    expect((await editor.read(shown)).paths).toEqual(["tests/test_other.py"]);
  });

  test.each([
    ["src/lib.rs", "tests::sums", RUST("a - b", RUST_TESTS)],
    ["calc.py", "calc.py::calc.add", PYTHON("a - b", EXAMPLE)],
  ])("are taken out of the source file %s, and put back into the fixed one", async (path, id, text) => {
    const repo = new Repo();
    const task = { base: repo.commit("Start", { [path]: text }), key: { failToPass: [id], files: [path] } };
    const tools = { repository: repo.repository, blobs: openBlobs() };
    await using editor = await TreeEditor.open(repo.repository);
    const { shown } = await hideFailingTests(editor, task, tools.blobs);
    const visible = await (await editor.read(shown)).text(path);
    expect(visible).not.toContain("add(2, 3)");
    const patch = await editor.diff(shown, await editor.write(shown, path, visible.replace("a - b", "a + b")));
    const { tree } = await editor.apply(task.base, await withTestsRestored(patch, task, tools));
    expect(await (await editor.read(tree)).text(path)).toBe(text.replace("a - b", "a + b"));
  });

  test("leave no compiled or built copy in an image's checkout", async () => {
    const gone = ["tests/test_a.py", "tests/__pycache__/test_a.pyc", "src/calc/a.pyc", "build/lib/calc/a.py"];
    const kept = ["tests/test_b.py", "src/calc/fast.so", "build/lib/calc/b.py"];
    const checkout = writeFiles(folder(), Object.fromEntries([...gone, ...kept].map((path) => [path, ""])));
    await removeWithCopies(checkout, ["tests/test_a.py", "src/calc/a.py"]);
    expect([...gone, ...kept].filter((path) => existsSync(join(checkout, path)))).toEqual(kept);
  });

  const repo = calculator({
    "src/add.js": add("b + a"),
    "test/add.test.js": addTests({ sums: "add(2, 3) === 5" }),
  });
  const sound = repo.git("rev-parse", "HEAD");
  const row = rowWith({
    repo: `swesmith/acme__calc.${sound.slice(0, 8)}`,
    image_name: "swesmith/calc",
    base_commit: null,
    test_patch: null,
    patch: repo.patch(sound, { "src/add.js": add("a - b") }),
    problem_statement: "add subtracts, as a test of sums shows.",
    FAIL_TO_PASS: ["- sums"],
    PASS_TO_PASS: ["- zero", "- doubles"],
  });
  const importedRow = async (blobs) =>
    (await sweBenchImporter.open("set", { blobs, complaint: {} })({ value: row }).read()).task;

  test("are seen by no agent and no baseline, and judge both", async () => {
    using model = await modelServer(() => ({ text: "No patch." }));
    using _variables = withVariables(model.env);
    using trial = library({ official: { images: false }, environment: { node: process.versions.node } });
    await trial.import(fileWith("set.jsonl", lines(row)), { name: "set", repositories: { "acme/calc": repo.path } });
    const sees = "{ cat test/* src/*; git cat-file --batch-all-objects --batch; } | grep -aqe 'b + a' -e '=== 5'";
    const agents = [`cmd:${sees} || echo '${add("a + b").trim()}' > src/add.js`, "file-rag:openai/m"];
    const { runs } = (await trial.run("set", { agents, unsandboxed: !HAS_SANDBOX })).benchmarks[0];
    expect(runs.map(({ attempts }) => attempts[0].reason)).toEqual(["resolved", "empty-patch"]);
    const asked = JSON.stringify(model.calls);
    expect([asked.includes("a - b"), /b \+ a|=== 5/.test(asked)]).toEqual([true, false]);
  });

  test("are hidden and put back in an image, where no edit to a listed test counts", async () => {
    const blobs = openBlobs();
    async function inImage() {
      const box = await processSandbox.open();
      execFileSync("git", ["clone", "--quiet", repo.path, box.host("repo")]);
      const limits = { seconds: 120, memoryMb: 2048, outputMb: 8 };
      // The script must stay in the clone that stands for the image's checkout.
      const variables = { BASH_ENV: fileWith("stay.sh", "cd() { :; }") };
      return new Shell(box, { isolation: "process", limits, path: process.env.PATH.split(":"), variables });
    }
    const tools = { blobs, repository: repo.repository, testbed: { hasImages: true, inImage } };
    const { task } = await officialGrader.prepare(await importedRow(blobs), tools, Settings.parse({}));
    expect(task.environment.recipe.details.withheld).toEqual(["src/add.js", "test/add.test.js"]);
    await using editor = await TreeEditor.open(repo.repository);
    const shown = await baseTree(editor, task, blobs);
    const reasonFor = async (path, text) => {
      const patch = await blobs.put(await editor.diff(shown, await editor.write(shown, path, text)));
      return (await officialGrader.grade(task, { patch }, tools)).reason;
    };
    expect(await reasonFor("src/add.js", add("a + b"))).toBe("resolved");
    expect(await reasonFor("test/add.test.js", addTests({ sums: "true" }))).toBe("tests-fail");
  });

  test("are taken out of an exported image, and put back by its verifier", async () => {
    const blobs = openBlobs();
    const hidden = await hiddenInImage(await importedRow(blobs), blobs, async () => repo.repository);
    const cwd = folder();
    const shell = (commands) => execFileSync("sh", ["-ec", commands.join("\n")], { cwd, stdio: "pipe" }).toString();
    execFileSync("git", ["clone", "--quiet", repo.path, cwd]);
    shell([...hidden.remove, "git -c user.name=a -c user.email=a@localhost commit -qam Start"]);
    expect(readdirSync(join(cwd, "test"))).toEqual(["double.test.js"]);
    writeFiles(cwd, { "test/add.test.js": "the agent's own" });
    shell([...hidden.restore(fileWith("hidden.patch", hidden.patch)), "git checkout HEAD -- test/add.test.js"]);
    expect(readFileSync(join(cwd, "test/add.test.js"), "utf8")).toContain("=== 5");
  });
});
