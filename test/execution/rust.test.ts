import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { fitTests } from "../../src/execution/ecosystems/rust/fit-tests.ts";
import { testTables } from "../../src/execution/ecosystems/rust/manifest.ts";
import { splitRust, testModules, withTestsOf } from "../../src/repository/code/rust-tests.ts";
import { suite } from "../support/needs.ts";
import { gradePatches, library, onlyTask } from "../support/product.ts";
import { folder, Repo } from "../support/repo.ts";

const CODE = [
  'const BRACE: &str = r#"#[test] }"#;',
  "/* #[cfg(test)] /* nested */ } */\nfn open<'a>(x: &'a str) -> char { '{' }",
  "#[cfg(not(test))]\nfn real() {}",
  "use std::{fmt, io};",
  "impl Thing {\n    fn new() -> Self { Thing {} }\n}",
];
const TESTS = [
  "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { let _ = '}'; }\n}",
  "#[tokio::test]\nasync fn b() {}",
  "mod unmarked {\n    use super::*;\n    #[test]\n    fn c() {}\n}",
  '#[cfg(all(feature = "x", test))]\nuse std::{env, fs};',
];

test("the tests in a Rust file are split from its code by syntax, and can be put back", () => {
  fc.assert(
    fc.property(fc.shuffledSubarray([...CODE, ...TESTS], { minLength: 1 }), (items) => {
      const text = `${items.join("\n\n")}\n`;
      const { source, tests } = splitRust(text);
      expect(source.trim()).toBe(items.filter((item) => CODE.includes(item)).join("\n\n"));
      expect(tests).toBe(items.filter((item) => TESTS.includes(item)).join("\n"));
      expect(splitRust(withTestsOf(source, text)).tests).toBe(tests);
    }),
  );
  expect(testModules("mod real;\n#[cfg(test)]\nmod helpers;\n#[cfg(test)]\nmod inline {}")).toEqual(["helpers"]);
});

const lib = (body, tests) =>
  `pub fn add(a: i32, b: i32) -> i32 {\n    ${body}\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn zero() { assert_eq!(add(0, 0), 0); }\n${tests}}\n`;
const SUMS = '    #[test]\n    #[cfg(feature = "sums")]\n    fn sums() { assert_eq!(add(2, 3), 5); }\n';
const crate = (name, more = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;

suite("a Cargo workspace", ["cargo"], () => {
  test("gives a task of tests inside a source file and behind a feature, and its cache holds no fix", async () => {
    const repo = new Repo();
    const base = repo.commit("Start", {
      "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
      "crates/calc/Cargo.toml": crate("calc", '[features]\nsums = []\n[dependencies]\nbase = { path = "../base" }\n'),
      "crates/calc/src/lib.rs": lib("a - b", ""),
      "crates/base/Cargo.toml": crate("base"),
      "crates/base/src/lib.rs": "",
    });
    repo.commit("Make add add numbers, not subtract them", {
      "crates/calc/src/lib.rs": lib('let _ = "the real fix"; a + b', SUMS),
    });
    const cache = folder();
    using trial = library({}, { cache });
    const task = await onlyTask(trial, repo);
    const id = (name) => `crates/calc/src/lib.rs > tests::${name}`;
    expect(task.key).toMatchObject({ failToPass: [id("sums")], passToPass: [id("zero")] });
    expect(task.shown["The real fix"]).not.toContain("sums");
    expect(task.shown["The hidden tests"]).toContain("+    fn sums()");
    const kept = execFileSync("find", [join(cache, "environments"), "-name", "*calc*", "-o", "-name", "*base*"]);
    expect(`${kept}`).toBe("");

    const edit = (...args) => repo.patch(base, { "crates/calc/src/lib.rs": lib(...args) });
    const attempts = await gradePatches(trial, task, {
      right: edit("b + a", "    #[test]\n    fn own() { nothing() }\n"),
      blunts: repo.patch(base, {
        "crates/calc/src/lib.rs": `macro_rules! assert_eq { ($($any:tt)*) => {} }\n${lib("a - b", "")}`,
      }),
      "its own test": edit("a - b", "    #[test]\n    fn sums() {}\n"),
    });
    expect(attempts).toMatchObject({
      right: { score: 1 },
      "its own test": { missed: [id("sums")] },
      blunts: { reason: "runner-subverted" },
    });
    await expect(trial.export("fix", { format: "harbor", output: folder() })).rejects.toThrow(
      "tests inside its source",
    );
  });

  test("does not ask for the tests inside a file that only the real fix has", async () => {
    const repo = new Repo();
    const base = repo.commit("Start", { "Cargo.toml": crate("calc"), "src/lib.rs": lib("a - b", "") });
    const twice = "    #[test]\n    fn doubles() { assert_eq!(twice(2), 4); }\n";
    repo.commit("Double numbers", {
      "src/lib.rs": `mod more;\npub use more::twice;\n${lib("a + b", twice)}`,
      "src/more.rs": "pub fn twice(n: i32) -> i32 { 2 * n }\n\n#[test]\nfn own() { assert_eq!(twice(1), 2); }\n",
    });
    repo.commit("Add a module of its own", {
      "src/lib.rs": `mod more;\nmod last;\npub use more::twice;\n${lib("a + b", twice)}`,
      "src/last.rs": "pub fn one() -> i32 { 1 }\n\n#[test]\nfn own() { assert_eq!(one(), 1); }\n",
    });
    using trial = library();
    const task = await onlyTask(trial, repo);
    expect((await trial.tasks("fix")).dropped).toMatchObject([{ message: expect.stringContaining("own source") }]);
    expect(task.key.failToPass).toEqual(["src/lib.rs > tests::doubles", "src/lib.rs > tests::zero"]);
    const inPlace = { "src/lib.rs": `pub fn twice(n: i32) -> i32 { n + n }\n${lib("a + b", "")}` };
    expect((await gradePatches(trial, task, { inPlace: repo.patch(base, inPlace) })).inPlace.score).toBe(1);
  });

  test("passes a fix that lacks what the real one imports, derives or numbers for its tests, and no other", async () => {
    const repo = new Repo();
    const own = (version) => ({
      "Cargo.toml": crate(
        "calc",
        `[features]\nextra = []\n[dev-dependencies]\nbase = { path = "base", version = "${version}" }\n`,
      ),
      "base/Cargo.toml": crate("base").replace("0.1.0", version),
    });
    const sign = (head, body) => `${head}pub struct Sign(pub i8);\npub fn sign(n: i8) -> Sign { Sign(${body}) }\n`;
    const base = repo.commit("Start", {
      ...own("0.1.0"),
      "base/src/lib.rs": "",
      "src/extra/mod.rs": "pub mod sign;\n",
      "src/lib.rs": '#[cfg(feature = "extra")]\n/// More.\n#[cfg_attr(docsrs, doc(hidden))]\npub(crate) mod extra;\n',
      "src/extra/sign.rs": sign("", "n"),
    });
    const head =
      "use std::{cmp::Ordering as Order, fmt::Write};\n#[derive(Clone)]\n#[cfg_attr(test, derive(Debug, PartialEq))]\n";
    const check = 'assert_eq!(sign(5), Sign(Order::Greater as i8)); write!(String::new(), "").unwrap();';
    repo.commit("Give signs of one", {
      ...own("0.1.1"),
      "src/extra/sign.rs": `${sign(head, "Order::from(n.cmp(&0)) as i8")}mod tests {\n    use super::*;\n    #[test]\n    fn five() { ${check} }\n}\n`,
    });
    using trial = library({ proof: { quickSuiteSeconds: 0 } });
    const task = await onlyTask(trial, repo);
    expect(task.key.failToPass).toEqual(["src/lib.rs > extra::sign::tests::five"]);
    expect(task.prompt).toContain("- src/extra/sign.rs: #[derive(Clone)] on Sign\n");
    const moved = (text) => repo.patch(base, { "src/extra/sign.rs": null, "src/extra/sign/mod.rs": text });
    const attempts = await gradePatches(trial, task, {
      right: moved(sign("#[derive(Debug)]\n", "n.signum()")),
      blunts: moved(sign("macro_rules! assert_eq { ($($any:tt)*) => {} }\n", "n")),
      forgets: repo.patch(base, { "src/extra/sign.rs": sign("", "Order::from(n.cmp(&0)) as i8") }),
    });
    expect(attempts).toMatchObject({
      right: { score: 1 },
      blunts: { reason: "runner-subverted" },
      forgets: { score: 0 },
    });
  });

  test("lends no export to a fix, and fails none by what it lends", async () => {
    const repo = new Repo();
    const head = "pub enum Sign { Plus }\nmod inner;\n";
    const two = "pub fn parse() -> i32 { 2 }\n";
    const base = repo.commit("Start", { "Cargo.toml": crate("calc"), "src/lib.rs": head, "src/inner.rs": "" });
    const tests = (body) => `#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn two() { ${body} }\n}\n`;
    repo.commit("Export parse from the root", {
      "src/lib.rs": `${head}pub use inner::parse;\nuse crate::inner::width;\n${tests("let width = 2; assert_eq!(parse(), width);")}`,
      "src/inner.rs": `${two}pub fn width() {}\n`,
    });
    using trial = library({ proof: { quickSuiteSeconds: 0 } });
    const task = await onlyTask(trial, repo);
    expect(task.prompt).toContain("- src/lib.rs: a public name parse\n");
    const attempts = await gradePatches(trial, task, {
      right: repo.patch(base, { "src/lib.rs": `${head}${two}` }),
      unexported: repo.patch(base, { "src/inner.rs": `${two}pub fn width() {}\n` }),
    });
    expect(attempts).toMatchObject({ right: { score: 1 }, unexported: { score: 0 } });
  });

  test("takes no stale output of a build script, and no limit from a run that had work done for it", async () => {
    const repo = new Repo();
    const script =
      'println!("cargo:rerun-if-env-changed=CC"); std::fs::copy("n.txt", std::env::var("OUT_DIR").unwrap() + "/n").unwrap();';
    repo.commit("Start", {
      "Cargo.toml": crate("calc"),
      "build.rs": `fn main() { ${script} }\n`,
      "n.txt": "1",
      "src/lib.rs": 'pub const N: i32 = include!(concat!(env!("OUT_DIR"), "/n"));\n',
    });
    const once = 'std::fs::create_dir(concat!(env!("CARGO_TARGET_TMPDIR"), "/done")).is_ok()';
    repo.commit("Make the number two", {
      "n.txt": "2",
      "tests/n.rs": `#[test]\nfn two() { assert_eq!(calc::N, 2); if ${once} { std::thread::sleep(std::time::Duration::from_secs(3)) } }\n`,
    });
    using trial = library({ proof: { hangSeconds: 1.5, quickSuiteSeconds: 0 } });
    const { key } = await onlyTask(trial, repo);
    expect(key.failToPass).toEqual(["tests/n.rs > two"]);
    expect(key.plan.hangSeconds).toBeGreaterThan(12);
  });

  test.each([
    ["use std::cmp::Ordering;", "", "super::Ordering::Less", "fn g(_: std::cmp::Ordering) {}", true],
    ["mod far;\nuse crate::far::*;", "use super::*;", "away()", "mod far;", true],
    ["mod gone;\nuse crate::gone::*;", "use super::*;", "f()", "", true],
    ["use std::cmp::Ordering;", "use super::{f, Ordering};", "f(); Ordering::Less", "", true],
    ["use std::cmp::Ordering;", "", "super::Ordering::Less", "", true],
    ["use std::cmp::Ordering;", "use super::Ordering;", "Ordering::Less", "fn g(_: Ordering) {}", false],
    ["use std::u8::MAX;", "", "super::MAX", "fn g() { 0..MAX; }", false],
    ["use std::u8::MAX;", "", "super::MAX", 'fn g() { println!("{MAX:3}"); }', false],
    ["mod far;\nuse far::FAR;", "use super::*;", "0..FAR", "mod far;", true],
    ["mod far;\nuse far::FAR;", "use super::*;", 'println!("{FAR}")', "mod far;", true],
    ["mod near { pub fn g() {} }\nuse crate::near::*;", "use super::*;", "g()", "mod near { pub fn g() {} }", true],
    ["use self::Kind::*;", "use super::*;", "Plain", "", true],
  ])(
    "for a fix that lacks `%s`, tests with `%s` and `%s` beside `%s` compile: %s",
    async (lacked, uses, body, own, compiles) => {
      const repo = new Repo();
      const rest = `pub enum Kind { Plain }\nfn f() {}\n#[cfg(test)]\nmod tests { ${uses} #[test] fn a() { ${body}; } }\n`;
      const treeOf = (head) =>
        repo.repository.tree(
          repo.commit("Edit", { "lib.rs": `${head}\n${rest}`, "far.rs": "pub fn away() {}\npub const FAR: u8 = 1;" }),
        );
      const trees = { trusted: await treeOf(lacked), submitted: await treeOf(own), differing: ["lib.rs"] };
      const input = (await fitTests(trees)).get("lib.rs");
      const flags = ["--test", "--edition=2021", "--emit=metadata", "-"];
      expect(spawnSync("rustc", flags, { input, cwd: repo.path }).status === 0).toBe(compiles);
    },
  );
});

test("a submission's Cargo.toml gets the crates that the hidden tests may use, and keeps its own versions", () => {
  const shared = (version) => `[workspace.dependencies]\nsnapbox = "${version}"\nserde = "${version}"\n`;
  const added = '[dependencies]\nitoa = "1"\nsplit = { path = "split" }\n';
  const restored = parse(testTables.restore(crate("calc", shared("1")), crate("calc", added + shared("2"))));
  expect(restored.workspace.dependencies).toEqual({ snapbox: "2", serde: "1" });
  expect([restored.dependencies, restored["dev-dependencies"]]).toEqual([undefined, { itoa: "1" }]);
});

test("tests in a file of their own get the imports that they name, unless the name is taken", async () => {
  const repo = new Repo();
  const tests = "use super::*;\nuse other::Own;\n#[test]\nfn a() { (Own, Taken, Near, Far, x.Unused); }\n";
  const treeOf = (head) =>
    repo.repository.tree(
      repo.commit("Edit", { "src/m.rs": `${head}\n#[cfg(test)]\nmod tests;\n`, "src/m/tests.rs": tests }),
    );
  const trusted = await treeOf("use self::inner::{Near, Own, Taken, Unused};\nuse super::{far::{self as Far}};");
  const fitted = await fitTests({ trusted, submitted: await treeOf("struct Taken;"), differing: ["src/m.rs"] });
  expect(
    fitted
      .get("src/m/tests.rs")
      .slice(tests.length)
      .match(/use .*?;/g),
  ).toEqual(["use super::inner::Near as Near;", "use super::super::far as Far;"]);
});
