import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claudeCode } from "../../src/agents/programs/claude-code.ts";
import { codex } from "../../src/agents/programs/codex.ts";
import { geminiCli } from "../../src/agents/programs/gemini-cli.ts";
import { NO_TOKENS } from "../../src/domain/usage.ts";
import { Ledger } from "../../src/models/ledger.ts";
import { Meter } from "../../src/models/meter.ts";
import { Prices } from "../../src/models/prices.ts";
import { listen, modelServer, withVariables } from "../support/model-server.ts";
import { library, ROOT } from "../support/product.ts";
import { folder } from "../support/repo.ts";

const TOKENS = { ...NO_TOKENS, input: 101_010, cacheRead: 1000, cacheWrite: 10, output: 1 };

test("every model that an agent program chooses by default or by a short name has a price", async () => {
  const prices = await Prices.load({});
  for (const { vendor, aliases } of [claudeCode, codex, geminiCli]) {
    for (const id of Object.values(aliases))
      expect(prices.cost({ provider: vendor, id }, TOKENS), id).toBeGreaterThan(0);
  }
  // Claude Code reports this cost for the same tokens.
  expect(prices.cost({ provider: "anthropic", id: "claude-opus-5-6" }, TOKENS)).toBeCloseTo(0.40027, 9);
  expect(prices.cost({ provider: "openai", id: "gpt-6.3-astra" }, TOKENS)).toBeCloseTo(0.80054, 9);
});

test("the hosted models that the docs and examples name have a price, and are not retired", async () => {
  const prices = await Prices.load({});
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const files = ["README.md", "examples/weekly-benchmark.yml", ...pages.map((name) => join("docs", name))];
  const text = files.map((file) => readFileSync(join(ROOT, file), "utf8")).join("\n");
  const named = [...text.matchAll(/\b(openai|anthropic)\/((?:gpt|claude)-[\w.-]*\w)/g)];
  expect(named.length).toBeGreaterThan(5);
  for (const [, provider, id] of named) {
    expect(id).not.toMatch(/^(gpt-5|gpt-5-mini|claude-sonnet-4-5)$/);
    expect(prices.cost({ provider, id }, TOKENS), id).not.toBeNull();
  }
});

describe("a price that the built-in list lacks", () => {
  const models = [{ id: "gpt-99", match: { equals: "gpt-99" }, prices: { input_mtok: 1, output_mtok: 2 } }];
  const LIST = JSON.stringify([{ id: "openai", name: "OpenAI", api_pattern: "", models }]);

  /** The costs of a call to each model, each in a command of its own, and the number of downloads. */
  async function costsWith(list, ids) {
    let downloads = 0;
    using site = await listen(
      createServer((_request, response) => {
        downloads++;
        response.end(list);
      }),
    );
    using server = await modelServer(() => ({ text: "Hi", tokens: { input: 1000, cacheRead: 0, output: 500 } }));
    using _ = withVariables(server.env);
    const cache = folder();
    const costs = [];
    for (const [sample, id] of ids.entries()) {
      const model = await library({ priceList: site.url }, { cache }).model(`openai/${id}`);
      await model.text({ prompt: "Hi" }, { sample: sample + 1 });
      costs.push(model.usage()[0].cost);
    }
    return { costs, downloads };
  }

  test("is downloaded once, and only when it is needed", async () => {
    expect(await costsWith(LIST, ["gpt-6-luna"])).toMatchObject({ downloads: 0 });
    expect(await costsWith(LIST, ["gpt-99", "gpt-99", "gpt-98"])).toEqual({
      costs: [0.002, 0.002, null],
      downloads: 1,
    });
  });

  test.each(["<html>", '[{"id": "openai", "models": [7]}]'])("stays unknown where the download is %s", async (list) => {
    expect(await costsWith(list, ["gpt-99"])).toEqual({ costs: [null], downloads: 1 });
  });

  test("is taken from a program that knows it, while a known one stands", () => {
    const meter = new Meter(new Ledger(), () => {});
    const call = { ...TOKENS, calls: 1, basis: "metered" };
    const unpriced = { ...call, model: "a/new", cost: null, standIn: 9 };
    meter.replay([unpriced, { ...unpriced }, { ...call, model: "a/old", cost: 1 }], 0);
    for (const model of ["a/new", "a/old"]) meter.adoptCost(model, 3);
    expect(meter.usage).toMatchObject([
      { model: "a/new", calls: 2, cost: 3, basis: "reported" },
      { model: "a/old", cost: 1, basis: "metered" },
    ]);
  });
});

test("Gemini CLI's advice on logging in names the licence that it needs, and the key", () => {
  expect(geminiCli.login.help).toMatch(/Code Assist.*GEMINI_API_KEY/);
});
