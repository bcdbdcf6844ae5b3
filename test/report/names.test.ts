import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Repotrial } from "../../src/index.ts";
import { ranksOf } from "../../src/report/ranks.ts";
import { shortener } from "../../src/report/short-names.ts";
import { Store } from "../../src/store/store.ts";
import { folder } from "../support/repo.ts";
import { fixReport, passing, storeScores } from "../support/scores.ts";

const command = (model, turns = 40) =>
  `/opt/team/bin/our-agent --temperature 0.2 --max-turns ${turns} --retries 3 --model ${model} --config agents/team/default-profile.yaml --non-interactive`;

test.each([56, 26])("a name of %i characters keeps each word in which it differs", (width) => {
  const variants = ["large", "small"].flatMap((model) => [40, 80].map((turns) => [model, turns]));
  const shorten = shortener(
    variants.map(([model, turns]) => command(model, turns)),
    width,
  );
  for (const [model, turns] of variants)
    expect(shorten(command(model, turns))).toMatch(new RegExp(`${turns} .*${model}`));
});

test("names fit their width, short ones stay as they are, and no two look alike", () => {
  const piece = fc.constantFrom("a", "b", " ", "  ", "/", "…", " (2)", "\u200b", "😀", "--model ", "x".repeat(30));
  const text = fc.string({ unit: piece, maxLength: 8 });
  const family = fc.tuple(text, fc.array(text, { maxLength: 8 }), text);
  fc.assert(
    fc.property(family, fc.integer({ min: 12, max: 60 }), ([start, middles, end], width) => {
      const names = [...new Set(middles.map((middle) => start + middle + end))];
      const shorten = shortener(names, width);
      expect(new Set(names.map(shorten)).size).toBe(names.length);
      for (const name of names) expect([...shorten(name)].length).toBeLessThanOrEqual(width);
      for (const name of names.filter((one) => one.length <= width && /^\w+$/.test(one)))
        expect(shorten(name)).toBe(name);
    }),
    { seed: 3, numRuns: 500 },
  );
});

async function open(benchmarks) {
  const path = join(folder(), "store");
  const store = new Store(path);
  const spec = { scaffold: "cmd", options: {} };
  for (const [name, runs] of Object.entries(benchmarks)) {
    const commands = runs.map(([agent, scores, more]) => [agent, scores, { spec, ...more }]);
    await storeScores(store, 20, commands, { name });
  }
  store.close();
  return new Repotrial({ store: path });
}

test("the verdict, the gates, the ranks and the tables use one short name for each agent", async () => {
  const runs = [
    [command("large"), passing(19, 20)],
    [command("small"), passing(2, 20)],
  ];
  using trial = await open({ one: runs, two: runs, three: [[command("medium"), passing(9, 20)]] });
  const { report, content } = await trial.render([], { baseline: command("large"), verbose: true });
  const [large, small] = report.benchmarks[0].runs.map(({ label }) => label);
  expect(
    report.benchmarks.flatMap((one) => one.runs.map(({ label }) => /large|medium|small/.exec(label)?.[0])).sort(),
  ).toEqual(["large", "large", "medium", "small", "small"]);
  expect(report.benchmarks[0].verdict).toMatchObject({
    leader: command("large"),
    text: expect.stringContaining(`${large} is ahead of ${small}`),
  });
  expect(report.gates[0].text).toContain(`${small} is 85.0 points behind ${large}`);
  expect(report.ranks.note).toContain(`${large} on one`);
  const markdown = (await trial.render([], { format: "markdown" })).content;
  for (const output of [content, markdown]) {
    const inFull = output.split("\n").filter((line) => line.includes("--retries 3 --model small --config agents/team"));
    expect(inFull).toEqual([expect.stringContaining(small), expect.stringContaining(small)]);
  }
});

test("runs of one name are told apart by what differs", async () => {
  using trial = await open({
    fix: [
      ["mine", passing(19, 20)],
      ["mine", passing(2, 20), { isolation: "process" }],
    ],
  });
  const { report, content } = await trial.render("fix", { failUnder: 0.5 });
  expect(report.gates.map(({ text }) => text.split(" scores")[0])).toEqual(["mine (sandbox)", "mine (process)"]);
  expect(content).toMatch(/mine \(sandbox\) +95.0%/);
  expect(content).not.toMatch(/mine(?! \((sandbox|process)\))/);
});

test("the ranks say where one name stood for two versions", () => {
  const reportWith = (version) =>
    fixReport(
      { mine: passing(19, 20), other: passing(2, 20) },
      { mine: { spec: { scaffold: "mine", options: {}, version } } },
    );
  expect(ranksOf([reportWith("1.0"), reportWith("2.0")]).rows).toMatchObject([
    { benchmark0: "1 (95.0%, version 1.0)", benchmark1: "1 (95.0%, version 2.0)" },
    { benchmark0: "2 (10.0%)" },
  ]);
});
