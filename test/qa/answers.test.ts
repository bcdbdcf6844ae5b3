import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seeded } from "../../src/common/random.ts";
import { Ending } from "../../src/domain/attempt.ts";
import { share } from "../../src/domain/metric.ts";
import { checkCitations, citationsIn, citationText } from "../../src/kinds/qa/judging/citations.ts";
import { overlap } from "../../src/kinds/qa/judging/overlap.ts";
import { qa } from "../../src/kinds/qa/qa.ts";
import { estimates } from "../../src/report/estimate.ts";
import { Repo } from "../support/repo.ts";

const item = (path, name, startLine, isOnlyIn = "repository", aliases = []) => ({
  path,
  name,
  startLine,
  endLine: startLine + 9,
  isOnlyIn,
  aliases,
});
const KEY = {
  wanted: [item("src/app.py", "App.start_up", 100, "repository", ["inner"]), item("src/cli.py", "load", 200, "file")],
  given: [item("src/app.py", "subject", 10)],
};
const scoreOf = (answer, key = KEY) => overlap(key, answer).score;

describe("an exact answer", () => {
  test.each([
    "Not `App.stop` in src/app.py, as I first thought.\n\nAnswer:\nsrc/app.py::App.start_up\nsrc/cli.py::load",
    "**Answer:**\r\n- `src/app.py::App.start_up` — it calls `subject` and helper_two\r\n- `./src/cli.py::load()`\r\n",
    "## Answer\n```\n/work/repo/src/app.py::App.start_up\nsrc\\cli.py:load\n```",
    "Answer: src/app.py::start_up, src/cli.py::load",
    "1. `App.start_up` (src/app.py:100)\n2. `load` in src/cli.py",
    "Answer:\n- App.start_up (`src/app.py`, lines 100-109)\n- cli.load",
    "src/app.py:\n  - start_up\nsrc/cli.py:\n  - load",
    "Answer:\nsrc/app.py:101-104\nsrc/cli.py:200",
    '["src/app.py::App.start_up", {"path": "src/cli.py", "name": "load"}]',
    "Answer:\nsrc/app.py::App.start_up.inner\nsrc/app.py::inner\nsrc/cli.py::load\nsrc/app.py::subject\ntests/test_a.py::test_it",
    "Answer:\nsrc/app.py::(*App).start_up\nsrc/cli.py::load\n\nThese are all of them, as far as I can see.",
    "Answer:\n`src/app.py`::`App::start_up`\n[src/cli.py::load](https://example.org/src/other.py#L1)",
    "Answer:\nsrc/app.py::Shop\\Web\\App::start_up\nsrc/cli.py::load\nDone.",
    "Answer:\nsrc/app.py::App<Key, Map<A, B>>::start_up\nsrc/cli.py::load\nNote: I left out the tests.",
    "Answer:\nsrc/app.py::<App as Service>::start_up\nsrc/cli.py::load",
    "Answer:\n| File | Function |\n|---|---|\n| src/app.py | App.start_up |\n| src/cli.py | load |",
  ])("is read whole from %j", (answer) => expect(scoreOf(answer)).toBe(1));

  test.each([
    ["", 0],
    ["Answer:\nsrc/app.py::App.start_up", 2 / 3],
    ["Answer:\nsrc/app.py::App.start_up\nsrc/cli.py::load\nsrc/cli.py::other", 0.8],
    ["Answer:\nstart_up\nload", 0.5],
    ["Answer:\nsrc/cli.py::App.start_up\nsrc/app.py::load", 0],
    ["Answer:\nsrc/app.py\nsrc/cli.py", 0],
    ["Answer:\nsrc/app.py:1-900\nsrc/cli.py:1-900", 0],
    ["src/app.py::App.start_up\nsrc/cli.py::load\nAnswer:\nsrc/cli.py::other", 0],
  ])("%j scores %d", (answer, score) => expect(scoreOf(answer)).toBeCloseTo(score));

  test("a method is told from another of its name by its class, and a constructor is its class", () => {
    const key = {
      wanted: [item("a.ts", "Node.#walk", 1, "holder"), item("a.ts", "Tree.constructor", 50, "holder", ["Tree"])],
      given: [],
    };
    expect(scoreOf("Answer:\na.ts::Node.#walk\na.ts::Tree", key)).toBe(1);
    for (const making of ["Tree.new", "Tree.<init>"]) expect(scoreOf(`a.ts::Node.#walk\na.ts::${making}`, key)).toBe(1);
    expect(scoreOf("Answer:\na.ts::Leaf.#walk\na.ts::constructor", key)).toBe(0);
  });

  test("listing everything fails, however the list is written", () => {
    const names = ["App.start_up", "load", ...Array.from({ length: 60 }, (_, at) => `other_${at}`)];
    const forms = [
      (name) => name,
      (name) => `\`${name}\``,
      (name) => `src/cli.py::${name}`,
      (name) => `${name} (src/app.py)`,
    ];
    const marks = ["\n", ", ", " ", ",", ".", " | ", " - ", ": ", "\n- ", " and ", "/", "::"];
    fc.assert(
      fc.property(
        fc.constantFrom(...forms),
        fc.constantFrom(...marks),
        fc.shuffledSubarray(names, { minLength: names.length }),
        (form, mark, all) => {
          // A list of which only the first entry is read is one guess, and no better.
          const isFirstRight = !all[0].startsWith("other");
          expect(scoreOf(`Answer:\n${all.map(form).join(mark)}`)).toBeLessThanOrEqual(isFirstRight ? 2 / 3 : 0.25);
        },
      ),
      { seed: 1, numRuns: 600 },
    );
  });

  test("any text gets a score from 0 to 1", () => {
    const pieces = fc.constantFrom(
      "Answer:",
      "\n",
      "src/app.py",
      "::",
      "`",
      "(",
      ")",
      "[",
      "null",
      "]",
      ":12",
      "load",
      " ",
      ",",
      "é",
    );
    fc.assert(
      fc.property(
        fc.array(pieces, { maxLength: 30 }),
        (parts) => scoreOf(parts.join("")) >= 0 && scoreOf(parts.join("")) <= 1,
      ),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe("citations", () => {
  test.each([
    ["see `src/a.py:3-5`, and ./b.ts#L2-L4.", ["src/a.py:3-5", "./b.ts:2-4"]],
    ["In `src/a.py` (lines 3–5), and at lines 7 to 8 of `b.go`", ["src/a.py:3-5", "b.go:7-8"]],
    ["```3:5:src/a.py\nx\n```", ["src/a.py:3-5"]],
    ["app/[id]/page.tsx:1 and src/a.py::A.b", ["app/[id]/page.tsx:1", "src/a.py::A.b"]],
    ["response.json(), a.py.b, https://example.org/a/b.py and line 12", []],
  ])("in %j", (text, cited) => expect(citationsIn(text).map(citationText)).toEqual(cited));

  test("are real only if the commit has the file, the lines and the name", async () => {
    const repo = new Repo();
    repo.commit("Start", {
      "src/a.py": "def one():\n    pass\n",
      "app.py": "x\n",
      "deep/app.py": "x\n".repeat(9),
      "é/ü.py": "x\n",
    });
    const text =
      "a.py:1-2 ../project/src/a.py:2 src/a.py::one app.py:9 é/ü.py:1 Node.js src/a.py:3 src/a.py:0 src/a.py:1-9 src/a.py::two lib/a.py b.py:1";
    const checked = await checkCitations(citationsIn(text), await repo.repository.tree("HEAD"));
    expect(checked.filter(({ flaw }) => flaw).map(citationText)).toEqual([
      "src/a.py:3",
      "src/a.py:0",
      "src/a.py:1-9",
      "src/a.py::two",
      "lib/a.py",
      "b.py:1",
    ]);
    expect(checked).toHaveLength(11);
  });
});

test("the interval of a mean score holds the true mean 95 times in 100, and is narrower than that of passes and failures", () => {
  const metric = { ...share("score", ["score"], ["questions"]), isMean: true };
  const random = seeded(1);
  const intervalOf = (values) =>
    estimates(
      [metric],
      values.map((score) => ({ task: { change: "same" }, grade: { counts: { score, questions: 1 } } })),
    ).score;
  const draws = [
    [0.65, () => 0.5 + 0.3 * random()],
    [0.72, () => (random() < 0.1 ? 0 : 0.8)],
    [0.3, () => Number(random() < 0.3)],
    [0.25, () => random() ** 3],
  ];
  for (const [truth, draw] of draws) {
    for (const length of [8, 48]) {
      const intervals = Array.from({ length: 500 }, () => intervalOf(Array.from({ length }, draw)));
      expect(intervals.filter(({ low, high }) => low <= truth && truth <= high).length).toBeGreaterThanOrEqual(465);
    }
  }
  const { low, high } = intervalOf(Array.from({ length: 48 }, draws[0][1]));
  expect(high - low).toBeLessThan(0.12);
});

test.each(Ending.shape.how.options)("an agent's last words are in doubt unless it came to answer: %s", async (how) => {
  const { hasFailed = false } = await qa.collect({ reply: "Let me look at the store.", ending: { how } });
  expect(hasFailed).toBe(!["finished", "output-limit"].includes(how));
});
