import { describe, expect, test } from "vitest";
import { paths } from "../../src/kinds/qa/computed/paths.ts";
import { reliesOn } from "../../src/kinds/qa/computed/relies-on.ts";
import { itemText } from "../../src/kinds/qa/key.ts";
import { indexed } from "../support/code.ts";
import { cli, json, library } from "../support/product.ts";
import { keysOf, shop } from "../support/qa-bench.ts";
import { folder, Repo } from "../support/repo.ts";

async function answersOf(repo, options = {}, settings = {}) {
  using trial = library(settings);
  await trial.build(repo.path, { kind: "qa", ...options });
  return (await keysOf(trial)).map(({ key: { exact } }) => [
    exact.sort,
    exact.given[0]?.name,
    exact.wanted.map(itemText).sort(),
  ]);
}

function repoWith(files) {
  const repo = new Repo();
  repo.commit("Start", files);
  return repo;
}

describe("questions without a model", () => {
  test("come from the graph and the history, and gold has 1, none 0", async () => {
    const repo = shop();
    const cwd = folder();
    const built = await json(cwd, ["build", repo.path, "--kind", "qa"]);
    const head = repo.git("rev-parse", "HEAD");
    for (const task of built.tasks) {
      expect(task).toMatchObject({
        change: head,
        base: head,
        tags: expect.arrayContaining(["source:computed", "cross-file"]),
      });
      expect(task.prompt).toContain("at most 400 words");
    }
    const { benchmarks } = await json(cwd, ["run", "qa", "--agent", "gold", "--agent", "none", "--agent", "search"]);
    const [gold, none, search] = benchmarks[0].runs.map(({ metrics }) => metrics);
    expect(gold).toMatchObject({ score: { value: 1 }, citations: { value: 1 }, total: { value: null } });
    expect(none.score.value).toBe(0);
    expect(search.score.value).toBeGreaterThan(0);
    expect(search.score.value).toBeLessThan(1);
    expect((await cli(cwd, ["report"])).stdout).toMatch(/Judged by overlap[\s\S]*By sort/);

    const answers = await answersOf(repo);
    expect(answers).toEqual([
      ["breaks", "price", ["shop/cart.py::add_up", "shop/web.py::checkout"]],
      ["path", "checkout", ["shop/cart.py::add_up", "shop/cart.py::price"]],
      ["implementations", "Disk", ["shop/cache.py::Cached", "shop/cache.py::Warm"]],
      ["history", undefined, ["shop/money.py::to_cents", "shop/store.py::persist"]],
    ]);
  });

  test("what a function relies on goes two calls deep, and is not asked past a doubtful call", async () => {
    const neededIn = async (more) => {
      const { index, element } = await indexed({
        "a.py": "import b\ndef top():\n    b.Box()\n    b.one()\n",
        "b.py": `class Box:\n    def __init__(self): pass\n    def open(self): pass\ndef one(x):\n    two()\n${more}def two(): three()\ndef three(): pass\n`,
      });
      const { value } = await reliesOn(index, [element("top")]).next();
      return value?.wanted.map(({ fullName }) => fullName);
    };
    expect(await neededIn("")).toEqual(["Box.__init__", "one", "two"]);
    expect(await neededIn("    x.open()\n")).toBeUndefined();
  });

  const body = "\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n";
  const chain = (more = "") => ({
    "a.py": `import b\ndef entry(thing):\n    b.middle()\n${more}`,
    "b.py": "import c\ndef middle():\n    inner()\ndef inner():\n    c.Goal.goal()\n",
    "c.py": `class Goal:\n  def goal():${body}`,
  });
  const ofSort = (answers, wanted) => answers.filter(([sort]) => sort === wanted);

  test("a path is asked for only if no other call, even a doubtful one, could be as short", async () => {
    const pathsIn = async (files) => {
      const { index, all } = await indexed(files);
      const found = [];
      for await (const { wanted } of paths(index.graph, all)) found.push(wanted.map(({ name }) => name));
      return found;
    };
    expect(await pathsIn(chain())).toEqual([["middle", "inner"]]);
    expect(await pathsIn(chain("    thing.goal()\n"))).toEqual([]);
    expect(await pathsIn(chain("    other()\ndef other():\n    b.inner()\n"))).toEqual([]);
  });

  test("callers are not asked for where one may be missing, or where a grep finds them", async () => {
    const files = (more) => ({
      "a.py": "class A:\n    def target(self): pass\n",
      "b.py": `from a import A\ndef one(a: A): a.target()\ndef two(a: A): a.target()\n${more}`,
    });
    expect(await answersOf(repoWith(files("")))).toEqual([]);
    const deeper = "def top(): one()\ndef peak(): two()\n";
    expect(await answersOf(repoWith(files(deeper)))).toEqual([
      ["breaks", "A.target", ["b.py::one", "b.py::peak", "b.py::top", "b.py::two"]],
    ]);
    expect(await answersOf(repoWith(files(`${deeper}def unknown(x): x.target()\n`)))).toEqual([]);
  });

  test("Go's implementations are the types with an interface's methods", async () => {
    const repo = repoWith({
      "a.go": "package a\ntype Saver interface { Save(name string) error; Close() }\n",
      "b.go": `package a
type Disk struct{}
func (d *Disk) Save(path string) error { return nil }
func (d *Disk) Close() {}
type Wrapped struct{ *Disk }
type Half struct{}
func (h Half) Close() {}\n`,
    });
    expect(ofSort(await answersOf(repo), "implementations")).toEqual([
      ["implementations", "Saver", ["b.go::Disk", "b.go::Wrapped"]],
    ]);
  });

  test("a past change is not asked about once it is undone, if it names its answer, or if it is out of range", async () => {
    expect(ofSort(await answersOf(shop(), { since: "2026" }), "history")).toEqual([]);
    const named = shop();
    named.git("commit", "--amend", "--quiet", "-m", "Let persist refuse all orders with amounts below zero");
    expect(ofSort(await answersOf(named), "history")).toEqual([]);
    const undone = shop();
    undone.git("checkout", "HEAD~1", "--", "shop/money.py");
    undone.commit("Undo");
    expect(ofSort(await answersOf(undone), "history")).toEqual([]);
  });

  test("a seed gives the same questions again, another seed others, and the limit holds", async () => {
    const module = (at) => [
      [`m${at}.py`, `def low${at}(): pass\n`],
      [`n${at}.py`, `from m${at} import *\ndef mid${at}(): low${at}()\ndef top${at}(): mid${at}()\n`],
    ];
    const repo = repoWith(Object.fromEntries(Array.from({ length: 20 }, (_, at) => module(at)).flat()));
    const draw = (seed) => answersOf(repo, { limit: 3 }, { qa: { seed } });
    const first = await draw(1);
    expect(first).toHaveLength(3);
    expect(await draw(1)).toEqual(first);
    expect(await draw(2)).not.toEqual(first);
  });

  test("a repository with no code gives none, and says so", async () => {
    const { status, stderr } = await cli(folder(), [
      "build",
      repoWith({ "README.md": "Hello\n" }).path,
      "--kind",
      "qa",
    ]);
    expect([status, stderr]).toEqual([0, expect.stringContaining("give 0 questions")]);
  });
});

test("--path keeps to subjects in that part, and their answers may lie outside it", async () => {
  const repo = shop();
  repo.commit("More", {
    "extra/__init__.py": "",
    "extra/base.py": "class Base:\n    pass\nclass Near(Base):\n    pass\n",
    "shop/far.py": "from extra.base import Near\nclass Far(Near):\n    pass\nclass Further(Far):\n    pass\n",
  });
  expect(await answersOf(repo, {}, { paths: ["extra"] })).toEqual([
    ["implementations", "Near", ["shop/far.py::Far", "shop/far.py::Further"]],
  ]);
});
