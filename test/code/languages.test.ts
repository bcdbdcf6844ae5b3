import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BlobRecord } from "../../src/repository/code/index/blob-record.ts";
import { indexBlob } from "../../src/repository/code/index/index-blob.ts";
import { indexed } from "../support/code.ts";

const typescript = (ending) => ({
  files: {
    [`base.${ending}`]:
      "export class Base {\n  greet(): string { return helper(); }\n}\nexport function helper() { return ''; }\n",
    [`index.${ending}`]: "export { Base as Root } from './base.js';\nexport * from './child';\n",
    [`child.${ending}`]:
      "import { Base } from './base';\nexport class Child extends Base {\n  work = async () => this.greet();\n}\n",
    [`other.${ending}`]: "export class Other { work() {} }\nexport function helper() {}\n",
    [`main.${ending}`]: `import { Child, Root } from '.';
export async function run(root: Root) {
  function inner() { return root.greet(); }
  await new Child().work();
}
export const guess = (thing: any) => thing.work();\n`,
  },
  sure: [`base.${ending}::Base.greet`, `child.${ending}::Child.work`],
  guessed: [`child.${ending}::Child.work`, `other.${ending}::Other.work`],
  heir: `child.${ending}::Child`,
  imports: [`child.${ending}`, `base.${ending}`],
});

/** In each, `run` calls an inherited method and one of `Child`, and `guess` calls `work` on what cannot be told. */
const PROJECTS = {
  Python: {
    files: {
      "src/app/__init__.py": "from .child import *\n",
      "src/app/base.py": "class Base:\n    def greet(self):\n        pass\n",
      "src/app/child.py": "from . import base\nclass Child(base.Base):\n    async def work(self):\n        pass\n",
      "src/app/other.py": "class Other:\n    def work(self):\n        pass\n",
      "main.py": `from app import Child as Made
async def run(given: "Made | None"):
    def inner():
        given.greet()
    made = Made()
    await made.work()
def guess(thing):
    thing.work()\n`,
    },
    sure: ["src/app/base.py::Base.greet", "src/app/child.py::Child.work"],
    guessed: ["src/app/child.py::Child.work", "src/app/other.py::Other.work"],
    heir: "src/app/child.py::Child",
    imports: ["src/app/child.py"],
  },
  TypeScript: typescript("ts"),
  TSX: typescript("tsx"),
  JavaScript: {
    files: {
      "base.js": "function Unused() {}\nclass Base { greet() {} }\nmodule.exports = Base;\n",
      "child.js":
        "const Base = require('./base');\nclass Child extends Base { work() {} }\nmodule.exports = { Child };\n",
      "other.js": "function Other() {}\nOther.prototype.work = function () {};\n",
      "main.js": `const { Child } = require('./child');
exports.run = async function () { const made = new Child(); [1].map(() => made.greet()); made.work(); };
function guess(thing) { thing.work(); }\n`,
    },
    sure: ["base.js::Base.greet", "child.js::Child.work"],
    guessed: ["child.js::Child.work", "other.js::Other.work"],
    heir: "child.js::Child",
    imports: ["child.js"],
  },
  Go: {
    files: {
      "go.mod": "module example.org/app\n",
      "lib/base.go": "package lib\ntype Base struct{}\nfunc (b *Base) Greet() {}\n",
      "lib/child.go":
        "package lib\ntype Child struct{ *Base }\nfunc (c Child) Work() {}\nfunc All() ([]*Child, error) { return nil, nil }\n",
      "other/other.go": "package other\ntype Other struct{}\nfunc (o Other) Work() {}\n",
      "main.go": `package main
import l "example.org/app/lib"
func run() { all, _ := l.All(); for _, one := range all { one.Greet(); go func() { one.Work() }() } }
func guess[T any](thing T) { thing.Work() }\n`,
    },
    sure: ["lib/base.go::Base.Greet", "lib/child.go::All", "lib/child.go::Child.Work"],
    guessed: ["lib/child.go::Child.Work", "other/other.go::Other.Work"],
    heir: "lib/child.go::Child",
    imports: [],
  },
  Rust: {
    files: {
      "src/base.rs": "pub trait Base { fn greet(&self) {} }\n",
      "src/kinds/mod.rs": "pub mod child;\npub struct Other;\nimpl Other { pub fn work(&self) {} }\n",
      "src/kinds/child.rs":
        "use crate::base::Base;\npub struct Child;\nimpl Base for Child {}\nimpl Child { pub fn new() -> Self { Self } pub async fn work(&self) {} }\n",
      "src/main.rs": `mod base; mod kinds;
use kinds::{child::Child as Made};
async fn run() { let made = Made::new(); let call = || made.greet(); made.work().await; }
fn guess<T>(thing: T) { thing.work(); }\n`,
    },
    sure: ["src/base.rs::Base.greet", "src/kinds/child.rs::Child.new", "src/kinds/child.rs::Child.work"],
    guessed: ["src/kinds/child.rs::Child.work", "src/kinds/mod.rs::Other.work"],
    heir: "src/kinds/child.rs::Child",
    imports: ["src/kinds/child.rs"],
  },
  Java: {
    files: {
      "a/Base.java": "package a;\npublic class Base { public void greet() {} }\n",
      "a/Child.java": "package a;\npublic class Child extends Base { int work; public void work() {} }\n",
      "b/Other.java": "package b;\nclass Other { void work() {} }\n",
      "b/Main.java": `package b;
import a.Child;
class Main { private Child made;
  void run() { Runnable later = () -> made.greet(); var other = new Child(); other.work(); }
  <T> void guess(T thing) { thing.work(); } }\n`,
    },
    sure: ["a/Base.java::Base.greet", "a/Child.java::Child.work"],
    guessed: ["a/Child.java::Child.work", "b/Other.java::Other.work"],
    heir: "a/Child.java::Child",
    imports: ["a/Child.java"],
  },
  "C++": {
    files: {
      "base.h": "namespace app { class Base { public: void greet(); }; }\n",
      "base.cc": '#include "base.h"\nnamespace app { void Base::greet() {} }\n',
      "child.hpp": "class Child : public app::Base { public: void work() {} };\nstruct Other { void work() {} };\n",
      "main.cpp": `#include "child.hpp"
void run(const Child& given) { given.greet(); auto made = new Child(); made->work(); }
template <class T> void guess(T thing) { thing.work(); }\n`,
    },
    sure: ["base.cc::Base.greet", "child.hpp::Child.work"],
    guessed: ["child.hpp::Child.work", "child.hpp::Other.work"],
    heir: "child.hpp::Child",
    imports: ["child.hpp"],
  },
  "C#": {
    files: {
      "Base.cs": "namespace App;\npublic class Base { public void Greet() {} }\n",
      "Child.cs": "namespace App.Kinds { public partial class Child : Base {} }\n",
      "Child.More.cs": "namespace App.Kinds { public partial class Child { public async Task Work() {} } }\n",
      "Other.cs": "namespace Far; class Other { void Work() {} }\n",
      "Main.cs": `using Made = App.Kinds.Child;
class Main { Made Given { get; }
  async Task run() { void Inner() { Given?.Greet(); } var made = new Made(); await made.Work(); }
  void guess(dynamic thing) { thing.Work(); } }\n`,
    },
    sure: ["Base.cs::Base.Greet", "Child.More.cs::Child.Work"],
    guessed: ["Child.More.cs::Child.Work", "Other.cs::Other.Work"],
    heir: "Child.More.cs::Child",
    imports: ["Child.More.cs"],
  },
  Ruby: {
    files: {
      "lib/base.rb": "module App\n  class Base\n    def greet; end\n  end\nend\n",
      "lib/child.rb":
        "module App\n  class Child < Base\n    def work; end\n  end\nend\nclass Other\n  def work; end\nend\n",
      "main.rb": `require_relative "lib/child"
def run
  made = App::Child.new
  [1].each { |one| made.greet }
  made.work
end
def guess(thing)
  thing.work
end\n`,
    },
    sure: ["lib/base.rb::App.Base.greet", "lib/child.rb::App.Child.work"],
    guessed: ["lib/child.rb::App.Child.work", "lib/child.rb::Other.work"],
    heir: "lib/child.rb::App.Child",
    imports: ["lib/child.rb"],
  },
  PHP: {
    files: {
      "Base.php": "<?php namespace App;\nclass Base { function greet() {} }\n",
      "Child.php":
        "<?php namespace App\\Kinds;\nclass Child extends \\App\\Base { function work() {} }\nclass Other { function work() {} }\n",
      "main.php": `<?php use App\\Kinds\\Child as Made;
function run(?Made $given) { $later = fn() => $given?->greet(); $made = new Made(); $made->work(); }
function guess($thing) { $thing->work(); }\n`,
    },
    sure: ["Base.php::Base.greet", "Child.php::Child.work"],
    guessed: ["Child.php::Child.work", "Child.php::Other.work"],
    heir: "Child.php::Child",
    imports: ["Child.php"],
  },
};

describe("the graph of each language", () => {
  test.each(Object.entries(PROJECTS))(
    "%s: calls, bases and imports are followed across files",
    async (_name, project) => {
      const { all, callees, descendants, imports } = await indexed(project.files);
      const [run, guess, base] = ["run", "guess", "Base"].map((name) => all.find((one) => one.name === name));
      expect(callees(run.fullName)).toEqual({ sure: project.sure, doubtful: [] });
      expect(callees(guess.fullName)).toEqual({ sure: [], doubtful: project.guessed });
      expect(descendants(base.fullName)).toEqual([project.heir]);
      expect(imports(run.file.path)).toEqual(project.imports);
    },
  );

  test("C: a static function is its own file's, and a prototype is no second definition", async () => {
    const { callees, imports } = await indexed({
      "inc/shared.h": "int shared(int);\nstatic inline int tiny(void) { return 1; }\n",
      "shared.c": "static int own(void) { return 1; }\nint shared(int a) { return own(); }\n",
      "main.c":
        '#include "shared.h"\nstatic int own(void) { return 2; }\nint *run(int (*back)(void)) { back(); return shared(own() + tiny()); }\n',
    });
    expect(callees("run")).toEqual({ sure: ["inc/shared.h::tiny", "main.c::own", "shared.c::shared"], doubtful: [] });
    expect(imports("main.c")).toEqual(["inc/shared.h"]);
  });

  test("code that is cut and spliced at random is indexed, and its chunks cover each line once", async () => {
    const files = Object.values(PROJECTS).flatMap((project) => Object.entries(project.files));
    const mangled = fc.tuple(fc.constantFrom(...files), fc.constantFrom(...files), fc.nat(200), fc.nat(200));
    const splice = ([[path, text], [, other], from, to]) => [
      path,
      text.slice(0, from) + other.slice(to) + text.slice(from),
    ];
    await fc.assert(
      fc.asyncProperty(mangled.map(splice), async ([path, text]) => {
        const { arrays, lineCount } = BlobRecord.decode(await indexBlob(path, Buffer.from(text)));
        const cuts = [...arrays.cuts];
        expect([cuts[0], cuts.at(-1)]).toEqual([0, lineCount]);
        expect(cuts).toEqual([...new Set(cuts)].sort((a, b) => a - b));
      }),
      { seed: 1, numRuns: 400 },
    );
    const spliced = fc.sample(mangled.map(splice), { seed: 2, numRuns: 200 });
    const { index } = await indexed(
      Object.fromEntries(spliced.map(([path, text], at) => [path.replace(/(?=\.\w+$)/, at % 3 ? at : ""), text])),
    );
    const calls = [...index.files.values()].flatMap((file) => index.graph.callsIn(file));
    expect(calls.length).toBeGreaterThan(100);
  });
});
