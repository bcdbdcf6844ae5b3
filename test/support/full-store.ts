import { join } from "node:path";
import { createExample } from "../../src/cli/example/create-example.ts";
import { exampleHistory } from "../../src/cli/example/history.ts";
import { Repotrial } from "../../src/index.ts";
import { PRICES } from "./bench.ts";
import { modelServer, withVariables } from "./model-server.ts";
import { HAS_SANDBOX } from "./needs.ts";
import { judgingAnswers, shop } from "./qa-bench.ts";
import { folder } from "./repo.ts";
import { judging } from "./review-model.ts";

export const NAMES = ["fix", "review", "qa", "imported"];
const SETTINGS = {
  jobs: 2,
  proof: { repeats: 1 },
  prices: { ...PRICES, "openai/judge": PRICES["openai/m"] },
};
export const FIXER = "cmd:sed -i.old 's/0, width)/0, width - 1)/' src/truncate.js && rm src/truncate.js.old";

export const open = (store, options = {}) => new Repotrial({ store, settings: SETTINGS, ...options });

/** The example with the very commits that it had in 0.1.0, from which the stored fixtures were built. */
export function releasedExample(path) {
  const [start, ...later] = exampleHistory;
  const addedSince = ["src/template.js", "src/filters.js", "test/template.test.js"];
  const files = Object.fromEntries(Object.entries(start.files).filter(([file]) => !addedSince.includes(file)));
  return createExample(path, [{ message: "Start with slug, truncate and countWords", files }, ...later]);
}

/** A scripted model that answers, and judges both kinds. */
export async function scripted(port = 0) {
  const model = await modelServer(
    (call) => (call.model === "judge" && (judging(call) ?? judgingAnswers(call))) || { text: "[[words]] shop/cart.py" },
    port,
  );
  const variables = withVariables(model.env);
  return { calls: model.calls, [Symbol.dispose]: () => [variables, model].map((one) => one[Symbol.dispose]()) };
}

export async function runAll(trial, prefix = "") {
  await trial.run(`${prefix}fix`, { agents: ["gold", "none", FIXER], unsandboxed: !HAS_SANDBOX });
  await trial.run(`${prefix}review`, { agents: ["gold", "plain-review:openai/m"], judge: "openai/judge" });
  await trial.run(`${prefix}qa`, { agents: ["gold", "direct:openai/m"], attempts: 2 });
}

/**
 * A store with some of all that one can hold: each kind, an imported set, versions, runs, judges, audits and labels.
 * The scripted model must be running.
 */
export async function fullStore() {
  const store = join(folder(), "store");
  const example = await releasedExample(join(folder(), "textkit"));
  using trial = open(store);
  const { tasks } = await trial.build(example, { limit: 2 });
  await trial.build(example, { kind: "review" });
  await trial.build(shop().path, { kind: "qa" });
  const said = { task: tasks[0].id, person: "tester", reason: "To have a label." };
  await trial.label("fix", { ...said, sort: "edit", value: "A slug loses its accented letters." });
  await trial.audit("fix", { quick: true });
  await runAll(trial);

  const rows = join(folder(), "rows.jsonl");
  await trial.export("fix", { format: "swe-bench", output: rows });
  await trial.import(rows, { name: "imported" });
  return { store, example };
}

/** All that a reader can see of a benchmark. */
export async function contentOf(trial, name) {
  const list = await trial.tasks(name);
  const details = await Promise.all(list.tasks.map(({ id }) => trial.task(name, id)));
  const { benchmarks } = await trial.report(name);
  return JSON.parse(JSON.stringify({ list, details: details.flatMap(({ tasks }) => tasks), benchmarks }));
}
