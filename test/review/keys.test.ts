import fc from "fast-check";
import { expect, test } from "vitest";
import { dateAuc, pairUp } from "../../src/kinds/review/mining/pair-up.ts";
import { pairGrade } from "../../src/kinds/review/twins/grade.ts";
import { library } from "../support/product.ts";
import { Repo } from "../support/repo.ts";
import { moduleText, reviewedProject, withModel } from "../support/review-bench.ts";
import { answering, promptOf, quotedIn } from "../support/review-model.ts";

test("a traced key and its partner count only once a person or a model has confirmed the key", async () => {
  using it = await withModel((call) => {
    const problems = quotedIn(promptOf(call), "problem");
    const holds = problems.length === 2;
    return answering({
      problems: problems.map((_, index) => ({ problem: index + 1, reason: "It was meant.", holds })),
    });
  });
  const { tasks } = await it.trial.build(reviewedProject().path, { kind: "review" });
  const counting = async () => {
    const { runs } = await it.run("gold");
    return runs[0].attempts.map(({ task }) => tasks.find(({ id }) => id === task).title);
  };
  await expect(counting()).rejects.toMatchObject({ code: "no-tasks" });

  const audited = await it.trial.audit("review", { model: "m" });
  expect(audited.tasks.map(({ flags }) => flags)).toEqual([[], [], ["model:wrong-key"], []]);
  expect(await counting()).toEqual(["Add first and last", "Add the clean pair"]);

  await it.trial.label("review", {
    task: tasks[2].id,
    sort: "task",
    value: "accept",
    person: "tester",
    reason: "Read.",
  });
  expect(await counting()).toHaveLength(4);
});

test("a point on a problem that only blame gave, beside a proved one, counts neither way", () => {
  const points = ["proved", "doubted", "false"].map((id) => ({ id, text: id, type: null, severity: null }));
  const findings = ["proved", "doubted"].map((hitBy) => ({ type: null, hitBy }));
  const counted = pairGrade(
    { findings: [{}], doubted: [{}] },
    { approves: false, points, findings },
    (verdict) => verdict,
  );
  expect([counted.points.map(({ id }) => id), counted.findings.length]).toEqual([["proved", "false"], 1]);
});

test("no change is clean that a fix to its test, on another branch, or a few lines away puts in doubt", async () => {
  const repo = new Repo();
  const names = ["src/a", "src/b", "src/c", "src/d", "src/e", "src/f", "test/b.test"];
  repo.commit("Start", Object.fromEntries(names.map((name) => [`${name}.js`, moduleText()])));
  const edit = (name, changes) => ({ [`${name}.js`]: moduleText(changes) });
  const sound = repo.commit("Add what is sound", edit("src/f", { 10: "sound();", 20: "more();", 30: "most();" }));
  repo.time += 86_400_000;
  const culprit = repo.commit("Add the culprit", edit("src/a", { 10: "wrong();" }));
  repo.commit("Add what is tested wrongly", {
    ...edit("src/b", { 10: "b();" }),
    ...edit("test/b.test", { 3: "no();" }),
  });
  repo.commit("Add what a branch fixes", edit("src/c", { 10: "c();" }));
  repo.commit("Add what forgets something", edit("src/d", { 10: "patch();" }));
  repo.on("stable", () => repo.commit("Fix c", edit("src/c", { 10: "c(1);" })));
  repo.commit("Fix the failing test", edit("test/b.test", { 3: "yes();" }));
  const reminder = { 6: "exports.value6 = 6;\nremember();", 10: "patch();" };
  repo.on("topic", () => repo.commit("Fixed a missing reset", edit("src/d", reminder)));
  repo.merge("topic", "Merge pull request #4 from someone/topic\n\nAdd the notes of several people");
  repo.commit("Fix the culprit", edit("src/a", { 10: "right();" }));

  using trial = library({ review: { cleanAfterDays: 0.1 } });
  const { tasks } = await trial.build(repo.path, { kind: "review" });
  expect(tasks.map(({ change }) => change)).toEqual([culprit, sound]);

  repo.on("hotfix", () => repo.commit("Fix what seemed sound", edit("src/f", { 10: "sound(1);" })));
  expect((await trial.audit("review")).tasks[1].flags).toEqual(["later-fixed"]);
});

test("among many pairs the date tells little, also where most clean changes are older than the faulty ones", () => {
  const dated = (firstDay) =>
    fc.record({
      lines: fc.integer({ min: 20, max: 60 }),
      files: fc.constant(1),
      date: fc.noBias(fc.integer({ min: firstDay, max: 2000 })).map((day) => new Date(day * 86_400_000).toISOString()),
    });
  const lists = [
    fc.array(dated(1500), { minLength: 20, maxLength: 30 }),
    fc.array(dated(0), { minLength: 300, maxLength: 320 }),
  ];
  fc.assert(
    fc.property(...lists, (faulty, clean) => {
      const pairs = pairUp(faulty, clean);
      expect(pairs.size).toBeGreaterThan(15);
      expect(Math.abs(dateAuc([...pairs.keys()], [...pairs.values()]) - 0.5)).toBeLessThan(0.1);
    }),
    { seed: 1, numRuns: 20 },
  );
});
