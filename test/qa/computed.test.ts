import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { itemText } from "../../src/kinds/qa/key.ts";
import { cli, json, library } from "../support/product.ts";
import { keysOf, shop } from "../support/qa-bench.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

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
    expect((await cli(cwd, ["report", "--verbose"])).stdout).toMatch(/Judged by overlap[\s\S]*By sort/);

    const answers = await answersOf(repo);
    expect(answers).toEqual([
      ["setting", "to_cents", ["shop/cart.py::price", "shop/settings.py:1"]],
      ["history", undefined, ["shop/money.py::to_cents", "shop/store.py::persist"]],
      ["implementations", "Disk", ["shop/cache.py::Cached", "shop/cache.py::Warm"]],
      ["breaks", "price", ["shop/cart.py::add_up", "shop/web.py::checkout"]],
    ]);
  });

  const ofSort = (answers, wanted) => answers.filter(([sort]) => sort === wanted);
  const keysIn = async (files) => (await answersOf(repoWith(files))).map(([sort, , wanted]) => [sort, ...wanted]);

  test("an option takes effect where it is read, and not where it is only stored or handed on", async () => {
    const files = (more = "") => ({
      "cli.py": `import run\ndef parser(p):\n    p.add_argument("--tries", dest="max_tries")\ndef main(args):\n    run.Job(max_tries=args.max_tries)\n`,
      "run.py": `class Job:
    def __init__(self, max_tries):
        self.max_tries = max_tries
    def again(self, done):
        return done < self.max_tries
    def describe(self):
        "Says nothing of max_tries."
${more}`,
    });
    expect(await keysIn(files())).toEqual([["setting", "cli.py:3", "run.py::Job.again"]]);
    expect(await keysIn(files("def unrelated(max_tries):\n    return max_tries + 1\n"))).toEqual([]);
    const renamed = (name) =>
      files(
        `    def reset(self):\n        self.${name} = self.max_tries or 1\n    def wait(self):\n        sleep(self.${name} * 2)\n`,
      );
    expect(await keysIn(renamed("tries_left"))).toEqual([
      ["setting", "cli.py:3", "run.py::Job.again", "run.py::Job.wait"],
    ]);
    expect(await keysIn(renamed("left"))).toEqual([]);
    expect(await keysIn(files("def max_tries():\n    pass\ndef show(db):\n    db.max_tries()\n"))).toEqual([]);
    expect(await keysIn(files("LIMIT = job.max_tries * 2\n"))).toEqual([]);
  });

  test("a function that hands an option on, negated or under another name, is never the key", async () => {
    const keysWith = (call) =>
      keysIn({
        "cli.py": `import run\ndef parser(p):\n    p.add_argument("--no-sums")\ndef main(args):\n    ${call}\n`,
        "run.py": "def report(with_sums):\n    if with_sums:\n        print(1)\n",
      });
    expect(await keysWith("run.report(with_sums=not args.no_sums)")).toEqual([
      ["setting", "cli.py:3", "run.py::report"],
    ]);
    expect(await keysWith("run.report(args.no_sums)")).toEqual([]);
    expect(await keysWith("run.report(not args.no_sums)")).toEqual([]);
  });

  test("an option's key has no namesake that its value never reaches", async () => {
    const keysWith = (more, call = "pass") =>
      keysIn({
        "cli.py": `import run\ndef parser(p):\n    p.add_argument("--dry-run")\ndef main(args):\n    run.start(args.dry_run)\n    ${call}\n`,
        "run.py": `def start(dry_run):\n    send(dry_run=dry_run)\ndef send(dry_run):\n    if dry_run:\n        pass\n${more}`,
      });
    const keyWith = (name) => [["setting", "cli.py:3", name, "run.py::send"]];
    const chain =
      "def tidy(dry_run):\n    erase(dry_run=dry_run)\ndef erase(dry_run):\n    if dry_run:\n        pass\n";
    expect(await keysWith(chain)).toEqual([]);
    expect(await keysWith(chain, "run.tidy(False)")).toEqual([]);
    expect(await keysWith(chain, "run.tidy(args.dry_run)")).toEqual(keyWith("run.py::erase"));
    const member = `class Bin:
    def __init__(self, dry_run):
        self.dry_run = dry_run
    def empty(self):
        if self.dry_run:
            pass\n`;
    expect(await keysWith(member)).toEqual([]);
    expect(await keysWith(member, "run.Bin(**vars(args))")).toEqual(keyWith("run.py::Bin.empty"));
  });

  test.each(["is_quiet", "APP_QUIET"])(
    "a variable that is read in two places is not asked about (%s)",
    async (name) => {
      const keysWith = (more) =>
        keysIn({
          "app.py": `import os\n${name} = os.getenv("APP_QUIET")\ndef say():\n    if ${name}:\n        pass\n${more}`,
        });
      expect(await keysWith("")).toEqual([["variable", "app.py:2", "app.py::say"]]);
      expect(await keysWith('def beep():\n    if os.getenv("APP_QUIET"):\n        pass\n')).toEqual([]);
    },
  );

  test("a past change is not asked about if its description fits a smaller edit as well as the largest", async () => {
    const numbers = Array.from({ length: 30 }, (_, at) => at + 10).join(", ");
    const answersWith = (small) => {
      const files = (first, second) => ({
        "rules.py": `def admit(order):\n${first}    return order\ndef submit(order):\n${second}    return order\n`,
      });
      const repo = repoWith(files("", ""));
      repo.commit("Refuse a parcel whose weight is over the limit", files(`    limit = weight([${numbers}])\n`, small));
      return answersOf(repo);
    };
    expect(await answersWith("    assert a < b and c\n")).toEqual([["history", "submit", ["rules.py::admit"]]]);
    expect(await answersWith("    assert weight < limit and c\n")).toEqual([]);
  });

  test("a function that gets a setting inside a local value costs nothing", async () => {
    const answers = await answersOf(
      repoWith({
        "config.py": "ZIP_TOOL = 'zip'\n",
        "launch.py": "def launch(command):\n    print(command[0])\ndef tidy():\n    pass\n",
        "pack.py": `from config import ZIP_TOOL
from launch import launch, tidy
def pack(name):
    command = (ZIP_TOOL, "-r")
    command += (name,)
    print("Packing")
    tidy()
    launch(command)\n`,
      }),
    );
    expect(ofSort(answers, "setting")).toEqual([["setting", "launch", ["config.py:1", "pack.py::pack"]]]);
  });

  test("a past change's logic is not in the method that words its error", async () => {
    const files = (words, check) => ({
      "rules.py": `class TooHeavy(ValueError):\n    def text(self):\n${words}        return self\ndef admit(order):\n${check}    return order\n`,
    });
    const repo = repoWith(files("", ""));
    repo.commit(
      "Refuse a parcel whose weight is over the limit",
      files("        self.note = weight + over + limit\n", "    assert parcel.weight < limit\n"),
    );
    expect(await answersOf(repo)).toEqual([["history", "TooHeavy.text", ["rules.py::admit"]]]);
  });

  test("a variable is followed through its getter, and a route to its handler", async () => {
    const keys = await keysIn({
      "config.go": `package app
type Config struct {
  poolSize int \`env:"APP_WORKERS"\`
}
func (c *Config) WorkerCount() int { return c.poolSize }\n`,
      "pool.go": "package app\nfunc start(c *Config) {\n  for i := 0; i < c.WorkerCount(); i++ {\n  }\n}\n",
      "web/routes.js": `import { cancel } from "./orders.js";\napp.post("/orders/cancel", signedIn, cancel);\nclient.get("/status", options);\n`,
      "web/orders.js": "export function cancel(request) {}\n",
    });
    expect(keys).toEqual([
      ["variable", "config.go:3", "pool.go::start"],
      ["route", "web/orders.js::cancel", "web/routes.js:2"],
    ]);
  });

  test("a past change's key does not demand a function that it touched in passing", async () => {
    const files = (check, argument) => ({
      "rules.py": `def admit(order${argument}):\n${check}    return order\n`,
      "web.py": `import rules\ndef submit(order${argument}):\n    return rules.admit(order${argument})\n`,
    });
    const repo = repoWith(files("", ""));
    const check = "    if order.weight > limit and not order.is_freight:\n        raise ValueError(order.weight)\n";
    repo.commit("Refuse an order whose weight is over the limit", files(check, ", limit"));
    expect(await answersOf(repo)).toEqual([["history", "submit", ["rules.py::admit"]]]);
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

test.each([
  ["repo", "pyproject.toml", '[tool.x]\nname = "no"\n[project]\nversion = "1"\nname = "till"\n', "till"],
  ["repo", "package.json", '{ "name": "@shop/till", "author": { "name": "no" } }', "@shop/till"],
  ["mirror", "go.mod", "module example.com/till\n", "example.com/till"],
  ["repo", "README.md", "# Till\n", "repo"],
  ["counter", "go.mod", "module example.com/till\n", "counter"],
])(
  "a bare clone in the folder %s with a %s has a name that says something, if there is one",
  async (at, file, text, name) => {
    const repo = repoWith({ [file]: text });
    const bare = join(folder(), at);
    repo.git("clone", "--quiet", "--bare", ".", bare);
    const questions = join(writeFiles(folder(), { "q.jsonl": '{"question": "Why?", "answer": "So."}' }), "q.jsonl");
    using trial = library({ qa: { questions } });
    const { tasks } = await trial.build(bare, { kind: "qa" });
    expect(tasks[0].prompt).toContain(`about the repository ${name}.`);
  },
);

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
