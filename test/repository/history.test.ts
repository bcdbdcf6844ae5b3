import { expect, test } from "vitest";
import { readHistory } from "../../src/repository/history/read-history.ts";
import { Repo } from "../support/repo.ts";

let serial = 0;
const edit = () => ({ [`file${serial++}`]: "x" });
const read = (repo) => readHistory(repo.repository, repo.git("rev-parse", "HEAD"), "team/app");
const subjects = async (repo) => (await read(repo)).changes.map(({ messages }) => messages[0].split("\n")[0]);

function started() {
  const repo = new Repo();
  repo.commit("Root", edit());
  return repo;
}

test("a merged, a squashed and a direct change are one change each", async () => {
  const repo = started();
  repo.on("topic", () => {
    repo.commit("Source", { "src/é b.py": "1" });
    repo.commit("Tests", { "tests/test_a.py": "1" });
  });
  const direct = repo.commit("Direct", edit());
  repo.merge("topic", "Merge pull request #1 from someone/topic");
  repo.commit("Squashed (#2)", edit());

  const { mainLine, changes } = await read(repo);
  expect(mainLine).toBe(4);
  expect(changes.map(({ shape }) => shape)).toEqual(["direct", "direct", "merge", "squash"]);
  expect(changes[0].base).toBeNull();
  expect(changes[2]).toMatchObject({
    base: direct,
    paths: ["src/é b.py", "tests/test_a.py"],
    messages: ["Merge pull request #1 from someone/topic", "Source", "Tests"],
  });
});

test.each([
  "Merge branch 'stable'",
  "Merge branch '8.1.x'",
  "Merge branch 'release/2.0' into main",
  "Merge remote-tracking branch 'origin/develop'",
  "Merge branch 'main' of git.example:team/app",
  "Merge branch 'work' of git.example:team/app into work",
  "Merge `stable` into `main`; release 8.2 (#9)",
  "Merge pull request #9 from team/develop",
  "Merge tag 'v1.2.0'",
])("%s is no change, but what it brings in is", async (message) => {
  const repo = started();
  repo.on("side", () => [repo.commit("One", edit()), repo.commit("Two", edit())]);
  repo.merge("side", message);
  expect(await subjects(repo)).toEqual(["Root", "One", "Two"]);
  expect(await read(repo)).toMatchObject({ mainLine: 2, syncMerges: 1 });
});

test.each([
  "Merge branch 'fix-null'",
  "Merge branch 'fix-null' into 'main'",
  "Merge pull request #9 from someone/master",
  "Merge default options into the config (#9)",
  "Merge branch 'release-notes-page'",
])("%s lands one piece of work", async (message) => {
  const repo = started();
  repo.on("side", () => [repo.commit("One", edit()), repo.commit("Two", edit())]);
  repo.merge("side", message);
  expect(await subjects(repo)).toEqual(["Root", message]);
});

test("a branch of any name that collected pull requests is a line of development", async () => {
  const repo = started();
  repo.on("banana", () => {
    repo.commit("Squashed (#1)", edit());
    repo.on("topic", () => [repo.commit("a", edit()), repo.commit("b", edit())]);
    repo.merge("topic", "Topic (#2)");
  });
  repo.merge("banana", "Ship it (#3)");
  expect(await subjects(repo)).toEqual(["Root", "Squashed (#1)", "Topic (#2)"]);
});

test("branches that are merged back and forth give each change once", async () => {
  const repo = started();
  repo.on("stable", () => repo.commit("Fix on stable", edit()));
  repo.commit("Feature", edit());
  repo.merge("stable", "Merge branch 'stable'");
  repo.on("stable", () => [repo.merge("main", "Merge branch 'main' into stable"), repo.commit("Later fix", edit())]);
  repo.merge("stable", "Merge branch 'stable'");
  expect(await subjects(repo)).toEqual(["Root", "Feature", "Fix on stable", "Later fix"]);
});

test("a topic branch that took in the main line does not claim its messages", async () => {
  const repo = started();
  repo.on("topic", () => repo.commit("Mine", edit()));
  repo.commit("Theirs, fixes #5", edit());
  repo.on("topic", () => repo.merge("main", "Merge branch 'main' into topic"));
  repo.merge("topic", "Topic (#6)");
  expect((await read(repo)).changes.at(-1).messages).toEqual(["Topic (#6)", "Mine", "Merge branch 'main' into topic"]);
});

test("empty messages, empty commits and odd file names are read", async () => {
  const repo = started();
  repo.commit("");
  repo.commit("Odd", { ":colon\nnewline": "x" });
  expect((await read(repo)).changes.slice(1).map(({ messages, paths }) => [messages, paths])).toEqual([
    [[""], []],
    [["Odd"], [":colon\nnewline"]],
  ]);
});
