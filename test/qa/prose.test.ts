import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { overlap } from "../../src/kinds/qa/judging/overlap.ts";
import { codeOf, KEYS, RIGHT, WRONG } from "../support/prose-answers.ts";

const scoreOf = (question, answer) => overlap(KEYS[question], answer, codeOf(question === "implementations")).score;

describe.each(Object.keys(KEYS))("the question %s", (question) => {
  test.each(RIGHT[question])("is answered by %j", (answer) => expect(scoreOf(question, answer)).toBe(1));

  test.each(WRONG[question] ?? [])("is not answered by %j, which scores %d", (answer, score) =>
    expect(scoreOf(question, answer)).toBeCloseTo(score),
  );
});

test("a heap of names is no answer, in whatever sentences they stand", () => {
  const others = Array.from({ length: 40 }, (_, at) => `other_${at}`);
  const joints = fc.constantFrom(", ", " calls ", ", which calls ", ". It uses ", ". Also ", " (", "; ", "\n", "\n\n");
  const heaps = fc.constantFrom("flow", "history", "breaks").chain((question) => {
    const names = [...KEYS[question].wanted.map(({ name }) => name), ...others.slice(1)];
    return fc.tuple(fc.constant(question), fc.shuffledSubarray(names, { minLength: names.length }), joints);
  });
  fc.assert(
    fc.property(heaps, ([question, names, joint]) => {
      const answer = `It is in ${[others[0], ...names].map((name) => `\`${name}\``).join(joint)}.`;
      expect(scoreOf(question, answer)).toBeLessThan(0.2);
    }),
    { seed: 23, numRuns: 200 },
  );
});

test("a heap of lines does not give a definition for nothing", () => {
  const lines = Array.from({ length: 30 }, (_, at) => `shop/routes.py:${3 * at + 1}`);
  expect(scoreOf("route", `It is at one of ${lines.join(", ")}, and \`show_order\` handles it.`)).toBeLessThan(0.25);
});

test.each([
  ["Neither of its other calls is taken, and it", "It calls `is`, and"],
  ["The sum is in shop/other.py:1, and it", "It calls `is` (shop/other.py:1), and"],
  ["That emits `option:gift`, and", "That calls `option`, and"],
  ["That sees the flag `option-list`, and", "That calls `option(list)`, and"],
])("no function is named in %j, though one is in %j", (innocent, naming) => {
  const code = codeOf(false);
  const named = (name) => code.named(["is", "option"].includes(name) ? "other_0" : name);
  const scoreWith = (words) =>
    overlap(KEYS.flow, `\`Cart.total\` calls \`price_of\`. ${words} then calls \`apply_discount\`.`, { ...code, named })
      .score;
  expect(scoreWith(innocent)).toBe(1);
  expect(scoreWith(naming)).toBeLessThan(1);
});
