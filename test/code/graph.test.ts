import { describe, expect, test } from "vitest";
import { Callers } from "../../src/repository/code/graph/callers.ts";
import { indexed, nameOf } from "../support/code.ts";

const NONE = { sure: [], doubtful: [] };

describe("an edge is sure only where the language says so", () => {
  test("in Python", async () => {
    const { callees } = await indexed({
      "p/__init__.py": "",
      "p/json.py": "def dumps(): pass\n",
      "p/a.py": `import json
from outer import Thing
def helper(): pass
if json:
    def twice(): pass
else:
    def twice(): pass
class Base:
    def __init__(self): pass
    def go(self): self.step()
    def step(self): pass
    def __call__(self): pass
class Child(Base):
    maker: type[Base] = Base
    def step(self): super().step()
    def make(self): self.maker()
class Mixed(Thing, Base):
    def close(self): self.go()
def shadowed(helper): helper()
def standard(): json.dumps()
def either(): twice()
def reused():
    one = Base()
    one = Thing()
    one.go()
def declared(thing: Thing): thing.close()
def invoked(base: Base): base()
def literal():
    parts = []
    parts.close()
`,
    });
    expect(callees("shadowed")).toEqual(NONE);
    expect(callees("standard")).toEqual(NONE);
    expect(callees("literal")).toEqual(NONE);
    expect(callees("either")).toEqual({ sure: [], doubtful: ["p/a.py::twice"] });
    expect(callees("Base.go")).toEqual({ sure: ["p/a.py::Base.step"], doubtful: ["p/a.py::Child.step"] });
    expect(callees("Child.step")).toEqual({ sure: ["p/a.py::Base.step"], doubtful: [] });
    expect(callees("Child.make").sure).toEqual(["p/a.py::Base.__init__"]);
    expect(callees("Mixed.close")).toEqual({ sure: [], doubtful: ["p/a.py::Base.go"] });
    expect(callees("reused").doubtful).toEqual(["p/a.py::Base.go"]);
    expect(callees("declared")).toEqual({ sure: [], doubtful: ["p/a.py::Mixed.close"] });
    expect(callees("invoked")).toEqual({ sure: [], doubtful: ["p/a.py::Base.__call__"] });
  });

  test("in TypeScript", async () => {
    const { callees } = await indexed({
      "tsconfig.json": '{ // Aliases\n "compilerOptions": { "paths": { "@/*": ["./lib/*"], }, } }',
      "lib/a.ts":
        "export function one(a: string): void;\nexport function one(a: unknown) {}\nexport function two() {}\nexport default function () {}\n",
      "lib/ring.ts": "export * from './ring2';\n",
      "lib/ring2.ts": "export * from './ring';\n",
      "main.tsx": `import made, { one } from "@/a";
import { two as second } from "workspace-package";
import { nowhere } from "@/ring";
const View = () => null;
export function aliased() { one(); made(); nowhere(); return <View />; }
export function packaged() { second(); }
export class Holder { go() {} run() { return function () { this.go(); }; } }
let swapped = () => {};
export function swap() { swapped = () => {}; swapped(); }
`,
    });
    expect(callees("aliased")).toEqual({
      sure: ["lib/a.ts::default", "lib/a.ts::one", "main.tsx::View"],
      doubtful: [],
    });
    expect(callees("packaged")).toEqual({ sure: [], doubtful: ["lib/a.ts::two"] });
    expect(callees("Holder.run")).toEqual({ sure: [], doubtful: ["main.tsx::Holder.go"] });
    expect(callees("swap")).toEqual({ sure: [], doubtful: ["main.tsx::swapped"] });
  });

  test("among overloads, and among Go's files for several systems", async () => {
    const { callees } = await indexed({
      "A.java": "class A { void put(int a) {} }\nclass B extends A { void put(String a) {} void run() { put(1); } }\n",
      "a_linux.go": "package a\nfunc hook() {}\n",
      "a_windows.go": "package a\nfunc hook() {}\nfunc start() { hook() }\n",
    });
    expect(callees("B.run")).toEqual({ sure: [], doubtful: ["A.java::A.put", "A.java::B.put"] });
    expect(callees("start")).toEqual({ sure: [], doubtful: ["a_linux.go::hook", "a_windows.go::hook"] });
  });

  test("classes that build on each other in a ring do not hang it", async () => {
    const { callees, descendants } = await indexed({
      "a.py": "class A(B):\n    def go(self): self.gone()\nclass B(A): pass\n",
    });
    expect(callees("A.go")).toEqual(NONE);
    expect(descendants("A")).toEqual(["a.py::B"]);
  });
});

test("a function's callers are told only where none can be missing", async () => {
  const { index, element } = await indexed({
    "a.py": `def plain(): pass
def passed(): pass
def early(): pass
class A:
    def guessed(self): pass
def user(thing):
    """Not passed() nor plain()."""
    plain(); passed(); early(); A().guessed(); thing.guessed()
def hander(): return passed
early()
`,
    "tests/test_a.py": "from a import plain\nplain()\n",
    "b.rs": 'fn hidden() {}\nfn open() { hidden(); }\nfn printer() { println!("{}", hidden()); }\n',
  });
  const callers = new Callers(index);
  const of = (name) =>
    callers.of(element(name)).then((uses) => uses && [uses.calling.map(nameOf), uses.related.map(nameOf)]);
  expect(await of("plain")).toEqual([["a.py::user"], []]);
  expect(await of("passed")).toEqual([["a.py::user"], ["a.py::hander"]]);
  for (const name of ["early", "A.guessed", "hidden"]) expect(await of(name)).toBeUndefined();
});
