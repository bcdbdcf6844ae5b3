import fc from "fast-check";
import { expect, test } from "vitest";
import { outlineOf } from "../../src/report/outline/outline.ts";
import { ranksOf } from "../../src/report/ranks.ts";
import { fixReport, passing, times } from "../support/scores.ts";

const NO_ATTEMPT = [];
const THREE = { weak: passing(3, 30), strong: passing(27, 30), middle: passing(15, 30) };
const judged = (name) => ({ judge: { name, grader: "model", options: {} } });

const agentOf = ({ runs }, { run }) => runs.find(({ id }) => id === run).agent;
const orderOf = (report) => report.rankings[0].ranked.map((one) => agentOf(report, one));
const leftOutOf = (report) => report.rankings[0].leftOut.map((one) => `${agentOf(report, one)} ${one.reason}`);

test("a run on one task is named and left out of the verdict, the tables and the ranks", () => {
  const report = fixReport({ ...THREE, late: [1] });
  expect(report.verdict).toMatchObject({
    leader: "strong",
    text: expect.stringMatching(/on 30 tasks.* late is left out: it tried 1 of the 30 tasks/),
  });
  const [table] = outlineOf({ benchmarks: [report] }).find(({ name }) => name === "scores").parts;
  expect(table.rows.map(({ c0 }) => c0)).toEqual(["strong", "middle", "weak", "late"]);
  expect(ranksOf([report, report]).rows.map(({ benchmark0 }) => benchmark0)).toEqual([
    "1 (90.0%)",
    "2 (50.0%)",
    "3 (10.0%)",
    "not ranked",
  ]);
  expect(report.alike).toEqual(fixReport(THREE).alike);
});

test("a run on one task does not shrink the verdict on a lone agent, nor move it to another judge", () => {
  expect(fixReport({ strong: THREE.strong, late: [1] }).verdict).toMatchObject({
    outcome: "alone",
    text: expect.stringMatching(/^strong scores 90.0% .* on 30 tasks. late is left out/),
  });
  const usual = judged("usual");
  const report = fixReport({ ...THREE, late: [1] }, { weak: usual, strong: usual, middle: usual, late: judged("new") });
  expect([report.verdict.leader, leftOutOf(report)]).toEqual(["strong", ["late other-judge"]]);
});

test("runs that share no task are not put in order", () => {
  const report = fixReport({
    easy: [...times(10, 1), ...times(10, NO_ATTEMPT)],
    hard: [...times(10, NO_ATTEMPT), ...times(10, 0)],
  });
  expect([orderOf(report), leftOutOf(report)]).toEqual([["hard"], ["easy other-tasks"]]);
  expect(report.verdict).toMatchObject({ outcome: "cannot-tell", text: expect.stringContaining("tried 0 of the 10") });
});

test("a run on more tasks is ranked by those that the others have", () => {
  const report = fixReport({ wide: [...passing(2, 10), ...times(40, 1)], a: passing(5, 10), b: passing(4, 10) });
  expect(report.rankings[0]).toMatchObject({ tasks: 10, ranked: [{}, {}, { score: { value: 0.2 } }] });
  expect(orderOf(report)).toEqual(["a", "b", "wide"]);
});

test("a run that lacks a few tasks is ranked, with those as missing scores", () => {
  const report = fixReport({ weak: THREE.weak, middle: THREE.middle, nearly: times(28, 1) });
  expect(report).toMatchObject({
    verdict: { leader: "nearly" },
    rankings: [{ tasks: 30, ranked: [{ missing: 2 }, {}, {}] }],
  });
});

test("nobody is ahead while a run that is left out is ahead of it, or is large and not behind", () => {
  const two = { a: [...times(10, 0), ...times(20, 1)], b: times(30, 0) };
  expect(fixReport({ ...two, part: times(10, 1) }).verdict).toMatchObject({
    leader: null,
    text: expect.stringContaining("part is ahead of a by 100.0 points"),
  });
  expect(fixReport({ ...two, part: two.a.slice(0, 20) }).verdict.leader).toBeNull();
  expect(fixReport({ ...two, part: times(20, 0) }).verdict.leader).toBe("a");
});

test("a small run in a matrix does not shrink the effects", () => {
  const matrix = { "x:s": THREE.strong, "y:s": THREE.strong, "x:w": THREE.weak, "y:w": THREE.weak };
  expect(fixReport({ ...matrix, "z:s": [0], "z:w": [1] }).effects).toEqual(fixReport(matrix).effects);
});

const SEEDED = { seed: 2, numRuns: 100 };
const sized = (score) => fc.array(score, { minLength: 24, maxLength: 24 });
const fullRun = fc
  .nat(9)
  .chain((skill) => sized(fc.nat(19).map((roll) => (roll === 7 ? null : Number(roll < 2 * skill)))));
const anyRun = fc.oneof(fullRun, sized(fc.constantFrom(0, 1, null, NO_ATTEMPT)));
const field = fc.record({ a: fullRun, b: fullRun, c: anyRun, d: anyRun });
const onTasks = (scores) =>
  Array.from({ length: 24 }, (_, index) => (scores.has(index) ? scores.get(index) : NO_ATTEMPT));
const smallRun = (maxLength, score) =>
  fc.array(fc.tuple(fc.nat(23), score), { minLength: 1, maxLength }).map((scores) => onTasks(new Map(scores)));

test("adding a small run changes no place, score or comparison of the ranked runs", () => {
  const isolation = fc.constantFrom("sandbox", "process");
  fc.assert(
    fc.property(field, smallRun(21, fc.constantFrom(0, 1, null)), isolation, (scores, small, level) => {
      const before = fixReport(scores);
      const after = fixReport({ ...scores, small }, { small: { isolation: level } });
      const amongRanked = ({ comparisons }) =>
        comparisons.filter(({ first, second }) => [first, second].every((name) => orderOf(before).includes(name)));
      expect(after.rankings[0].ranked).toEqual(before.rankings[0].ranked);
      expect(amongRanked(after)).toEqual(amongRanked(before));
      expect([null, before.verdict.leader]).toContain(after.verdict.leader);
      expect(after.verdict.text).toContain("small");
    }),
    SEEDED,
  );
});

test("a scored run on a few tasks leaves the leader as it was", () => {
  fc.assert(
    fc.property(fc.record({ a: fullRun, b: fullRun }), smallRun(5, fc.nat(1)), (scores, small) => {
      expect(fixReport({ ...scores, small }).verdict.leader).toBe(fixReport(scores).verdict.leader);
    }),
    SEEDED,
  );
});

test("every agent is ranked or named, and the order in which they ran changes no score", () => {
  fc.assert(
    fc.property(field, (scores) => {
      const report = fixReport(scores);
      const { ranked, leftOut } = report.rankings[0];
      expect([...ranked, ...leftOut].map((one) => agentOf(report, one)).sort()).toEqual(["a", "b", "c", "d"]);
      expect([null, orderOf(report)[0]]).toContain(report.verdict.leader);
      const reversed = fixReport(Object.fromEntries(Object.entries(scores).reverse()));
      expect(new Set(reversed.rankings[0].ranked)).toEqual(new Set(ranked));
      expect(reversed.verdict.leader).toBe(report.verdict.leader);
    }),
    SEEDED,
  );
});
