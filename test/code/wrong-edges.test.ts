import { describe, expect, test } from "vitest";
import { breaks } from "../../src/kinds/qa/computed/breaks.ts";
import { implementations } from "../../src/kinds/qa/computed/implementations.ts";
import { Callers } from "../../src/repository/code/graph/callers.ts";
import { roleOf } from "../../src/repository/code/index/code-file.ts";
import { indexed } from "../support/code.ts";

/** The first question that is offered, as the names that it wants and those that it spares. */
async function asked(questions) {
  const { value } = await questions.next();
  const names = (list) => list.map(({ fullName }) => fullName).sort();
  return (
    value && {
      wanted: names(value.wanted),
      spared: names((value.optional ?? []).filter((one) => !value.wanted.includes(one))),
    }
  );
}

describe("no key holds", () => {
  test("a Rust test that stands in a source file", async () => {
    const { index, element } = await indexed({
      "src/lib.rs": `fn real() {}\nfn a() { real(); }\nfn b() { real(); }
#[cfg(test)]\nmod tests {\n  use super::*;\n  fn helper() { real(); }\n}\n#[tokio::test]\n// why\nfn works() { real(); }\n`,
    });
    const { wanted, spared } = await asked(breaks(new Callers(index), [element("real")]));
    expect([wanted, spared]).toEqual([
      ["a", "b"],
      ["tests.helper", "works"],
    ]);
  });

  test.each(["gem/spec/json.rb", "test-shrinker/src/main/java/A.java", "m/src/ParseBenchmark.java", "src/testutil.rs"])(
    "the file %s",
    (path) => expect(roleOf(path)).not.toBe("source"),
  );
});

describe("a call is found", () => {
  test("in a C++ class with an export macro, and where an object is made on the stack", async () => {
    const { callees } = await indexed({
      "a.h":
        "class LIB_EXPORT Lock {\n public:\n  explicit Lock(int* mutex) {}\n  bool held() const { return true; }\n};\n",
      "a.cc": '#include "a.h"\nvoid run(int* m) {\n  Lock lock(m);\n  lock.held();\n}\nvoid point() { Lock* lock; }\n',
    });
    expect([callees("run").sure, callees("point").sure]).toEqual([["a.h::Lock.Lock", "a.h::Lock.held"], []]);
  });

  test("in C#, by a bare new, by base(), and through a global using", async () => {
    const { callees } = await indexed({
      "app/Usings.cs": "global using Net;\n",
      "app/Conn.cs": "namespace Net;\nclass Conn { public Conn(int a) {} }\n",
      "app/Main.cs": `namespace App;\nclass Sub : Conn { public Sub() : base(1) {} }
class Main { void Run() { Conn c = new(1); } Conn Guess() { return new(2); } }\n`,
    });
    const made = ["app/Conn.cs::Conn.Conn"];
    expect([callees("Main.Run").sure, callees("Sub.Sub").sure]).toEqual([made, made]);
    expect(callees("Main.Guess")).toEqual({ sure: [], doubtful: expect.arrayContaining(made) });
  });
});

test.each([
  [
    "a C++ name from the root namespace",
    "run",
    { "a.cc": "namespace crc { void Extend() {} }\nvoid run() { ::crc::Extend(); }\n" },
  ],
  [
    "a Java name that an unseen base may have",
    "Reg.make",
    {
      "Reg.java":
        "import java.util.ArrayList;\nclass Reg { void add() {}\n void make() { new ArrayList() { void fill() { add(); } }; } }\n",
    },
  ],
  [
    "a Ruby name that a class and its instances both have",
    "Sub.start",
    {
      "a.rb":
        "class Job\n  def self.prepare; end\nend\nclass Sub < Job\n  def prepare; end\n  def self.start\n    prepare\n  end\nend\n",
    },
  ],
])("%s makes only a doubtful edge", async (_what, caller, files) => {
  const { sure, doubtful } = (await indexed(files)).callees(caller);
  expect([sure, doubtful.length > 0]).toEqual([[], true]);
});

describe("a question is not asked", () => {
  test("about a parameter that an override's own callers would need too", async () => {
    const callersWith = async (more) => {
      const { index, element } = await indexed({
        "a.py": `class A:\n    def go(self): pass\nclass B(A):\n    def go(self): pass\ndef one(a: A): a.go()\ndef two(a: A): a.go()\n${more}`,
      });
      return (await asked(breaks(new Callers(index), [element("A.go")])))?.wanted;
    };
    expect([await callersWith(""), await callersWith("def three(b: B): b.go()\n")]).toEqual([
      ["one", "two"],
      undefined,
    ]);
  });

  const RUST = "trait T {}\nstruct A;\nstruct B;\nstruct C;\nimpl T for A {}\nimpl T for B {}\n";
  const GO =
    "package a\ntype T interface { Close() }\ntype A struct{}\ntype B struct{}\nfunc (a A) Close() {}\nfunc (b B) Close() {}\n";
  const SHARP = "interface T {}\nclass A : T {}\nclass B : T {}\n";
  test.each([
    [
      "a macro implements the trait",
      "src/lib.rs",
      RUST,
      "macro_rules! m { ($t:ty) => { impl T for $t {} } }\nm!(C);\n",
    ],
    ["two embedded methods clash", "a.go", GO, "type Both struct { A; B }\n"],
    ["a generic type has the same name", "a.cs", SHARP, "interface T<X> {}\nclass C : T<int> {}\n"],
  ])("about implementations if %s", async (_why, path, text, more) => {
    const typesIn = async (source) => {
      const { index, all } = await indexed({ [path]: source });
      return (await asked(implementations(index, [all.find(({ name }) => name === "T")])))?.wanted;
    };
    expect([await typesIn(text), await typesIn(text + more)]).toEqual([["A", "B"], undefined]);
  });
});
