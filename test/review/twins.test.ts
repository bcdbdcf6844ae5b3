import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { firstTasks, sampleOfTasks, withoutHalfPairs } from "../../src/domain/pairs.ts";
import { Repotrial } from "../../src/index.ts";
import { commitsOfPatchReleases } from "../../src/kinds/review/twins/patch-releases.ts";
import { interwoven, merged } from "../../src/kinds/review/twins/splices.ts";
import { readTags } from "../../src/repository/history/commits.ts";
import { earlierWorkOn } from "../../src/sources/earlier-work.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { folder, Repo } from "../support/repo.ts";
import { tableOf, valuesOf, withModel } from "../support/review-bench.ts";
import { twinProject } from "../support/twin-project.ts";

const { repo, feature, regression, undone } = twinProject();
const from = join(folder(), "store");
const settings = { proof: { repeats: 1 }, review: { cleanAfterDays: 0 } };
const notes = [];
let tasks = [];

beforeAll(async () => {
  const progress = (event) => event.type === "note" && notes.push(event.text);
  using trial = new Repotrial({ store: from, settings: { jobs: 2, ...settings }, progress });
  const list = await trial.build(repo.path, { kind: "review" });
  tasks = await Promise.all(list.tasks.map(async ({ id }) => (await trial.task("review", id)).tasks[0]));
});

const open = () => withModel(() => undefined, { from, settings });
const member = (change, tag) => tasks.find((task) => task.change === change && task.tags.includes(tag));
const objection = (path, line, text = "This gives the wrong value.") => `${path}:${line}: ${text}`;

/** Grades the reviews that `reviewOf` writes. It returns undefined for a task that the file is to have no row for. */
async function graded({ trial }, name, reviewOf, options = {}) {
  const rows = tasks.map((task) => ({ instance_id: task.id, review: reviewOf(task) }));
  const predictions = join(folder(), "reviews.jsonl");
  writeFileSync(predictions, JSON.stringify(rows.filter(({ review }) => review !== undefined)));
  const [report] = (await trial.grade("review", { predictions, name, ...options })).benchmarks;
  return { report, run: report.runs.find(({ agent }) => agent === name) };
}

const atDefect = ({ change }, text) =>
  ({ [feature]: objection("src/half.js", 10, text), [regression]: objection("src/list.js", 10, text) })[change] ?? "";

test("a twin is the faulty change with only the fix's code, and a fix that merely undoes a change gives none", () => {
  expect(tasks.filter(({ tags }) => tags.includes("twin")).map(({ change }) => change)).toEqual([regression, feature]);
  expect(member(feature, "twin").prompt.replace(/diff-\w+/g, "")).toBe(
    member(feature, "faulty")
      .prompt.replace("a * 2", "a / 2")
      .replace(/diff-\w+/g, ""),
  );
  expect(member(regression, "twin").prompt).toContain("+++ b/src/list.js");
  expect(member(regression, "twin").prompt).toContain("+exports.first = (list) => list?.[0];");
  expect(member(regression, "twin").prompt).not.toContain("use strict");
  expect(member(feature, "faulty").tags).toContain("proved");
  expect(member(undone, "faulty").tags).toContain("proved");
  expect(notes).toContain(
    "No twin with the bug fixed could be made for 1 of 3 faulty changes: the fix undoes the edit, so flagging every edit would pass (1).",
  );
});

test("neither the ids, their order nor the workspace tell the twin from the original", async () => {
  const pair = tasks.filter(({ change }) => change === feature);
  const ids = pair.map(({ id }) => id);
  expect(ids).toEqual(ids.toSorted());
  for (const id of ids) expect(() => repo.git("cat-file", "-e", /-([0-9a-f]{10})$/.exec(id)[1])).toThrow(/git/);

  using it = await open();
  const look = "cmd:git log --all --format='%an %ad %s %D'; git ls-files; git diff --stat base; git status --short";
  await it.run(look, { ids: [ids[0]] });
  const seen = await Promise.all(ids.map(async (id) => (await it.trial.task("review", id)).tasks[0].attempts[0]));
  expect(seen[0].submission).toContain("src/half.js | 4 ++--");
  expect(seen[1].submission).toBe(seen[0].submission);
});

test("a faulty change that gets a twin in a rebuild loses the id that named its commit", () => {
  const kind = { name: "review" };
  const task = (id, brief, pair) => ({ id, kind: "review", repository: "project", brief, pair });
  const rebuilt = (earlier, built) => {
    const store = { benchmark: () => ({ kind: "review", tasks: earlier }) };
    const { resume } = earlierWorkOn({ store }, kind, "review");
    return resume(built).map(({ id }) => id);
  };
  const pair = (name) => [task(`${name}-1`, "faulty", "change"), task(`${name}-2`, "twin", "change")];
  expect(rebuilt([task("old-commit", "faulty")], pair("new"))).toEqual(["new-1", "new-2"]);
  expect(rebuilt(pair("old"), pair("new"))).toEqual(["old-1", "old-2"]);
});

test("a commit counts as a fix by its release only if it first came out in a patch release", async () => {
  const project = new Repo();
  const tags = ["0.9.0", "0.9.1", "v1.0", "1.0.1", "1.1.0rc1", "1.1.0", "nightly", "v1.1.10"];
  const commits = tags.map((tag) => {
    const commit = project.commit("Work");
    project.git("tag", tag);
    return commit;
  });
  const matching = async (head) => {
    const patches = await commitsOfPatchReleases(project.repository.options, head, await readTags(project.repository));
    return tags.filter((_, index) => patches.has(commits[index]));
  };
  expect(await matching(commits[7])).toEqual(["1.0.1", "nightly", "v1.1.10"]);
  expect(await matching(commits[6])).toEqual(["1.0.1"]);
  expect(await matching(commits[3])).toEqual([]);
});

test("only an objection in the faulty change alone passes a pair, and that decides under the location judge", async () => {
  using it = await open();
  const elsewhere = objection("src/half.js", 30);
  const careful = await graded(it, "careful", (task) => (task.tags.includes("twin") ? elsewhere : atDefect(task)));
  expect(valuesOf(careful.run)).toMatchObject({ pairs: 1, precision: 1 });
  expect(careful.run.metrics.pairs.low).toBeCloseTo(0.342, 3);

  expect(valuesOf((await graded(it, "always", (task) => atDefect(task))).run)).toMatchObject({
    pairs: 0,
    precision: 0.5,
  });
  await graded(it, "backwards", (task) => (task.tags.includes("twin") ? atDefect(task) : ""));
  const failing = await graded(it, "failing", (task) => (task.tags.includes("twin") ? null : atDefect(task)));
  expect(valuesOf(failing.run).pairs).toBe(0);

  const [report] = (await it.trial.report("review")).benchmarks;
  expect(report.metric).toBe("pairs");
  expect(tableOf(report, "pairs").slice(0, 3)).toMatchObject([
    { agent: "careful", pairs: 2, onlyFaulty: 1, both: 0, neither: 0, onlyTwin: 0 },
    { agent: "always", onlyFaulty: 0, both: 1, neither: 0, onlyTwin: 0 },
    { agent: "backwards", onlyFaulty: 0, both: 0, neither: 0, onlyTwin: 1 },
  ]);
  const comparison = report.comparisons.find(({ first, second }) => first === "careful" && second === "always");
  expect(comparison).toMatchObject({ wins: 2, losses: 0, ties: 0, significant: false });
});

test("a model judge tells the repaired defect from another remark on its line, and F1 decides", async () => {
  using it = await open();
  const claims = { [feature]: "[[half doubling]]", [regression]: "[[Take the first item]]" };
  const reviewOf = (task) => {
    const isFair = task.tags.includes("twin") && task.change === feature;
    return atDefect(task, isFair ? "[[It takes texts too]]" : claims[task.change]);
  };
  const { report, run } = await graded(it, "reader", reviewOf, { judge: "judge" });
  expect(report.metric).toBe("f1");
  expect(valuesOf(run)).toMatchObject({ pairs: 0.5, precision: 2 / 3 });
});

test("no choice of tasks splits a pair, and rejecting one member leaves out the other and their partner", async () => {
  using it = await open();
  const tried = async (options) => {
    const { runs } = await it.run("gold", { unsandboxed: !HAS_SANDBOX, ...options });
    return runs[0].attempts.map(({ task }) => tasks.find(({ id }) => id === task).change);
  };
  const twin = member(feature, "twin");
  expect(await tried({ ids: [twin.id] })).toEqual([feature, feature]);
  expect(await tried({ tags: ["twin"], ignoreIds: [twin.id] })).toEqual([regression, regression]);

  const partner = tasks[tasks.findLastIndex(({ change }) => change === feature) + 1];
  expect(partner.tags).toContain("clean");
  await it.trial.label("review", { task: twin.id, sort: "task", value: "reject", person: "tester", reason: "Read." });
  const left = await tried({});
  expect(left).toHaveLength(tasks.length - 3);
  expect(left.filter((change) => [feature, partner.change].includes(change))).toEqual([]);
});

test("SWR-Bench's files have no twins, and reviews that were made from them lose nothing for that", async () => {
  using it = await open();
  const { output } = await it.trial.export("review", { format: "swr-bench", output: folder() });
  const lines = readFileSync(output, "utf8").trim().split("\n");
  const exported = lines.map((line) => JSON.parse(line).instance_id);
  expect(exported).toEqual(tasks.filter(({ tags }) => !tags.includes("twin")).map(({ id }) => id));

  const { report, run } = await graded(it, "outside", (task) =>
    exported.includes(task.id) ? atDefect(task) : undefined,
  );
  expect([report.metric, run.attempts.length, valuesOf(run).precision]).toEqual(["f1", exported.length, 1]);
});

test("whatever the limit or the sample, the tasks come in whole pairs", () => {
  fc.assert(
    fc.property(fc.array(fc.boolean(), { minLength: 1 }), fc.integer({ min: 1, max: 12 }), (arePairs, size) => {
      const all = arePairs.flatMap((isPair, unit) =>
        isPair ? ["a", "b"].map((side) => ({ id: `${unit}${side}`, pair: `${unit}` })) : { id: `${unit}` },
      );
      for (const chosen of [firstTasks(all, size), sampleOfTasks(all, size, 1, () => [""])]) {
        expect(withoutHalfPairs(chosen)).toEqual(chosen);
        expect(Math.abs(chosen.length - Math.min(size, all.length))).toBeLessThanOrEqual(1);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("where later work rewrote a fix's lines, either side can be preferred, and the other edits all apply", () => {
  const lines = ["a", "b", "c", "d"];
  const back = [
    { start: 1, count: 0, lines: ["old top"] },
    { start: 2, count: 1, lines: ["old b"] },
  ];
  const fix = [
    { start: 2, count: 1, lines: ["fixed b"] },
    { start: 4, count: 1, lines: [] },
  ];
  expect(merged(lines, back, fix, "earlier")).toEqual(["old top", "a", "old b", "c"]);
  expect(merged(lines, back, fix, "fix")).toEqual(["old top", "a", "fixed b", "c"]);
});

test("a fix's edit is made in the earlier wording of its lines, where it has one place there", () => {
  const woven = (then, before, fix) => {
    const back = [{ start: 1, count: before.length, lines: then }];
    return interwoven(before, back, [fix], (line) => !before[line - 1].startsWith("#"));
  };
  const before = ["label = labelOf(a)", "# Why.", "text = label if text is not None else 0"];
  const fix = { start: 2, count: 2, lines: ["text = label if text else 0"] };
  expect(woven(["label = a", before[2]], before, fix)).toEqual(["label = a", ...fix.lines]);
  const wrapped = (condition) => ["text = (", "  a", `  if ${condition}`, "  else 0", ")"];
  expect(woven(wrapped("text is not None"), before, fix)).toEqual(wrapped("text"));
  expect(woven(wrapped("text != None"), before, fix)).toEqual(wrapped("text != None"));
  expect(woven([before[2], before[2]], before, fix)).toEqual([before[2], before[2]]);
  expect(woven(["a", "b", "old"], ["new", "b", "c"], { start: 3, count: 0, lines: ["x"] })).toEqual([
    "a",
    "b",
    "x",
    "old",
  ]);
});
