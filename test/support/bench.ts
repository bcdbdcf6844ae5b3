import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Repotrial } from "../../src/index.ts";
import { Store } from "../../src/store/store.ts";
import { add, calculator, fixAdd, fixModule } from "./calculator.ts";
import { modelServer, withVariables } from "./model-server.ts";
import { HAS_SANDBOX } from "./needs.ts";
import { folder } from "./repo.ts";
import { sharedStore } from "./shared-store.ts";

/** The shell line that resolves the task of `add`. */
export const FIX = `echo '${add("a + b").trim()}' > src/add.js`;

/** A dollar for a million tokens in, so that a scripted reply's cost is easy to set. */
export const PRICES = { "openai/m": { input: 1, output: 0 }, "openai/n": { input: 1, output: 0 } };
export const costing = (dollars) => ({ input: dollars * 1e6, cacheRead: 0, output: 1, reasoning: 0 });

/**
 * Builds a benchmark once: the task of `add`, and one for each of `modules`.
 * `open` gives each test a store of its own that holds it, and a scripted model whose variables are set.
 */
export function scriptedBench({ modules = [], files = {} } = {}) {
  const built = sharedStore(["fix", modules, files], async (store) => {
    const repo = calculator(files);
    fixAdd(repo);
    for (const name of modules) fixModule(repo, name);
    using trial = new Repotrial({ store, settings: { jobs: 2, proof: { repeats: 1, quickSuiteSeconds: 0 } } });
    await trial.build(repo.path);
  });

  return async function open(script, settings = {}, variables = {}) {
    const cwd = folder();
    const store = join(cwd, ".repotrial");
    cpSync(built, store, { recursive: true });
    const model = await modelServer(script);
    const set = withVariables({ ...model.env, ...variables });
    const notes = [];
    const progress = (event) => event.type === "note" && notes.push(event.text);
    const trial = new Repotrial({ store, settings: { jobs: 2, retries: 1, prices: PRICES, ...settings }, progress });
    const { tasks } = await trial.tasks("fix");
    const addTask = tasks.at(-1).id;
    const detail = async () => (await trial.task("fix", addTask)).tasks[0];
    const run = (agents, options = {}) =>
      trial.run("fix", { agents: [agents].flat(), unsandboxed: !HAS_SANDBOX, ...options });
    return {
      cwd,
      store,
      model,
      trial,
      notes,
      tasks,
      addTask,
      run,
      detail,
      /** One attempt at the task of `add`, in full, with its run. */
      async attempt(agent, options = {}) {
        const [report] = (await run(agent, { ids: [addTask], ...options })).benchmarks[0].runs;
        return { ...(await detail()).attempts.findLast((one) => one.agent === report.agent), run: report };
      },
      [Symbol.dispose]() {
        for (const part of [trial, set, model]) part[Symbol.dispose]();
      },
    };
  };
}

/** All the text in a store, with its compressed blobs opened. */
export async function everythingIn(folder) {
  const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
  const store = new Store(folder);
  const hashes = store.sql.rows("SELECT hash FROM blobs");
  const blobs = await Promise.all(hashes.map(({ hash }) => store.blobs.get(hash)));
  store.close();
  return [...files, ...blobs].join("\n");
}

/** A script for `loop` that makes these tool calls in turn, and then says that it is done. */
export const calling =
  (...tools) =>
  ({ results }) =>
    tools[results] ? { tool: { name: tools[results][0], input: tools[results][1] } } : { text: "Done." };

export const fixing = calling(["shell", { command: FIX }]);
