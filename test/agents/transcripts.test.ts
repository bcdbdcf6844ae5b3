import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { OutputLines } from "../../src/agents/hosting/output-lines.ts";
import { toAtif } from "../../src/formats/atif/to-atif.ts";
import { Atif, exportedAtif } from "../support/atif.ts";
import { FIX, fixing, scriptedBench } from "../support/bench.ts";
import { cli } from "../support/product.ts";

const open = scriptedBench();

test("attempts export as ATIF, with each reply's tokens on its step", async () => {
  using it = await open(fixing);
  await it.run(["gold", "loop:anthropic/claude-sonnet-4-5", "cmd:echo ../hello"]);
  const [loop, command] = await exportedAtif(it);
  expect(loop).toMatchObject({
    agent: { name: "loop", model_name: "anthropic/claude-sonnet-4-5" },
    steps: [
      { source: "user", message: expect.stringContaining("Make add add") },
      {
        source: "agent",
        tool_calls: [{ function_name: "shell", arguments: { command: FIX } }],
        observation: { results: [{ content: "(no output)" }] },
        metrics: { prompt_tokens: 1000, cached_tokens: 300, completion_tokens: 50, extra: { cache_write_tokens: 100 } },
      },
      { source: "agent", message: "Done.", metrics: { prompt_tokens: 1001 } },
    ],
    final_metrics: { total_prompt_tokens: 2001, total_completion_tokens: 100, total_cached_tokens: 600 },
    extra: { score: 1 },
  });
  expect(command.steps).toMatchObject([{ source: "user" }, { source: "agent", message: "../hello" }]);

  expect((await cli(it.cwd, ["export", "fix", "--format", "atif", "--output", "out"])).stdout).toContain(
    "2 transcripts",
  );
  const files = readdirSync(`${it.cwd}/out`, { recursive: true }).filter((path) => path.endsWith(".json"));
  expect(files.map((path) => path.split("/")[1])).toEqual(Array(2).fill(`${it.addTask}.1.json`));
  expect((await cli(it.cwd, ["tasks", "fix", it.addTask, "--logs"])).stdout).toContain("[call shell]");
});

test("any order of events is valid ATIF, and loses no token and no result", () => {
  const id = fc.constantFrom("a", "b", "c");
  const usage = { model: "m", calls: 1, input: 7, cacheRead: 0, cacheWrite: 0, output: 1, reasoning: 0, cost: null };
  const event = fc.oneof(
    fc.record({
      type: fc.constantFrom("prompt", "message", "reasoning", "note", "stdout", "stderr"),
      text: fc.string(),
    }),
    fc.record({ type: fc.constant("tool-call"), id, name: fc.string(), input: fc.jsonValue({ maxDepth: 1 }) }),
    fc.record({ type: fc.constant("tool-result"), id, text: fc.string(), failed: fc.boolean() }),
    fc.constant({ type: "usage", usage, fate: "used" }),
  );
  fc.assert(
    fc.property(fc.array(event, { minLength: 1, maxLength: 20 }), (events) => {
      const timed = events.map((one) => ({ ...one, at: "2025-01-01T00:00:00.000Z" }));
      const written = toAtif({ spec: { scaffold: "s" } }, { task: "t", number: 1, grades: [] }, timed, []);
      const { steps } = Atif.parse(JSON.parse(JSON.stringify(written)));
      const number = (type) => events.filter((one) => one.type === type).length;
      expect(steps.reduce((sum, { metrics }) => sum + (metrics?.prompt_tokens ?? 0), 0)).toBe(7 * number("usage"));
      expect(steps.flatMap(({ observation }) => observation?.results ?? []).length).toBe(number("tool-result"));
    }),
  );
});

test("output comes in whole lines, wherever its chunks end", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom("a", "é", "🙂", "\n") }),
      fc.integer({ min: 1, max: 5 }),
      (text, size) => {
        const pieces = [];
        const lines = new OutputLines((_stream, piece) => pieces.push(piece));
        const bytes = Buffer.from(text);
        for (let at = 0; at < bytes.length; at += size) lines.add("stdout", bytes.subarray(at, at + size));
        expect(pieces.every((piece) => piece.endsWith("\n"))).toBe(true);
        lines.end();
        expect(pieces.join("")).toBe(text);
      },
    ),
  );
});
