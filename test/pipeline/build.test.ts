import { expect, test } from "vitest";
import { locate } from "../../examples/locate/kind.mjs";
import { unfit } from "../../src/domain/dropped.ts";
import { isChore } from "../../src/repository/history/bug-fix.ts";
import { library } from "../support/product.ts";
import { Repo } from "../support/repo.ts";

const repo = new Repo();
for (const subject of ["start", "hopeless", "unfit", "needs a fallback", "works"])
  repo.commit(subject, { "a.js": subject });

/** A kind whose proof goes by the subject of the commit. It records each proof in `proofs`. */
function scriptedKind(proofs) {
  return {
    ...locate,
    schemas: { ...locate.schemas, candidate: locate.schemas.candidate.loose() },
    recovery: { withFallback: (candidate, { tests }) => ({ ...candidate, command: tests.command }) },
    async prove(candidate, tools) {
      const { subject, command = "usual" } = candidate;
      proofs.push(`${subject}: ${command}`);
      if (subject === "unfit") return { dropped: unfit(candidate, "unfit", "It is unfit.") };
      if (subject === "works" || (subject === "needs a fallback" && command === "second"))
        return locate.prove(candidate, tools);
      return { dropped: { ...unfit(candidate, `${command}-failed`, "It does not run."), cause: "environment" } };
    },
  };
}

test("any kind's candidates are planned, fall back in order, keep their first reason, and are proved once", async () => {
  const proofs = [];
  const fallbacks = ["first", "second", "third"].map((command) => ({ tests: { command } }));
  using trial = library({ sandbox: "process", jobs: 1, fallbacks }, { kinds: [scriptedKind(proofs)] });
  const build = (options) => trial.build(repo.path, { kind: "locate", ...options });

  expect((await build({ dryRun: true })).plan).toEqual({ candidates: 4, calls: 0, cost: 0 });
  expect((await build({ dryRun: true, candidates: 2 })).plan.candidates).toBe(2);
  expect(proofs).toEqual([]);

  const { tasks, dropped } = await build();
  expect(tasks).toHaveLength(2);
  expect(dropped.map(({ subject, reason }) => `${subject}: ${reason}`)).toEqual([
    "unfit: unfit",
    "hopeless: usual-failed",
  ]);
  expect(proofs.splice(0)).toEqual([
    "works: usual",
    ...["usual", "first", "second"].map((command) => `needs a fallback: ${command}`),
    "unfit: usual",
    ...["usual", "first", "second", "third"].map((command) => `hopeless: ${command}`),
  ]);

  await build();
  expect(proofs).toEqual([]);
  await build({ retry: true, limit: 2 });
  expect(proofs).toEqual(["needs a fallback: usual", "needs a fallback: first"]);
});

test("unlikely candidates are proved last, and their tasks keep their place in the history", async () => {
  const proofs = [];
  const kind = { ...scriptedKind(proofs), isUnlikely: ({ subject }) => subject === "works" };
  using trial = library(
    { sandbox: "process", jobs: 1, fallbacks: [{ tests: { command: "second" } }] },
    { kinds: [kind] },
  );
  const build = async (options) => (await trial.build(repo.path, { kind: "locate", ...options })).tasks;
  const [likely] = await build({ limit: 1 });
  expect(proofs).toEqual(["needs a fallback: usual", "needs a fallback: second"]);
  expect((await build()).map(({ change }) => change)).toEqual([repo.git("rev-parse", "HEAD"), likely.change]);
  expect(proofs.at(-1)).toBe("works: usual");
});

test.each([
  ["chore(deps): update all dependencies", true],
  ["Bump lodash from 4.17.20 to 4.17.21", true],
  ["Upgrade to Gradle 9", true],
  ["Refactor the pager", true],
  ["Remove unused imports", true],
  ["fix: a crash on an empty line", false],
  ["feat: upgrade connections to TLS", false],
  ["Add support for paths", false],
  ["Release the lock after a failure", false],
  ["Release 2.1.0", true],
  ["Update the totals after a refund", false],
])("whether %j is a chore", (title, expected) => expect(isChore(title)).toBe(expected));

test("a kind that starts with recent changes is shown older ones only while it has too few tasks", async () => {
  const long = new Repo();
  const commits = Array.from({ length: 45 }, (_, index) => long.commit(`Change ${index}`, { "a.js": `${index}` }));
  const searches = [];
  let wanted = commits[44];
  const kind = {
    ...locate,
    scope: "recent",
    async candidates(source) {
      const found = await locate.candidates(source);
      searches.push(found.length);
      return found.filter(({ change }) => change === wanted);
    },
  };
  using trial = library({ sandbox: "process" }, { kinds: [kind] });

  await trial.build(long.path, { kind: "locate", limit: 1 });
  expect(searches.splice(0)).toEqual([40]);
  wanted = commits[1];
  const { tasks } = await trial.build(long.path, { kind: "locate", limit: 1 });
  expect(searches).toEqual([40, 44]);
  expect(tasks.map(({ change }) => change)).toEqual([wanted]);
});
