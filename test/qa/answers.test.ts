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
const codeWith = (...names) => ({
  named: (name) => (names.includes(name) ? [item("src/cli.py", name, 200)] : []),
  calleesOf: () => [],
  callersOf: () => [],
});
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

describe("sentences in an answer", () => {
  const LIST = "Answer:\nsrc/app.py::App.start_up\nsrc/cli.py::load";
  test.each([
    "Note that `format_cents` does not need to change, and neither does `round_weight`.",
    "`src/cli.py::other` is not affected.",
    "(I left out `src/cli.py::other`, which only the tests call.)",
    "Both of them are called from `main` in src/main.py:10-20.",
    "Not included: `other`, `more_of_it`",
    "**Note:** `other` was a candidate too",
    "`other` merely forwards its arguments.",
    "Sources:\n- src/app.py:400\n- src/util.py:3",
    "Confidence: high",
    "These stay unchanged:\n- src/cli.py::other\n- src/cli.py::more",
  ])("cost nothing after the list: %j", (note) => expect(scoreOf(`${LIST}\n\n${note}`)).toBe(1));

  const code = codeWith("start_up", "load", "other", "subject");
  test.each([
    ["It is called by `App.start_up` (src/app.py:102) and by `load` in src/cli.py.", 1],
    ["Answer: The two are `App.start_up` and `load` in `src/cli.py`. `other` does not call it.", 1],
    ["`App.start_up` passes `max_size` to it, and so does cli.load, but `other` never does.", 1],
    ["It is called by `App.start_up`, and not by `load` in src/cli.py.", 2 / 3],
    ["It is called by `App.start_up`, by `other` and by `load` in src/cli.py.", 0.8],
    ["Neither `App.start_up` nor `cli.load` calls it.", 0],
  ])("are the answer where there is no list: %j", (answer, score) =>
    expect(overlap(KEY, answer, code).score).toBeCloseTo(score),
  );
});

describe("a chain of calls", () => {
  const wanted = ["first", "second", "third"].map((name, at) => item("a.py", name, 20 * at + 1));
  test.each([
    ["Answer:\na.py::first\na.py::second\na.py::third", 1],
    ["Answer: first -> second -> third", 1],
    ["Answer: `third` ← `second` ← `first`", 1],
    ["It goes to `first`, which calls `second`, and that calls `third`.", 1],
    ["`third` is called by `second`, which is called by `first`.", 1],
    ["`second` is called from `first`, and it calls `third`.", 1],
    ["`first` is called by `second`, which is called by `third`.", 1 / 3],
    ["`first` calls `second` when no plan is cached, and that calls `third` if the file is not found.", 1],
    ["Answer:\nWhen no plan is cached, the chain is:\na.py::first\na.py::second\na.py::third", 1],
    ["It goes to `first`, which calls `second`, and that calls `third`.\n\nSources:\n- a.py:45", 1],
    ["Answer:\na.py::second\na.py::first\na.py::third", 2 / 3],
    ["Answer:\na.py::third\na.py::second\na.py::first", 1 / 3],
    ["Answer:\nthird\nsecond\nfirst\nsecond\nthird", 1 / 3],
  ])("counts only in its order: %j", (answer, score) => {
    for (const sort of ["flow", "path"]) expect(scoreOf(answer, { sort, wanted, given: [] })).toBeCloseTo(score);
    expect(scoreOf(answer, { sort: "relies-on", wanted, given: [] })).toBe(1);
  });
});

test.each([
  ["value", "a-b", "Result: returns `'a-b'`", true],
  ["value", "a-b", "**Result:** a-b", true],
  ["value", "a-b", "Result:\n```\na-b\n```", true],
  ["value", "a-b", 'It returns "a-b".', true],
  ["value", "a-b", 'Result: "a-b-"', false],
  ["value", "a-b", 'Result: "x a-b y"', false],
  ["value", "a-b", 'Result: "a-b" or "ab"', false],
  ["value", "a-b", 'It looks like "a-b".\nResult: "ab"', false],
  ["value", "12", "Result: 12 (an int)", true],
  ["value", "12", "Result: 12.5", false],
  ["value", "12", "Result: 12; no error", true],
  ["value", "12", "Result: 13, since 12 items are there already", false],
  ["value", "True", "Result: returns False (True would need a flag)", false],
  ["error-type", "KeyError", "Result: returns None; the KeyError is swallowed", false],
  ["error-type", "KeyError", "It raises `KeyError` when the name is not known.", true],
  ["error-type", "BadValue", "Result: raises `app.BadValue` (a ValueError): too long", true],
  ["error-type", "KeyError", "Result: ValueError, made from a KeyError", false],
  ["error-type", "KeyError", "It does not raise `KeyError`.", false],
  ["error-message", 'no such key "a"', "Result: Error: `No such key 'a'`", true],
  ["error-message", "port is not valid", "It fails with: port is not valid.", true],
  ["error-message", "port is not valid", "Result: an error about the port", false],
])("the %s %j is given by %j: %s", (is, text, said, isRight) => {
  const key = { wanted: [item("a.py", "check", 1)], given: [], result: { is, text } };
  expect(scoreOf(`${said}\nAnswer:\na.py::check`, key)).toBe(isRight ? 1 : 0.5);
});

test.each([
  ["Answer:\nconfig.py:41\na.py::check", 1],
  ["Answer:\n- config.py:40-44 (definition)\n- a.py::check", 1],
  ["Answer:\nconfig.py::max_tries\na.py::check", 1],
  ["`--tries` is defined at config.py:40, and it takes effect in `check`.", 1],
  ["Answer:\nconfig.py:90\na.py::check", 0.5],
  ["Answer:\nconfig.py:1-900\na.py::check", 0.5],
])("a definition is given by its lines or its name: %j", (answer, score) => {
  const definition = { ...item("config.py", "--tries", 40, "file", ["max_tries"]), isDefinition: true };
  const key = { wanted: [definition, item("a.py", "check", 1)], given: [] };
  expect(overlap(key, answer, codeWith("check")).score).toBeCloseTo(score);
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
