import { mkdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandScaffold } from "../../src/agents/command.ts";
import { programScaffold } from "../../src/agents/program-scaffold.ts";
import { codex } from "../../src/agents/programs/codex.ts";
import { hashBytes, hashData } from "../../src/common/hash.ts";
import { Context } from "../../src/context/context.ts";
import { Store } from "../../src/store/store.ts";
import { specifyAgents } from "../../src/submissions/agents/specify-agents.ts";
import { scriptedBench } from "../support/bench.ts";
import { withVariables } from "../support/model-server.ts";
import { folder, writeFiles } from "../support/repo.ts";

const PARTS = { scaffolds: [commandScaffold, programScaffold(codex)], programs: [] };
const SCRIPT = "#!/bin/sh\necho 1.0.0\n";
const PACKAGES = "venv/lib/python3.12/site-packages";
const VENV = { "venv/pyvenv.cfg": "", "venv/bin/bot": { executable: SCRIPT }, [`${PACKAGES}/bot.py`]: "1" };
const NODE = {
  "node_modules/bot/cli": { executable: SCRIPT },
  "node_modules/bot/package.json": '{ "dependencies": { "brain": "1" } }',
  "node_modules/brain/index.js": "1",
  "node_modules/other/index.js": "1",
};

async function specOf(agent, { store = folder(), settings = {} } = {}) {
  const bench = new Context(PARTS, { store, settings: { agents: { bot: agent }, ...settings } });
  try {
    return (await specifyAgents(bench, { agents: ["bot"] }, [])).get("bot");
  } finally {
    bench.close();
  }
}

const starting = (path) => (root) => specOf({ command: `'${root}/${path}'` });

test.each([
  ["a virtual environment", VENV, starting("venv/bin/bot"), `${PACKAGES}/bot.py`],
  [
    "an editable install",
    { ...VENV, [`${PACKAGES}/bot.pth`]: "../../../../source\n", "source/bot.py": "1" },
    starting("venv/bin/bot"),
    "source/bot.py",
  ],
  ["a dependency in node_modules", NODE, starting("node_modules/bot/cli"), "node_modules/brain/index.js"],
  [
    "a linked package in a mount",
    { "bot/node_modules/brain": { link: "../../brain" }, "brain/index.js": "1" },
    (root) => specOf({ command: "true", mounts: [join(root, "bot")] }),
    "brain/index.js",
  ],
  [
    "an interpreter's packages",
    { "bin/python3": { executable: SCRIPT }, "lib/python3.12/site-packages/bot.py": "1" },
    starting("bin/python3"),
    "lib/python3.12/site-packages/bot.py",
  ],
  [
    "a program that keeps its version",
    NODE,
    (root) => specOf({ scaffold: "codex", login: false, program: join(root, "node_modules/bot/cli") }),
    "node_modules/brain/index.js",
  ],
  [
    "a folder that every workspace sees",
    { "bin/bot": "1" },
    (root) => specOf({ command: "bot" }, { settings: { environment: { mounts: [root] } } }),
    "bin/bot",
  ],
])("a change in %s makes another agent, and an identical reinstall does not", async (_, files, specIn, changed) => {
  const root = writeFiles(folder(), files);
  const first = await specIn(root);
  writeFiles(root, { [changed]: "2" });
  expect(await specIn(root)).not.toEqual(first);
  writeFiles(root, files);
  expect(await specIn(root)).toEqual(first);
});

test("caches, installers' notes and other tools are no part of an agent", async () => {
  const root = writeFiles(folder(), { ...VENV, ...NODE, [`${PACKAGES}/bot-1.dist-info/RECORD`]: "1" });
  const agent = { command: `'${root}/venv/bin/bot'; '${root}/node_modules/bot/cli'` };
  const first = await specOf(agent);
  const noise = [
    `${PACKAGES}/__pycache__/bot.pyc`,
    `${PACKAGES}/bot-1.dist-info/RECORD`,
    "node_modules/other/index.js",
  ];
  writeFiles(root, Object.fromEntries(noise.map((path) => [path, "2"])));
  expect(await specOf(agent)).toEqual(first);
});

test("a large file counts by its content, even if its size and time stay", async () => {
  const root = writeFiles(folder(), { model: Buffer.alloc(2 ** 21, 1) });
  const agent = { command: "true", mounts: [root] };
  const first = await specOf(agent);
  const { atime, mtime } = statSync(join(root, "model"));
  writeFiles(root, { model: Buffer.alloc(2 ** 21, 2) });
  utimesSync(join(root, "model"), atime, mtime);
  expect(await specOf(agent)).not.toEqual(first);
});

test("a new key or password makes no other agent, and a new address does", async () => {
  const specWith = async (key, url) => {
    using _set = withVariables({ BOT_KEY: key, DATABASE_URL: url });
    return await specOf({ command: "true", env: ["BOT_KEY", "DATABASE_URL"] });
  };
  const first = await specWith("first-key", "postgres://app:one@db/app");
  expect(await specWith("second-key", "postgres://app:two@db/app")).toEqual(first);
  expect(await specWith("first-key", "postgres://app:one@other/app")).not.toEqual(first);
});

const open = scriptedBench();

/** Stores an attempt of a virtual environment's agent under the spec that format 3 gave it. */
async function storeFormerRun({ store: path }, root) {
  const line = `'${root}/venv/bin/bot'`;
  const content = hashData([[], [hashBytes(SCRIPT)]]);
  const spec = { scaffold: "cmd", options: { line, mounts: [], env: [], content } };
  const store = new Store(path);
  const limits = { seconds: 1, memoryMb: 1, outputMb: 1 };
  const run = store.saveRun({
    benchmark: "fix",
    agent: "bot",
    spec,
    limits,
    isolation: "sandbox",
    gradingIsolation: "sandbox",
  });
  const at = Date.now() + 1;
  const transcript = await store.blobs.put(`${JSON.stringify({ type: "stdout", text: "1", at: new Date(at) })}\n`);
  const work = { ending: { how: "finished" }, submission: null, transcript, seconds: 1, usage: [], warnings: [] };
  const { hash } = store.sql.row("SELECT hash FROM tasks");
  store.saveAttempt(run, { task: "a", taskHash: hash, number: 1, work, grades: [], error: null });
  store.close();
  // File times come from a clock that may lag by a few milliseconds.
  await new Promise((resolve) => setTimeout(resolve, 50));
  return { spec, now: () => specOf({ command: line }, { store: path }) };
}

test("an unchanged agent keeps the attempts of format 3, also through a reinstall, until it is upgraded", async () => {
  using it = await open(() => ({}));
  const root = writeFiles(folder(), VENV);
  const { spec, now } = await storeFormerRun(it, root);
  mkdirSync(join(root, PACKAGES, "__pycache__"));
  expect(await now()).toEqual(spec);
  writeFiles(root, { [`${PACKAGES}/bot.py`]: "2" });
  expect(await now()).not.toEqual(spec);
  writeFiles(root, VENV);
  expect(await now()).toEqual(spec);
});

test.each([["2"], [null]])("an agent whose package became %j after them does not get those attempts", async (text) => {
  using it = await open(() => ({}));
  const root = writeFiles(folder(), VENV);
  const { spec, now } = await storeFormerRun(it, root);
  writeFiles(root, { [`${PACKAGES}/bot.py`]: text });
  expect(await now()).not.toEqual(spec);
});
