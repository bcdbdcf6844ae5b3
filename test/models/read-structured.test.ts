import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { readStructured } from "../../src/models/read-structured.ts";

const Review = z.object({ passes: z.boolean(), points: z.array(z.string()) });
const reviews = fc.record({
  passes: fc.boolean(),
  points: fc.array(fc.string({ unit: fc.constantFrom(..."ab {}[]\"'\\:,\né") })),
});
const WRAPPINGS = [
  (json) => json,
  (json) => `\`\`\`json\n${json}\n\`\`\``,
  (json) => `Here's my verdict [see {below}:\n${json}\nThat's all.`,
  (json) => `<think>Is it {"passes": true, "points": ["draft"]}?</think>${json}`,
];

test("a value is found whole in any wrapping", () => {
  fc.assert(
    fc.property(reviews, fc.constantFrom(...WRAPPINGS), (review, wrap) => {
      expect(readStructured(wrap(JSON.stringify(review, null, 1)), Review).value).toEqual({ ...review });
    }),
  );
});

test("a value that was cut short is never closed into a shorter one", () => {
  fc.assert(
    fc.property(reviews, fc.nat(), (review, place) => {
      const json = JSON.stringify(review);
      expect(readStructured(json.slice(0, place % json.length), Review)).toHaveProperty("problem");
    }),
  );
});

test("quotes, commas, comments and Python's words are mended", () => {
  expect(readStructured("{'passes': True, points: ['a', 'b',], /* done */}", Review).value).toEqual({
    passes: true,
    points: ["a", "b"],
  });
});

test.each([
  ["two answers that differ", 'The review says {"passes": true, "points": []}. I say {"passes": false, "points": []}'],
  ["a list with items left out", '{"passes": true, "points": ["a", ...]}'],
  ["a verdict as text", '{"passes": "yes", "points": []}'],
  ["prose", "It passes."],
])("%s is no answer", (_name, reply) => {
  expect(readStructured(reply, Review)).toHaveProperty("problem");
});

test("a missing value does not become null", () => {
  expect(readStructured('{"match": }', z.object({ match: z.number().nullable() }))).toHaveProperty("problem");
});
