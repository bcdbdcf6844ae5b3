import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { globMatcher } from "../../src/common/globs.ts";
import { isLikely, SampleLayout } from "../../src/execution/validation/samples/layout.ts";
import { readSamples, sampleGlobs } from "../../src/execution/validation/samples/samples.ts";
import { Repotrial } from "../../src/index.ts";
import { isConventionalTest } from "../../src/repository/history/test-files.ts";
import { MANIFEST } from "../support/calculator.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

async function treeWith(files) {
  const repo = new Repo();
  return repo.repository.tree(repo.commit("Start", files));
}

describe("the text of the tests and of the product", () => {
  test.each([
    [
      "Python",
      {
        "tests/test_a.py": `CASES = Path(__file__).parent.parent / "corpus" / "v1"\nfor one in CASES.glob("*.out"): pass\nassert kind == "docs"\nopen("words/de.json")\n`,
        "pkg/__init__.py": `# See corpus/v1.\n"""It reads corpus/v1."""\nopen(f"words/{lang}.json")\n`,
      },
      { "corpus/v1/a.out": "sample", "corpus/v2/a.txt": "source", "words/de.json": "source", "docs/a.rst": "source" },
    ],
    [
      "Go",
      {
        "fmt/a_test.go": `package fmt\nvar want, _ = filepath.Glob(filepath.Join("want", "*.txt"))\nvar _ = read(t.Name() + ".golden")\nvar _ = os.ReadFile("page.tmpl")\nvar _ = exec.Command("go", "build", "../cmd/tool")\n`,
        "fmt/a.go": "package fmt\n//go:embed *.tmpl\nvar pages embed.FS\n",
      },
      {
        "fmt/want/a.txt": "sample",
        "fmt/TestA.golden": "read-at-all",
        "fmt/page.tmpl": "source",
        "cmd/tool/main.go": "source",
      },
    ],
    [
      "Rust",
      {
        "src/lib.rs": `const A: &str = include_str!("../data/table.csv");\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() { include_str!("../data/out.csv"); include_str!("../data/table.csv"); }\n}\n`,
      },
      { "data/out.csv": "sample", "data/table.csv": "source" },
    ],
    [
      "Java",
      {
        "src/test/java/ATest.java": `class ATest { Path a = Paths.get("reports", name + ".html"); Path b = Path.of("src/main/resources/a.txt"); }`,
      },
      { "reports/a.html": "sample", "src/main/resources/a.txt": "source" },
    ],
    [
      "JavaScript",
      {
        "package.json": '{"exports":{"./rules":"./rules/all.json"},"scripts":{"renew":"cp out.txt io/a.txt"}}',
        "test/a.test.js": `read("io/a.txt"); read("rules/all.json"); require("../shapes/box.json"); readdirSync("lint").map((one) => read(\`lint/\${one}/in.js\`, \`lint/\${one}/out.txt\`)); readdirSync("pretty"); spawn("node", ["bin/cli.js"]); read("kept/a.txt");`,
        "src/a.js": 'require("../shapes/box");',
        "harness/run.js": 'const { test } = require("node:test"); read("pairs/" + name + ".txt");',
        "scripts/renew.js": 'write("kept/a.txt");',
      },
      {
        "io/a.txt": "sample",
        "pairs/a.txt": "sample",
        "rules/all.json": "source",
        "shapes/box.json": "source",
        "lint/a/in.js": "sample",
        "lint/a/out.txt": "sample",
        "pretty/a.js": "read-as-text",
        "bin/cli.js": "source",
        "kept/a.txt": "read-by-product",
      },
    ],
    [
      "cases that are written as code",
      {
        "package.json": '{"files":["locale"]}',
        "test/a.test.js": `await import(\`../examples/\${name}.js\`); require("../rules/" + name); require("../locale/de.js"); require("../units/si.js");\nimport rows from "../tables/rows.js";`,
        "tests/test_a.py": "from scenarios.first import WANTED\n",
        "src/a.js": 'require("../units/si.js");',
        "examples/a.js": "export const input = () => 1;",
        "tables/rows.js": 'export default [["a => b"]];',
        "scenarios/first.py": "WANTED = 1\n",
        "rules/a.js": "module.exports = () => 1;",
        "locale/de.js": "module.exports = {};",
        "units/si.js": "module.exports = {};",
      },
      {
        "examples/a.js": "loaded-at-all",
        "tables/rows.js": "loaded-at-all",
        "scenarios/first.py": "loaded-at-all",
        "rules/a.js": "source",
        "locale/de.js": "source",
        "units/si.js": "source",
      },
    ],
    [
      "programs that the tests run",
      {
        "test/a.test.js": `exec(\`node demo/\${name}.js\`); read("demo/" + name + ".out"); exec("sh examples/b.sh"); exec("node server/main.js");`,
        "demo/a.out": "\n",
      },
      { "demo/a.js": "sample", "examples/b.sh": "loaded-at-all", "server/main.js": "source" },
    ],
    [
      "a product that computes its folders",
      {
        "test/a.test.js": 'read("themes/plain.json"); read("themes/dark.json"); read("wanted/plain.txt");',
        "src/a.js": `read(\`\${kind}s/\${name}.json\`); load("theme", "dark");`,
      },
      { "themes/plain.json": "read-by-product", "themes/dark.json": "source", "wanted/plain.txt": "sample" },
    ],
    [
      "folders that a setting names",
      {
        "test/a.test.js": `read(join(process.env.DIR, name + ".json")); read(join(folder, name + ".yaml")); read("index.toml");`,
        "index.toml": 'cases = ["listed/a.csv"]',
        "src/a.js": 'read(join(settings.folder, name + ".yaml"));',
      },
      { "told/a.json": "read-at-all", "listed/a.csv": "read-at-all", "words/a.yaml": "source" },
    ],
  ])("tells samples from the product's data in %s", async (_, code, wanted) => {
    const paths = Object.keys(wanted);
    const tree = await treeWith({ ...Object.fromEntries(paths.map((path) => [path, "\n"])), ...code });
    const suspects = await (await SampleLayout.of(tree, isConventionalTest)).candidates(paths);
    const verdictOn = (path) => {
      const suspect = suspects.find((one) => one.path === path);
      return suspect ? (suspect.doubt ?? "sample") : "source";
    };
    expect(Object.fromEntries(paths.map((path) => [path, verdictOn(path)]))).toEqual(wanted);
  });

  test("takes a module of cases for the fix if the change has no other code", async () => {
    const tree = await treeWith({
      "test/a.test.js": 'require("../examples/a.js");',
      "examples/a.js": "exports.wanted = 1;",
      "src/a.js": "\n",
    });
    const samplesOf = async (paths) =>
      (await readSamples(tree, paths, { include: [], exclude: [] })).changed.map(({ path }) => path);
    expect(await samplesOf(["examples/a.js", "src/a.js"])).toEqual(["examples/a.js"]);
    expect(await samplesOf(["examples/a.js", "test/a.test.js"])).toEqual([]);
  });

  test("expects a sample in a folder of the docs that a test lists", async () => {
    const paths = ["docs/shown/a.md", "docs/guide.md"];
    const tree = await treeWith({
      "test/a.test.js": 'readdirSync("docs/shown"); mkdirSync("docs");',
      ...Object.fromEntries(paths.map((path) => [path, "\n"])),
    });
    const candidates = await (await SampleLayout.of(tree, isConventionalTest)).candidates(paths);
    expect(candidates.filter(isLikely).map(({ path }) => path)).toEqual(["docs/shown/a.md"]);
  });

  test("finds the product's data in a folder named like the tests', and yields to the settings", async () => {
    const tree = await treeWith({
      "src/new.js": 'copy(join(__dirname, "../skeleton")); skip("test/");',
      "test/a.test.js": 'read("io/a.txt");',
      "skeleton/test/first.txt": "\n",
      "test/data.txt": "\n",
      "io/a.txt": "\n",
    });
    const paths = ["skeleton/test/first.txt", "test/data.txt", "io/a.txt"];
    expect(await readSamples(tree, paths, { include: [], exclude: ["io"] })).toEqual({
      changed: [],
      unchanged: [],
      productData: ["skeleton/test/first.txt"],
    });
  });
});

test("the globs of any samples match those files and no others", () => {
  const path = fc
    .tuple(fc.array(fc.constantFrom("a", "b c", "[d]", "(e)"), { maxLength: 3 }), fc.constantFrom("x.txt", "*.txt"))
    .map(([folders, name]) => [...folders, name].join("/"));
  fc.assert(
    fc.property(fc.uniqueArray(path), fc.nat(8), (paths, count) => {
      const samples = paths.slice(0, count);
      expect(paths.filter(globMatcher(sampleGlobs(samples, paths)))).toEqual(samples);
    }),
    { seed: 1 },
  );
});

describe("a project whose one test lists a folder of cases", () => {
  const source = (steps) => `const fs = require("node:fs");
const style = (name) => fs.readFileSync(["st" + "yles", name + ".txt"].join("/"), "utf8").trim();
exports.kinds = ["shelf"];
exports.render = (names) => names${steps}.map((name) => style("bullet") + name).join("");
`;
  const TESTS = `const { test } = require("node:test");
const assert = require("node:assert");
const fs = require("node:fs");
const { render } = require("../src/render.js");
test("cases", () => {
  for (const name of fs.readdirSync("shelf")) {
    const input = fs.readFileSync(\`shelf/\${name}/in.txt\`, "utf8");
    assert.equal(render(input.split(",")), fs.readFileSync(\`shelf/\${name}/out.txt\`, "utf8"));
  }
});
test("bullet", () => assert.ok(fs.readFileSync("styles/bullet.txt", "utf8").length < 3));
`;
  const repo = new Repo();
  const trial = new Repotrial({
    store: join(folder(), "store"),
    settings: { jobs: 2, proof: { repeats: 1, quickSuiteSeconds: 0 } },
  });
  let base = "";
  let task = { id: "", shown: {} };
  beforeAll(async () => {
    base = repo.commit("Start", {
      "package.json": MANIFEST,
      "src/render.js": source(""),
      "styles/bullet.txt": "-",
      "test/render.test.js": TESTS,
      "shelf/edited/in.txt": "a",
      "shelf/edited/out.txt": "-a",
      "shelf/removed/in.txt": ",",
      "shelf/removed/out.txt": "--",
      "shelf/alone/in.txt": "",
      "shelf/alone/out.txt": "",
    });
    repo.commit("Leave out empty names, and use a star as the bullet", {
      "src/render.js": source(".filter(Boolean)"),
      "styles/bullet.txt": "*",
      "shelf/edited/out.txt": "*a",
      "shelf/removed": null,
      "shelf/added/in.txt": "b",
      "shelf/added/out.txt": "*b",
    });
    const { tasks } = await trial.build(repo.path);
    task = (await trial.task("fix", tasks[0].id)).tasks[0];
    return () => trial[Symbol.dispose]();
  });

  test("has the cases as hidden tests, and the product's data in the fix", () => {
    const filesIn = (patch) => [...patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);
    expect(filesIn(task.shown["The real fix"])).toEqual(["src/render.js", "styles/bullet.txt"]);
    expect(filesIn(task.shown["The hidden tests"]).map((path) => path.split("/")[1])).toEqual([
      "added",
      "added",
      "edited",
      "removed",
      "removed",
    ]);
  });

  test("is resolved by a whole fix, and by no edit to its cases", async () => {
    const code = { "src/render.js": source('.filter((one) => one !== "")') };
    const data = { "styles/bullet.txt": "*\n" };
    const patches = {
      whole: { ...code, ...data, "shelf/own/in.txt": "c", "shelf/own/out.txt": "wrong" },
      withoutData: code,
      rewrites: { ...data, "shelf/alone/out.txt": "*" },
      deletes: { ...data, "shelf/alone": null },
    };
    const rows = Object.entries(patches).map(([name, files]) =>
      JSON.stringify({ instance_id: task.id, model_name_or_path: name, model_patch: repo.patch(base, files) }),
    );
    const predictions = join(writeFiles(folder(), { "all.jsonl": rows.join("\n") }), "all.jsonl");
    const { runs } = (await trial.grade("fix", { predictions, unsandboxed: !HAS_SANDBOX })).benchmarks[0];
    expect(Object.fromEntries(runs.map(({ agent, attempts }) => [agent, attempts[0].score]))).toEqual({
      whole: 1,
      withoutData: 0,
      rewrites: 0,
      deletes: 0,
    });
  });
});
