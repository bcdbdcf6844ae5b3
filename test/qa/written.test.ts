import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hashData } from "../../src/common/hash.ts";
import { costing } from "../support/bench.ts";
import { issue, PROJECT, TOKEN } from "../support/forge-data.ts";
import { githubServer } from "../support/github-server.ts";
import { gitlabServer } from "../support/gitlab-server.ts";
import { keysOf, shop, withQaModel } from "../support/qa-bench.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";
import { answering, promptOf, questionOf, quotedIn } from "../support/review-model.ts";

const repo = shop();
const FINE = { unsupported: [], isComplete: true, isClear: true, reason: "Fine." };
/** Words that no other text has. */
const wordsFor = (text) =>
  hashData(text)
    .replace(/\d/g, (digit) => "ghijklmnop"[digit])
    .match(/.{8}/g)
    .slice(0, 3)
    .join(" ");

/** A model that writes a new question each time, and cites the first two sources that it is shown. */
function writing(call) {
  const prompt = promptOf(call);
  const [question = ""] = quotedIn(prompt, "question");
  const places = quotedIn(prompt, "source").map((text) => /^\S+/.exec(text)[0]);
  const answers = {
    question: {
      question: `${/start with the word "(\w+)"/.exec(prompt)?.[1]} is ${wordsFor(prompt)} about the price?`,
    },
    answer: { answer: `First ${wordsFor(question)} (${places[0]}). Then more (${places[1]}).`, missing: [] },
    facts: { facts: [`First ${wordsFor(question)}`, "Then more"] },
    unsupported: FINE,
  };
  return questionOf(call) === "text"
    ? { text: "I do not know." }
    : answers[questionOf(call)] && answering(answers[questionOf(call)]);
}

const open = (script = () => undefined, options = {}) => withQaModel((call) => script(call) ?? writing(call), options);
const build = (it, options = {}) => it.trial.build(repo.path, { kind: "qa", model: "m", ...options });
const asked = (it, name) => it.model.calls.filter((call) => questionOf(call) === name);
function tally(tasks, pattern) {
  const counts = {};
  for (const tag of tasks.flatMap(({ tags }) => tags)) if (pattern.test(tag)) counts[tag] = (counts[tag] ?? 0) + 1;
  return counts;
}
const file = (name, text) => join(writeFiles(folder(), { [name]: text }), name);

describe("questions that a model writes", () => {
  test("are 48, four of each intent, with facts and what they need; a second build asks nothing", async () => {
    using it = await open();
    expect((await build(it, { dryRun: true })).plan.calls).toBeGreaterThan(48 * 7);
    expect(it.model.calls).toEqual([]);
    const { tasks, dropped, hash } = await build(it);
    expect(dropped).toEqual([]);
    expect(tally(tasks, /^(what|why|where|how)$/)).toEqual({ what: 12, why: 12, where: 12, how: 12 });
    expect(Object.values(tally(tasks, /^intent:/))).toEqual(Array(12).fill(4));
    expect(tally(tasks, /^(source|model)/)).toEqual({ "source:model-written": 48, "model-reviewed": 48 });
    const keys = (await keysOf(it.trial)).map(({ key }) => key);
    const { needs } = keys.find((key) => key.needs.functions[0] === "shop/cart.py::price");
    expect(needs).toEqual({
      files: ["shop/cart.py", "shop/money.py"],
      functions: ["shop/cart.py::price", "shop/money.py::to_cents"],
      depth: 1,
    });
    expect(tasks.map(({ prompt }) => prompt).join()).not.toContain("Then more");

    const { length } = it.model.calls;
    expect((await build(it)).hash).toBe(hash);
    expect(it.model.calls).toHaveLength(length);
  });

  test("are paid for once by builds that run at the same time, also under different limits", async () => {
    using it = await open();
    await Promise.all([
      build(it, { limit: 2 }),
      build(it, { limit: 2, name: "twin" }),
      build(it, { limit: 3, name: "more" }),
    ]);
    const requests = it.model.calls.map(({ text }) => text);
    expect(requests).toHaveLength(new Set(requests).size);
    expect(it.notes).toContainEqual(expect.stringContaining("Another command on this store"));
  });

  test("keep to the part that --path names", async () => {
    using it = await open(undefined, { settings: { paths: ["shop/cart.py"] } });
    await build(it, { limit: 4 });
    const centres = (await keysOf(it.trial)).map(({ key }) => key.needs.functions[0].split("::")[0]);
    expect(centres).toEqual(Array(4).fill("shop/cart.py"));
  });

  test.each([
    ["no-question", "question", { question: null }],
    ["wrong-category", "question", { question: "Is it so?" }],
    ["unanswerable", "answer", { answer: null, missing: [] }],
    ["bad-citation", "answer", { answer: "It is in shop/money.py:90.", missing: [] }],
    ["bad-citation", "answer", { answer: "It is in shop/__init__.py:1.", missing: [] }],
    ["bad-citation", "answer", { answer: "It just is.", missing: [] }],
    ["unsupported", "unsupported", { ...FINE, unsupported: [2] }],
    ["vague", "unsupported", { ...FINE, isClear: false }],
    ["incomplete", "unsupported", { ...FINE, isComplete: false }],
  ])("are dropped as %s (%#), and the tries are bounded", async (reason, name, answer) => {
    using it = await open((call) => (questionOf(call) === name ? answering(answer) : undefined));
    const { tasks, dropped } = await build(it, { limit: 1 });
    expect([tasks, dropped.map((one) => one.reason)]).toEqual([[], Array(4).fill(reason)]);
    expect(it.notes).toContain(
      "The questions are not evenly spread over the categories: there are only 0 of 1 for what.",
    );
  });

  const remembering = (times) => (call) =>
    questionOf(call) === "verdicts" && times-- > 0
      ? answering({ verdicts: ["stated", "absent"].map((standing, at) => ({ fact: at + 1, standing })) })
      : undefined;

  test.each([
    ["is replaced", 1, 1, { flags: [[]], dropped: 1 }],
    ["is kept with a flag if no better one comes", 1, 99, { flags: [["needs-no-code"]], dropped: 3 }],
    ["is not replaced where all are such", 8, 99, { flags: Array(8).fill(["needs-no-code"]), dropped: 0 }],
  ])("one that needs no code %s", async (_title, limit, times, expected) => {
    using it = await open(remembering(times));
    const { tasks, dropped } = await build(it, { limit });
    expect(tasks.map(({ flags }) => flags)).toEqual(expected.flags);
    expect(dropped.map(({ reason }) => reason)).toEqual(Array(expected.dropped).fill("needs-no-code"));
    expect(it.notes.some((note) => note.includes("may measure memory"))).toBe(times > 1);
  });

  test("a wrong citation is told to the model once, and a near-duplicate is replaced within its category", async () => {
    let questions = 0;
    using it = await open(
      (call) => {
        const prompt = promptOf(call);
        if (questionOf(call) === "answer" && !prompt.includes("no such file"))
          return answering({ answer: "See lib/gone.py:1.", missing: [] });
        if (questionOf(call) !== "question" || ++questions > 2) return undefined;
        return answering({
          question: questions === 1 ? "What rounds the prices of a cart?" : "Why are a cart's prices rounded?",
        });
      },
      { settings: { jobs: 1 } },
    );
    const { tasks, dropped } = await build(it, { limit: 4 });
    expect(dropped.map(({ reason }) => reason)).toEqual(["near-duplicate"]);
    expect(tally(tasks, /^(what|why|where|how)$/)).toEqual({ what: 1, why: 1, where: 1, how: 1 });
  });

  test.each([
    [true, 1],
    [false, 0],
  ])("a third review settles a dispute (fine: %s)", async (isClear, kept) => {
    let reviews = 0;
    using it = await open((call) => {
      if (questionOf(call) !== "unsupported") return undefined;
      return answering({
        ...FINE,
        isClear: quotedIn(promptOf(call), "verdict").length === 2 ? isClear : reviews++ % 2 === 0,
      });
    });
    expect((await build(it, { limit: 1 })).tasks).toHaveLength(kept);
    expect(
      asked(it, "unsupported")
        .slice(0, 3)
        .map((call) => quotedIn(promptOf(call), "verdict").length),
    ).toEqual([0, 0, 2]);
  });

  test("a budget ends the build, and the next goes on from there", async () => {
    using it = await open(
      (call) => ({
        ...(writing(call) ?? answering({ verdicts: [1, 2].map((fact) => ({ fact, standing: "absent" })) })),
        tokens: costing(1),
      }),
      { settings: { jobs: 1 } },
    );
    const stopped = await build(it, { limit: 4, budget: 10 });
    expect([stopped.tasks.length, stopped.spending]).toEqual([1, { budget: 10, spent: 10, stopped: "budget" }]);
    const whole = await build(it, { limit: 4 });
    expect([whole.tasks.length, whole.spending.spent]).toEqual([4, 18]);
  });
});

describe("the code that a model is shown", () => {
  const filler = (count) => Array.from({ length: count }, (_, at) => `        step = ${at}\n`).join("");
  const stub = (name, type) => `    @overload\n    def ${name}(\n        self,\n        value: ${type},\n    ): ...\n`;
  const signing = new Repo();
  signing.commit("Start", {
    "kinds.py": `class Broken(Exception):\n    """It\n    is\n    only\n    a name."""
class Hasher:\n    def digest(self):\n        """It\n        is\n        abstract."""\n        raise NotImplementedError()
class Shape(Protocol):\n    def area(\n        self,\n        unit,\n        scale,\n    ): ...
class Quick(Hasher):\n    def digest(self): return "quickly"\n`,
    "keys.py": `from kinds import Hasher\ndef derive(hasher: Hasher): return hasher.digest()\ndef middle(): return derive(None)\n`,
    "signer.py": `import keys\nclass Signer:\n${stub("sign", "str")}${stub("sign", "bytes")}    def sign(self, value):\n${filler(250)}        return keys.middle()\n`,
    "other.py": `def zebra(): return "stripes"\n`,
  });
  const buildOn = (it, limit) => it.trial.build(signing.path, { kind: "qa", model: "m", limit });

  test("has whole functions, what they run further down, no line twice and no stub", async () => {
    using it = await open();
    await buildOn(it, 8);
    const asking = asked(it, "question").map(promptOf);
    const centres = asking.map((prompt) => /\(([\w.]+), the centre/.exec(prompt)[1]);
    expect(new Set(centres)).toEqual(new Set(["Signer", "Signer.sign"]));
    expect(asking.join()).not.toMatch(/states can `Signer.sign`|does `Signer` get from its input/);
    for (const prompt of [...asking, ...asked(it, "answer").map(promptOf)]) {
      expect(prompt).toContain("return keys.middle()");
      expect(prompt).toContain("quickly");
      expect(prompt).not.toContain("@overload");
      const lines = quotedIn(prompt, "source").flatMap((text) =>
        text.match(/^\d+(?=\t)/gm).map((line) => `${text.split(":")[0]}:${line}`),
      );
      expect(lines).toHaveLength(new Set(lines).size);
    }
  });

  test("grows by what the model says that it lacks, for the reviews too", async () => {
    using it = await open((call) => {
      if (questionOf(call) !== "answer") return undefined;
      const isShown = promptOf(call).includes("stripes");
      return answering({ answer: isShown ? "See other.py:1." : null, missing: ["other.zebra()"] });
    });
    expect((await buildOn(it, 1)).tasks).toHaveLength(1);
    expect(asked(it, "answer")).toHaveLength(2);
    expect(promptOf(asked(it, "unsupported")[0])).toContain("stripes");
  });
});

describe("what people ask", () => {
  const long = (text) => `${text}\n${"More words. ".repeat(100)}`;
  const BODIES = [
    long("algo-impl"),
    long("algo-impl too"),
    long("purpose"),
    long("licence"),
    long("licence too"),
    "purpose, but short",
  ];
  function reading(call) {
    const [text] = quotedIn(promptOf(call), "issue");
    if (questionOf(call) === "intents")
      return answering({
        intents: [{ title: "Licence terms", category: "what", asks: "which terms apply", questions: [1, 2, 9] }],
      });
    if (!text) return undefined;
    const topic = text.split("\n")[2];
    const intent = /algo-impl|purpose/.exec(topic)?.[0] ?? null;
    return answering({
      questions: [{ question: `Asked ${topic}?`, template: `Asked ${topic} of {subject}?`, intent }],
    });
  }
  const expectMix = (built, it) => {
    const rows = built.tables[0].rows
      .filter(({ questions }) => questions > 0)
      .map(({ intent, share }) => [intent, share]);
    expect(rows).toEqual([
      ["licence-terms (new)", 0.4],
      ["purpose", 0.2],
      ["algo-impl", 0.4],
    ]);
    expect(tally(built.tasks, /^intent:/)).toEqual({
      "intent:algo-impl": 2,
      "intent:licence-terms": 2,
      "intent:purpose": 1,
    });
    expect(asked(it, "question").map(promptOf).join()).toMatch(/Asked licence of `\w+`\?/);
  };

  test("is read from a spreadsheet's tickets, shown, and used as templates and as the mix", async () => {
    const tickets = file(
      "tickets.csv",
      `\uFEFFSummary;Description\r\n${BODIES.map((body) => `A title;"${body}"\r\n`).join("")};\r\n`,
    );
    using it = await open(reading, { settings: { qa: { tickets, mix: "issues" } } });
    await build(it, { limit: 5 });
    expectMix(await it.trial.tasks("qa"), it);
  });

  test.each([
    ["github", githubServer],
    ["gitlab", gitlabServer],
  ])("is read from %s, past the first page", async (type, serve) => {
    const short = Array.from({ length: 110 }, (_, at) => issue(100 + at, { createdAt: "2025-02-01T00:00:00Z" }));
    using forge = await serve({ pulls: [], issues: [...BODIES.map((body, at) => issue(at + 1, { body })), ...short] });
    const settings = { qa: { mix: "issues" }, forge: { type, url: forge.url, project: PROJECT } };
    using it = await open(reading, { settings, variables: { GITHUB_TOKEN: TOKEN, GITLAB_TOKEN: TOKEN } });
    expectMix(await build(it, { limit: 5 }), it);
  });

  test("cannot be the mix where there are no issues", async () => {
    using it = await open(undefined, { settings: { qa: { mix: "issues" } } });
    await expect(build(it)).rejects.toMatchObject({ code: "no-issues" });
  });
});

describe("a user's own", () => {
  const ROWS = [
    { question: "How is a price made?", answer: "In shop/cart.py:99.", facts: ["It is in cents"] },
    { Question: "Why cents?", Answer: "To be exact.", Intent: "Design rationale" },
    { question: "Where is the price of an order added up?" },
  ];
  const questions = () => file("own.jsonl", ROWS.map((row) => JSON.stringify(row)).join("\n"));

  test("questions need no model if they have answers, and a model completes the rest", async () => {
    using it = await open(undefined, { settings: { qa: { questions: questions() } } });
    const alone = await build(it, { model: undefined });
    expect(alone.tasks.map(({ tags, flags }) => [...tags, ...flags])).toEqual([
      ["source:own", "how", "broken-citation"],
      ["source:own", "why", "intent:design-rationale"],
    ]);
    expect([alone.dropped.map(({ reason }) => reason), it.model.calls]).toEqual([["no-answer"], []]);
    await build(it);
    expect((await keysOf(it.trial)).map(({ key }) => key.facts.length)).toEqual([1, 2, 2]);
    const mixed = await build(it, { sources: ["own", "computed", "model"], limit: 7 });
    expect(tally(mixed.tasks, /^source:/)).toEqual({
      "source:own": 3,
      "source:computed": 2,
      "source:model-written": 2,
    });
  });

  test("templates join ours, and can bring an intent", async () => {
    const templates = file("t.csv", "template,intent\nWhat may {subject} leak?,Secrets\n");
    using it = await open(undefined, { settings: { qa: { templates } } });
    expect(tally((await build(it, { limit: 16 })).tasks, /Secrets/)).toEqual({ "intent:Secrets": 1 });
    expect(asked(it, "question").map(promptOf).join()).toMatch(/What may `\w+` leak\?/);
  });

  test.each([
    ["templates", "t.csv", "template,intent\nWhat of it?,purpose\n", "line 2: template: it must hold {subject}"],
    ["questions", "q.csv", 'question\n"Open', "is not valid CSV"],
    ["questions", "q.jsonl", '{"question": "A?", "category": "who"}', "line 1: category"],
    ["tickets", "t.jsonl", "", "holds no rows"],
  ])("a wrong file of %s is refused before any call", async (setting, name, text, message) => {
    using it = await open(undefined, { settings: { qa: { [setting]: file(name, text) } } });
    await expect(build(it)).rejects.toMatchObject({ code: "bad-rows", message: expect.stringContaining(message) });
    expect(it.model.calls).toEqual([]);
  });
});
