import { cpSync } from "node:fs";
import { join } from "node:path";
import { Repotrial } from "../../src/index.ts";
import { PRICES } from "./bench.ts";
import { modelServer, withVariables } from "./model-server.ts";
import { HAS_SANDBOX } from "./needs.ts";
import { folder, Repo } from "./repo.ts";
import { answering, judging, promptOf, quotedIn } from "./review-model.ts";
import { sharedStore } from "./shared-store.ts";

/** A module of 40 lines, with `changes` by line number. */
export function moduleText(changes = {}) {
  return `${Array.from({ length: 40 }, (_, index) => changes[index + 1] ?? `exports.value${index + 1} = ${index + 1};`).join("\n")}\n`;
}

/** Two faulty changes, one with two defects, and two clean ones of their sizes. No fix has a test. */
export function reviewedProject() {
  const repo = new Repo();
  repo.commit("Start", Object.fromEntries(["a", "b", "c", "d"].map((name) => [`src/${name}.js`, moduleText()])));
  repo.commit("Add the clean sum", { "src/c.js": moduleText({ 10: "exports.sum = (a, b) => a + b;" }) });
  repo.commit("Add the clean pair", { "src/d.js": moduleText({ 5: "exports.one = 1;", 30: "exports.two = 2;" }) });
  repo.commit("Add half", { "src/a.js": moduleText({ 10: "exports.half = (a) => a * 2;" }) });
  const first = "exports.first = (list) => list[0];";
  const last = "exports.last = (list) => list.at(-1);";
  repo.commit("Add first and last", {
    "src/b.js": moduleText({ 5: first.replace("0", "1"), 30: last.replace("-1", "0") }),
  });
  repo.commit("Fix half doubling", { "src/a.js": moduleText({ 10: "exports.half = (a) => a / 2;\n" }) });
  repo.commit("Fix first skipping one", { "src/b.js": moduleText({ 5: first, 30: last.replace("-1", "0") }) });
  repo.commit("Fix last giving the start", { "src/b.js": moduleText({ 5: first, 30: last }) });
  return repo;
}

export const HALF = ["src/a.js", 10, "[[half doubling]]"];
export const FIRST = ["src/b.js", 5, "[[first skipping]]"];
export const LAST = ["src/b.js", 30, "[[last giving]]"];

/** The library on a store of its own, with a scripted model. Calls that a judge makes are answered by `judging`, unless `script` answers. */
export async function withModel(script, { settings = {}, variables = {}, from } = {}) {
  const cwd = folder();
  const store = join(cwd, ".repotrial");
  if (from) cpSync(from, store, { recursive: true });
  const model = await modelServer(async (call) => (await script(call)) ?? judging(call));
  const set = withVariables({ ...model.env, ...variables });
  const notes = [];
  const progress = (event) => event.type === "note" && notes.push(event.text);
  const models = Object.fromEntries(
    ["m", "n", "judge"].map((name) => [
      name,
      { model: `openai/${name}`, endpoint: `${model.url}/v1`, keyVariable: "OPENAI_API_KEY" },
    ]),
  );
  const prices = { ...PRICES, "openai/judge": PRICES["openai/m"] };
  // Trying the judge on controls would add to the calls that tests count.
  const usual = { jobs: 2, retries: 0, prices, models, audit: { judgeTasks: 0 } };
  const trial = new Repotrial({ store, settings: { ...usual, ...settings }, progress });
  return {
    cwd,
    store,
    model,
    trial,
    notes,
    async run(agents, options = {}, name = "review") {
      return (await trial.run(name, { agents: [agents].flat(), unsandboxed: !HAS_SANDBOX, ...options })).benchmarks[0];
    },
    [Symbol.dispose]() {
      for (const part of [trial, set, model]) part[Symbol.dispose]();
    },
  };
}

/** Has a scripted model confirm the keys that only blame gave, so that their tasks count. */
export async function confirmKeys(store, name = "review") {
  using model = await modelServer((call) => {
    const problems = quotedIn(promptOf(call), "problem");
    return answering({ problems: problems.map((_, index) => ({ problem: index + 1, reason: "", holds: true })) });
  });
  using _variables = withVariables(model.env);
  const models = { m: { model: "openai/m", endpoint: `${model.url}/v1`, keyVariable: "OPENAI_API_KEY" } };
  using trial = new Repotrial({ store, settings: { jobs: 2, prices: PRICES, models } });
  await trial.audit(name, { model: "m" });
}

/** Builds `reviewedProject` once, and gives each test a copy. */
export function reviewBench() {
  const from = sharedStore("review", async (store) => {
    using trial = new Repotrial({ store, settings: { jobs: 2 } });
    await trial.build(reviewedProject().path, { kind: "review" });
    await confirmKeys(store);
  });
  return (script = () => undefined, options = {}) => withModel(script, { ...options, from });
}

export const tableOf = ({ tables }, name) => tables.find((table) => table.name === name)?.rows;
export const valuesOf = ({ metrics }) =>
  Object.fromEntries(Object.entries(metrics).map(([name, { value }]) => [name, value]));
