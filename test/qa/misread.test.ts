import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { limitsOf } from "../../src/report/outline/limits.ts";
import { library } from "../support/product.ts";
import { keysOf } from "../support/qa-bench.ts";
import { folder, Repo } from "../support/repo.ts";

const COLOURS = ["red", "green", "blue", "pink", "grey", "teal", "plum", "sand", "rust", "mint"];

test("no agent is behind by prose that may have been misread, and the report says so", async () => {
  const repo = new Repo();
  const files = COLOURS.flatMap((colour) => {
    const setting = `${colour.toUpperCase()}_DEPTH`;
    return [
      [`${colour}/settings.py`, `${setting} = 2\n`],
      [`${colour}/paint.py`, `def mix_${colour}(base):\n    return base * ${setting}\ndef stir():\n    pass\n`],
    ];
  });
  repo.commit("Start", Object.fromEntries(files));
  using trial = library();
  await trial.build(repo.path, { kind: "qa" });
  const tasks = await keysOf(trial);
  expect(tasks).toHaveLength(COLOURS.length);

  const grade = async (name, answerTo) => {
    const predictions = join(folder(), "answers.jsonl");
    writeFileSync(predictions, tasks.map(({ id, key }) => JSON.stringify({ id, answer: answerTo(key) })).join("\n"));
    return (await trial.grade("qa", { predictions, name })).benchmarks[0];
  };
  const inProse = ({ exact: { wanted } }) =>
    `It is defined at ${wanted[0].path}:1, and both \`${wanted[1].name}\` and \`stir\` act on it.`;
  await grade("exact", ({ answer }) => answer);
  await grade("prose", inProse);
  const { verdict } = (await trial.report("qa")).benchmarks[0];
  expect(verdict.leader).toBeNull();
  expect(verdict.text).toContain("prose has 10 scores that may be too low");
  expect(verdict.text).not.toContain("Running again");

  // Neither a list nor prose that names nothing of the key can have been misread.
  await grade("listed", ({ answer }) => `${answer}\nred/paint.py::stir`);
  await grade("vague", () => "I could not find out where it is used.");
  const [report] = (await trial.report("qa")).benchmarks;
  expect(limitsOf(report).filter((line) => line.includes("too low"))).toEqual([
    "prose: It gave no list after `Answer:` and lost points in 10 of 10 attempts. Prose can be misread, so those scores may be too low.",
  ]);
  const behind = report.comparisons.filter(({ first, significant }) => first === "exact" && significant);
  expect(behind.map(({ second }) => second).sort()).toEqual(["listed", "vague"]);
});
