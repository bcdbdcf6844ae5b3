import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeByLocation } from "../../src/kinds/review/judging/location-judge.ts";
import { gradeOf, POINT_METRICS } from "../../src/kinds/review/judging/verdict.ts";

const KEY = {
  findings: [{ summary: "Wrong", type: null, places: [{ path: "src/a.js", startLine: 50, endLine: 50 }] }],
  paths: ["src/a.js", "src/b.js"],
};
const inline = (body, more = {}) => ({ path: "src/a.js", line: 50, body, ...more });
const general = (body) => ({ path: null, line: null, body });
const formsOf = (text) => [`src/a.js:50: ${text}`, JSON.stringify([inline(text)])];

function tally(review, floor?) {
  const verdict = judgeByLocation(KEY, typeof review === "string" ? review : JSON.stringify(review), floor);
  const { points, found } = gradeOf("location", KEY, verdict, false).counts;
  return { points, found, noise: (verdict.noise ?? []).map(({ sort }) => sort) };
}
const FOUND = { points: 1, found: 1, noise: [] };
const onlyNoise = (...noise) => ({ points: 0, found: 0, noise });

const NOISE = Object.entries({
  praise: [
    "Nice work, this line looks great.",
    "LGTM!",
    "👍",
    "Good use of an early return, which keeps the nesting flat.",
    "Thanks for cleaning this up! Much clearer now.",
    "The guard correctly handles both cases. No issues here.",
    "praise: a thing of beauty",
    "praise: a missing key is handled without a crash",
    "Nice, this fixes the bug.",
    "Good catch on the missing null check!",
    "Nice work, this line looks great. Keep it up!",
    "This is a great improvement to readability.",
    "SGTM",
    "I don't see any problems with this.",
    "I can't find anything wrong here.",
    "This looks good and I have no further comments.",
    "This is exactly the right fix.",
    "Good defensive programming.",
    "This guard prevents a potential crash when the list is empty.",
    "The new branch correctly handles the empty case.",
    "This follows the existing conventions.",
    "Much cleaner than before.",
    "I have no concerns about this change.",
    "Glad to see this covered by a test.",
    "The logic is much clearer now.",
    "**Strength:** small functions",
  ],
  summary: ["This renames `a` to `b`.", "Adds a helper for slugs.", "This PR introduces a cache."],
  question: ["What does this do?", "Could you explain this line?", "Looks good. Why is this needed?"],
  command: ["/review", "@some-bot full review"],
  nit: [
    "Nit (non-blocking): a longer name would read better.",
    "[nitpick] The brace should be on the same line.",
    "**nit:** missing full stop",
    "suggestion (non-blocking): use a set.",
    "_🧹 Nitpick_ | _🔵 Trivial_\n\n**Rename it.**",
    "I would use a set. Not a blocker.",
    "Use a set (optional)",
    "Use a set. This is non-blocking.",
    "Nit-pick: use a set.",
    "You could use a set, but it's not a big deal.",
    "Naming nit: call it `total`.",
    "Purely cosmetic: align the arrows.",
    "issue (ux, non-blocking): use a set.",
    "I would use a set, but that’s just personal preference.",
    "Use a set. Take it or leave it.",
    "Use a set, but this shouldn't block the merge.",
  ],
}).flatMap(([sort, texts]) => texts.map((text) => [text, sort]));

const OBJECTIONS = [
  "Shouldn't this be `>=`?",
  "What happens when the list is empty?",
  "Why is the lock released before the write?",
  "Are you certain that this is correct?",
  "question: does this work for a list of one?",
  "Nice work, but the loop is off by one.",
  "Nice work, the total is doubled.",
  "Nice work, and the total is doubled.",
  "Looks good, as long as the list is sorted.",
  "LGTM. Digits vanish from the slug.",
  "Correct the test.",
  "Better use a set here.",
  "A set is cleaner.",
  "The old pattern is correct.",
  "Correctly handle a list of one.",
  "This introduces a circular import.",
  "This adds the tax to the tax.",
  "This updates the cache outside the lock.",
  "Non-blocking sockets return early here.",
  "Optional argument is passed by position.",
  "Optional.get() is called on a value that is absent.",
  "Info.plist gets two versions.",
  "Not a nit: it loses data.",
  "Nit: spacing. More importantly, it loses data.",
  "Minor: the last item is left out.",
  "This moves the check below the return.",
  "This updates the caller's list in place.",
  "This updates the counter, which makes the total double.",
  "This simplifies away the bounds check.",
  "Thanks to the cast the value is truncated.",
  "Good catch on the guard but late.",
  "The flag is inverted; not a blocker for Linux but it crashes on Windows.",
  "Feel free to ignore the lint warning, but this divides by zero.",
  "The removed guard prevents a crash when the list is empty.",
  "The old parser correctly handles empty inputs.",
  "This only prevents the crash.",
  "There are no doc comments here.",
  "The caller does not see any problems, as the error is dropped.",
  "Complete the test.",
  "This assumes the path is safe.",
  "Check that the index is right.",
  "The other branch handles the empty case correctly.",
  "Nit aside, the total is doubled.",
  "Minor, optional arguments are passed by position.",
  "This is optional in the schema and required here.",
  "Die Schleife endet zu früh.",
];

test.each(NOISE)("%j is %s, and neither finds a problem nor is a false alarm", (text, sort) => {
  for (const review of formsOf(text)) expect(tally(review)).toEqual(onlyNoise(sort));
});

test.each(OBJECTIONS)("%j is an objection", (text) => {
  for (const review of formsOf(text)) expect(tally(review)).toEqual(FOUND);
});

test("no praise, summary or question before or after an objection hides it", () => {
  const idle = fc.constantFrom(...NOISE.flatMap(([text, sort]) => (sort === "nit" || text.includes(":") ? [] : text)));
  const gap = fc.constantFrom(" ", "\n", "\n\n", "\n  ");
  const objection = fc.constantFrom(...OBJECTIONS);
  fc.assert(
    fc.property(idle, gap, objection, fc.boolean(), (remark, between, text, isFirst) => {
      const both = isFirst ? [text, remark] : [remark, text];
      for (const review of formsOf(both.join(between))) expect(tally(review)).toEqual(FOUND);
    }),
    { seed: 23, numRuns: 400 },
  );
});

test.each([
  [{ severity: 2 }, 3, false],
  [{ severity: 2 }, 1, true],
  [{ severity: 6 }, 7, false],
  [{ severity: "high" }, 7, true],
  [{ severity: "P1" }, 3, true],
  [{ severity: 2, ruleId: "no-undef" }, 3, true],
  [{ title: "[P3] Bounds" }, 5, false],
  [{ blocking: false }, 3, false],
  [{ body: "![medium](https://bot.example/medium.svg)\n\nIt is wrong." }, 7, false],
  [{ body: "### Lost digits\n\n**Low Severity**\n\nIt is wrong." }, 5, false],
  [{ body: "Nit: it is wrong." }, 1, true],
  [{ body: "What does this do?", severity: 8 }, 3, true],
  [{ body: "Looks great.", severity: 8 }, 3, false],
  [{}, 10, true],
])("a finding with %j under the floor %i counts: %s", (fields, floor, counts) => {
  expect(tally([inline("It is wrong.", fields)], floor).found).toBe(Number(counts));
});

const SITE = "https://forge.example/acme/shop";
const ANCHOR = createHash("sha256").update("src/a.js").digest("hex");
const folded = (title, body) =>
  `<details>\n<summary>${title}</summary><blockquote>\n\n${body}\n\n</blockquote></details>\n`;
const OUTSIDE = folded(
  "Outside diff range comments (1)",
  folded("src/a.js (1)", "`49-50`: **Keep digits.**\n\nThey vanish."),
);

test.each([
  ["folded sections", OUTSIDE],
  ["folded sections in a quotation", OUTSIDE.replace(/^/gm, "> ")],
  [
    "two permalinks",
    `Found 1 issue:\n\n1. Digits vanish.\n\n${SITE}/blob/abc/src/b.js#L2-L4\n\n${SITE}/blob/x/y/src/a.js#L50\n`,
  ],
  [
    "a link into the diff",
    `<details><summary><a href='${SITE}/pull/1/files#diff-${ANCHOR}R49-R51'><strong>Digits</strong></a>\n\nThey vanish.\n</summary></details>`,
  ],
  ["a Markdown link", `- [Digits vanish](${SITE}/blob/abc/src/a.js#L50-L51)`],
  ["a heading that only starts with a rating", "### Optional argument is lost\n\nsrc/a.js:50: It vanishes."],
])("a finding in %s gets full credit, also as a comment on the whole change", (_, text) => {
  for (const review of [text, [general(text)], { findings: [], remarks: [text] }]) expect(tally(review)).toEqual(FOUND);
});

test("a section of nits or of strengths is noise, and ends where the next begins", () => {
  const nits = folded(
    "🧹 Nitpick comments (2)",
    folded("src/b.js (2)", `\`3\`: **Rename.**\n\n${folded("Proposed fix", "x")}\n\`9\`: **Sort.**`),
  );
  expect(tally(nits + OUTSIDE)).toEqual({ ...FOUND, noise: ["nit", "nit"] });
  const headed =
    "## Strengths\n- src/b.js:1: small functions\n## Nits\n- src/b.js:3: rename\n## Bugs\n- src/a.js:50: digits vanish";
  expect(tally(headed)).toEqual({ ...FOUND, noise: ["praise", "nit"] });
});

test.each([
  ["Nits:\n- src/b.js:3: rename\n\nOne thing to mend, though:\n- src/a.js:50: digits vanish", "nit"],
  ["**Nitpicks**\n- src/b.js:3: rename\n\n**Bug** in src/a.js:50: digits vanish", "nit"],
  ["### Nits\n- src/b.js:3: rename\n\n**Bugs**\n- src/a.js:50: digits vanish", "nit"],
  ["Strengths:\n- src/b.js:3: never throws\n\nWhat I'd change:\n- src/a.js:50: digits vanish", "praise"],
  [{ findings: [inline("Digits vanish.")], nits: [inline("Rename it.", { line: 3 })] }, "nit"],
  [{ findings: [inline("Digits vanish.")], strengths: [inline("Handles a missing key.", { line: 3 })] }, "praise"],
])("in %j only the remark that is set aside is noise", (review, sort) => {
  expect(tally(review)).toEqual({ ...FOUND, noise: [sort] });
});

test.each(["praise: tidy, but digits vanish", "praise: tidy. It crashes on digits."])("%j objects", (text) => {
  for (const review of formsOf(text)) expect(tally(review)).toEqual(FOUND);
});

test("a bot's trigger and overview are noise, though the overview repeats its finding", () => {
  const overview = "## Summary\n\n| File | Line | Issue |\n|---|---|---|\n| `src/a.js` | 50 | Digits vanish |";
  const comments = [general("/review"), inline("**WARNING:** Digits vanish."), general(overview)];
  expect(tally(comments)).toEqual({ ...FOUND, noise: ["command", "summary"] });
  expect(tally([general("This breaks every caller.")])).toEqual({ points: 1, found: 0, noise: [] });
});

test("blind flagging scores the better of a finding on every edit and one on the longest", () => {
  const blindOn = (blanket) => {
    const { counts } = gradeOf("location", { ...KEY, blanket }, judgeByLocation(KEY, "LGTM"), false);
    return POINT_METRICS.find(({ name }) => name === "f1").blind(counts);
  };
  expect(blindOn({ points: 3, found: 1, guessed: 0 })).toBe(0.5);
  expect(blindOn({ points: 3, found: 1, guessed: 1 })).toBe(1);
});
