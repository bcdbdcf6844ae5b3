import { expect, test } from "vitest";
import { isPartOf } from "../../src/domain/grade.ts";

const earlier = { score: 1, counts: { questions: 1, score: 1, citing: 1, citations: 1 } };
const unchecked = { score: 1, counts: { questions: 1, score: 1 }, isProvisional: true };

test("an earlier grade stands only for a new one that left out a check and says nothing else", () => {
  expect(isPartOf(unchecked, earlier)).toBe(true);
  expect(isPartOf({ ...unchecked, isProvisional: false }, earlier)).toBe(false);
  expect(isPartOf({ ...unchecked, score: 0.5 }, earlier)).toBe(false);
  expect(isPartOf({ ...unchecked, counts: { ...unchecked.counts, facts: 1 } }, earlier)).toBe(false);
  expect(isPartOf(unchecked, { ...earlier, isProvisional: true })).toBe(false);
});
