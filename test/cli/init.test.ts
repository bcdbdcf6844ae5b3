import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { askComparison } from "../../src/cli/ask-comparison.ts";
import { parseSettings } from "../../src/settings/read-settings.ts";
import { Settings } from "../../src/settings/settings.ts";
import { starterFile } from "../../src/settings/starter-file.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { calculator, fixAdd } from "../support/calculator.ts";
import { KEY } from "../support/model-server.ts";
import { HAS_SANDBOX } from "../support/needs.ts";
import { cli, json } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

const repo = calculator();
fixAdd(repo);

/** A machine with these keys, on which scripts that only tell their version stand in for agent programs. */
function machine(programs, ...keys) {
  const script = { executable: "#!/bin/sh\necho 2.1.0\n" };
  const PATH = writeFiles(folder(), Object.fromEntries(programs.map((name) => [name, script])));
  for (const name of ["git", "node", "bwrap", "sh", "ps", "cp", "rm"].filter(findProgram))
    symlinkSync(findProgram(name), join(PATH, name));
  return { PATH, ...Object.fromEntries(keys.map((name) => [name, KEY])) };
}

test("init writes the settings, and prints commands that work, at the cost that a dry run gives", async () => {
  const cwd = folder();
  const env = machine(["claude", "codex"], "ANTHROPIC_API_KEY", "OPENAI_API_KEY");
  const { status, stdout } = await cli(cwd, ["init", repo.path], env);
  expect([status, existsSync(join(cwd, ".repotrial"))]).toEqual([0, false]);
  expect(stdout).toMatch(/claude-code and codex on up to 1 fix task\n +cost +roughly \$\d.*\n +time +roughly 1 minute/);
  const written = readFileSync(join(cwd, "repotrial.yaml"), "utf8");
  expect(written + stdout).not.toContain(KEY);

  const [build, run] = [...stdout.matchAll(/ {2}repotrial (.*)/g)].map(([, line]) =>
    line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", "")),
  );
  expect((await json(cwd, build, env)).tasks).toHaveLength(1);
  const plan = await json(cwd, [...run, "--dry-run", ...(HAS_SANDBOX ? [] : ["--unsandboxed"])], env);
  const again = await json(cwd, ["init", repo.path], env);
  expect(plan).toMatchObject({ attempts: 2, obstacles: [], cost: expect.closeTo(again.comparison.cost) });
  expect([again.isWritten, readFileSync(join(cwd, "repotrial.yaml"), "utf8")]).toEqual([false, written]);
});

test.each([
  ["one program", ["claude", "codex"], ["ANTHROPIC_API_KEY"], ["claude-code", "claude-code:sonnet"], ["codex"]],
  ["only a key", [], ["OPENAI_API_KEY"], [expect.stringMatching(/^loop:openai\//)], []],
  ["nothing", [], [], [], []],
])("with %s, init suggests only agents that could start", async (_what, programs, keys, agents, blocked) => {
  const result = await json(folder(), ["init", repo.path], machine(programs, ...keys));
  expect([result.comparison.agents, result.blocked.map(({ agent }) => agent)]).toEqual([agents, blocked]);
  expect(result.comparison.cost === null).toBe(agents.length === 0);
});

test("init keeps a repository's own settings, suggests its agents, and asks questions where there are no tests", async () => {
  const untested = new Repo();
  untested.commit("Start", { "a.py": "", "repotrial.yaml": "agents: { mine: { command: 'true' } }" });
  const cwd = folder();
  const { stdout } = await cli(cwd, ["init", untested.path], machine([]));
  expect(stdout).toMatch(/left as it is.*--kind qa .*run qa --agent mine --settings .*repotrial.yaml/s);
  expect(existsSync(join(cwd, "repotrial.yaml"))).toBe(false);
});

test.each([[[]], [["claude-code", "loop:ollama/qwen:7b"]]])(
  "the file for %j is valid, also with its examples uncommented",
  (agents) => {
    const services = { redis: { start: "redis-server --port {port}", ready: "redis-cli -p {port} ping" } };
    const text = starterFile({ agents, needsTestCommand: true, services });
    const read = (yaml) => parseSettings(yaml, "repotrial.yaml", Settings).settings;
    expect({ ...read(text), agents: {} }).toEqual(Settings.parse({}));
    expect(read(text.replace(/^( *)# (?![A-Z][a-z ])/gm, "$1"))).toMatchObject({
      agents: { mine: {}, ...(agents.length > 0 && { loop: { model: ["ollama/qwen:7b"] }, "new-instructions": {} }) },
      limits: { dollars: 5 },
      tests: { command: expect.any(String) },
      environment: { services },
    });
  },
);

test.each([
  ["\n\n", { agents: ["a", "b"], tasks: 50 }],
  ["", { agents: ["a", "b"], tasks: 50 }],
  ["4\nc\n3, 1\n0\n1 2\n20\n", { agents: ["c", "a"], tasks: 20 }],
])("on a terminal, the answers %j choose %j", async (typed, choice) => {
  const offered = ["a", "b", "c"].map((agent) => ({ agent, runs: 1, costPerTask: 1 }));
  const terminal = { input: Readable.from([typed]), output: new PassThrough(), signal: new AbortController().signal };
  expect(await askComparison({ agents: ["a", "b"], tasks: 50 }, offered, terminal)).toEqual(choice);
});
