import { cpSync } from "node:fs";
import { join } from "node:path";
import { Repotrial } from "../../src/index.ts";
import { folder, Repo } from "./repo.ts";
import { withModel } from "./review-bench.ts";
import { answering, promptOf, questionOf, quotedIn } from "./review-model.ts";
import { sharedStore } from "./shared-store.ts";

const steps = (...lines) =>
  [...lines, "total = 0", "total += 1", "total += 2", "return total"].map((line) => `    ${line}\n`).join("");

/** A shop in Python, with a few questions in it. */
export function shop() {
  const repo = new Repo();
  const files = (round, save) => ({
    "shop/money.py": `def to_cents(amount):\n${steps(...round)}`,
    "shop/store.py": `class Store:\n    pass\nclass Disk(Store):\n    pass\n\ndef persist(order):\n${steps(...save)}`,
  });
  repo.commit("Start", {
    ...files([], []),
    "shop/__init__.py": "",
    "shop/cart.py": `from .money import to_cents\n\ndef price(item):\n${steps("to_cents(item * TAX_RATE)")}\ndef add_up(items):\n${steps("price(items)")}`,
    "shop/web.py": `from . import cart, store\n\ndef checkout(order):\n${steps("cart.add_up(order)", "store.persist(order)")}`,
    "shop/cache.py": "from .store import Disk\nclass Cached(Disk):\n    pass\nclass Warm(Cached):\n    pass\n",
    "shop/settings.py": "TAX_RATE = 2\n",
    // No runner takes this file, so that nothing is installed.
    "tests/money_checks.py": "from shop.money import to_cents\ndef test_cents():\n    to_cents(1)\n",
  });
  repo.commit(
    "Refuse amounts below zero, and never save such an order",
    files(["assert amount >= 0"], ["assert order.amount"]),
  );
  return repo;
}

/** A judge for which a fact is stated if the answer holds it, and that gives what the answer says in `[[points]]`, or 10. */
export function judgingAnswers(call) {
  const prompt = promptOf(call);
  const [answer = ""] = quotedIn(prompt, "answer");
  if (questionOf(call) === "correctness") {
    const points = Number(
      /\[\[(\d+)\]\]/.exec(answer)?.[1] ?? (answer === quotedIn(prompt, "reference")[0]?.trim() ? 20 : 10),
    );
    return answering({
      correctness: points,
      completeness: points,
      clarity: points,
      relevance: points,
      reasoning: points,
    });
  }
  if (questionOf(call) !== "verdicts") return undefined;
  const facts = quotedIn(prompt, "facts")[0]
    .split("\n")
    .map((line) => line.replace(/^\d+\. /, ""));
  return answering({
    verdicts: facts.map((fact, at) => ({ fact: at + 1, standing: answer.includes(fact) ? "stated" : "absent" })),
  });
}

/** The library on a store of its own, with a scripted model. What `script` leaves unanswered, the judge answers. */
export async function withQaModel(script = () => undefined, options = {}) {
  const it = await withModel(async (call) => (await script(call)) ?? judgingAnswers(call), options);
  return { ...it, run: (agents, more = {}, name = "qa") => it.run(agents, more, name) };
}

/** Builds the shop's computed questions once, and gives each test a copy. */
export function qaBench() {
  const from = sharedStore("qa", async (store) => {
    using trial = new Repotrial({ store, settings: { jobs: 2 } });
    await trial.build(shop().path, { kind: "qa" });
  });
  const copy = () => {
    const cwd = folder();
    cpSync(from, join(cwd, ".repotrial"), { recursive: true });
    return cwd;
  };
  return Object.assign((script, options = {}) => withQaModel(script, { ...options, from }), { copy });
}

export async function keysOf(trial, name = "qa") {
  const { tasks } = await trial.tasks(name);
  return Promise.all(tasks.map(async ({ id }) => (await trial.task(name, id)).tasks[0]));
}
