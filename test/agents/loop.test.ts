import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { calling, costing, FIX, fixing, scriptedBench } from "../support/bench.ts";
import { suite } from "../support/needs.ts";
import { folder, writeFiles } from "../support/repo.ts";

const LEGACY = Buffer.from("caf\xe9\r\none\r\ntwo\r\n", "latin1");
const open = scriptedBench({ files: { "legacy.txt": LEGACY } });
const resultsOf = ({ events }) => events.filter(({ type }) => type === "tool-result");

describe("loop", () => {
  test.each(["openai/gpt-5", "anthropic/claude-sonnet-4-5", "google/gemini-2.5-pro"])(
    "resolves a task with its tools, on %s",
    async (model) => {
      using it = await open(
        calling(
          ["search", { pattern: "a - b" }],
          ["read", { path: "src/add.js", line: null }],
          ["edit", { path: "src/add.js", old: "a - b", new: "a + b" }],
          ["shell", { command: "node -p 'require(`./src/add.js`).add(2, 3)'" }],
          ["finish", { answer: "It adds now." }],
        ),
      );
      const attempt = await it.attempt(`loop:${model}`);
      expect(attempt).toMatchObject({
        score: 1,
        ending: { how: "finished" },
        tokens: it.model.served,
        run: { version: "2" },
      });
      const line = "exports.add = (a, b) => a - b;\n";
      expect(resultsOf(attempt).map(({ text }) => text)).toEqual([
        `src/add.js:1:${line}`,
        `1\t${line}`,
        "Wrote src/add.js.",
        "5\n",
        "It adds now.",
      ]);
      expect(it.model.calls[0].text).toContain("Make add add");
      expect(JSON.stringify(it.model.calls[0].body.tools)).not.toMatch(/anyOf|maxLength|maximum/);
    },
  );

  test("nonsense is told to the model, and ends as a graded attempt", async () => {
    using it = await open(
      calling(
        ["teleport", {}],
        ["shell", "{not json"],
        ["read", { path: "no/such\0file" }],
        ["read", { path: "missing.js" }],
        ["edit", { path: "src/add.js", old: "a", new: "b" }],
        ["search", { pattern: "(" }],
        ["shell", { command: "sleep 60", seconds: "1" }],
      ),
    );
    const attempt = await it.attempt("loop:openai/m");
    expect(resultsOf(attempt).map(({ failed }) => failed)).toEqual(Array(7).fill(true));
    expect(attempt).toMatchObject({ outcome: "graded", reason: "empty-patch" });
  });

  test("an edit keeps a file's encoding and line ends, and takes its text literally", async () => {
    using it = await open(
      calling(
        ["edit", { path: "legacy.txt", old: "one\ntwo", new: "$&\n$(x)" }],
        ["shell", { command: "base64 <legacy.txt" }],
      ),
    );
    const [, { text }] = resultsOf(await it.attempt("loop:openai/m"));
    expect(Buffer.from(text, "base64").toString("latin1")).toBe("caf\xe9\r\n$&\r\n$(x)\r\n");
  });

  test.each([
    ["step-limit", { steps: 3 }, 3],
    ["cost-limit", { dollars: 0.25 }, 3],
  ])("at its %s, what it left is graded", async (how, limits, calls) => {
    using it = await open(() => ({ tool: { name: "shell", input: { command: FIX } }, tokens: costing(0.1) }), {
      limits,
    });
    expect(await it.attempt("loop:openai/m")).toMatchObject({ score: 1, ending: { how }, usage: [{ calls }] });
  });

  test("at its time limit, what it left is graded", async () => {
    using it = await open(calling(["shell", { command: `${FIX}; sleep 600`, seconds: 600 }]), {
      limits: { seconds: 5 },
    });
    expect(await it.attempt("loop:openai/m")).toMatchObject({ score: 1, ending: { how: "time-limit" } });
  });

  test("when the context is full it drops old output, and with nothing left to drop that is its result", async () => {
    const tooLong = { status: 400, body: { error: { message: "This exceeds the available context size." } } };
    const script = calling(["shell", { command: "seq 2000" }], ["shell", { command: FIX }]);
    const fits = ({ model, text, results }) => ({ m: text.length < 8000, n: results === 0, tiny: false })[model];
    using it = await open((call) => (fits(call) ? script(call) : tooLong));
    expect(await it.attempt("loop:openai/m")).toMatchObject({ score: 1, ending: { how: "finished" } });
    expect(await it.attempt("loop:openai/n")).toMatchObject({ score: 0, ending: { how: "context-limit" } });
    expect(await it.attempt("loop:openai/tiny")).toMatchObject({ score: null, reason: "context-too-small" });
  });

  test("with a context size in its settings, it drops output before the server objects", async () => {
    const long = ["shell", { command: "seq 1000" }];
    using it = await open(calling(long, long, long, long), {
      models: { small: { model: "openai/m", contextTokens: 4000 } },
    });
    expect((await it.attempt("loop:small")).run.model).toMatchObject({ id: "m", contextTokens: 4000 });
    expect(Math.max(...it.model.calls.map(({ text }) => text.length))).toBeLessThan(12_000);
  });

  test("signed reasoning goes back to OpenRouter, and an unknown Anthropic model gets room to write", async () => {
    const details = [{ type: "reasoning.encrypted", data: "signed" }];
    const wrap = (reply) => ({
      ...reply,
      choices: reply.choices?.map((one) => ({ ...one, message: { ...one.message, reasoning_details: details } })),
    });
    using it = await open((call) => ({ ...fixing(call), wrap }));
    for (const model of ["openai/m", "anthropic/other"]) await it.attempt(`loop:${model}`);
    expect(it.model.calls[1].body.messages.at(-2).reasoning_details).toEqual(details);
    expect(it.model.calls[2].body.max_tokens).toBe(32_000);
  });

  test("each attempt gets replies of its own, and --fresh new ones", async () => {
    using it = await open(fixing);
    await it.run("loop:openai/m", { attempts: 2 });
    await it.run("loop:openai/m", { attempts: 2 });
    expect(it.model.calls.length).toBe(4);
    await it.run("loop:openai/m", { fresh: true });
    expect(it.model.calls.length).toBe(6);
  });
});

describe("a bare model", () => {
  test("is one call, whose reply is the patch", async () => {
    const patch =
      "--- a/src/add.js\n+++ b/src/add.js\n@@ -1 +1 @@\n-exports.add = (a, b) => a - b;\n+exports.add = (a, b) => a + b;\n";
    using it = await open(() => ({ text: `Here it is:\n\`\`\`diff\n${patch}\`\`\`` }));
    expect(await it.attempt("openai/m", { unsandboxed: false })).toMatchObject({ score: 1, usage: [{ calls: 1 }] });
    expect(it.model.calls[0].tools).toEqual([]);
  });
});

suite("loop in the sandbox", ["bubblewrap"], () => {
  test("no tool reads or writes outside, by a path or by a link", async () => {
    const file = join(writeFiles(folder(), { "notes.txt": "private" }), "notes.txt");
    using it = await open(
      calling(
        ["shell", { command: `ln -s '${file}' link; env` }],
        ["read", { path: file }],
        ["read", { path: "link" }],
        ["edit", { path: "link", new: "changed" }],
      ),
    );
    const [shell, ...rest] = resultsOf(await it.attempt("loop:openai/m"));
    expect(shell.text).not.toContain("OPENAI");
    expect(rest.map(({ failed }) => failed)).toEqual([true, true, true]);
    expect(readFileSync(file, "utf8")).toBe("private");
  });
});
