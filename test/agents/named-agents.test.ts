import { describe, expect, test } from "vitest";
import { calling, FIX, fixing, scriptedBench } from "../support/bench.ts";
import { LEVEL } from "../support/needs.ts";
import { cli, json } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const open = scriptedBench({ files: { "AGENTS.md": "The project's own notes.\n" } });

describe("files", () => {
  test("two versions of an AGENTS.md are compared, and an edited one is another agent", async () => {
    using it = await open((call) =>
      call.text.includes("Subtraction is suspect") ? fixing(call) : { text: "No idea." },
    );
    const agent = (file) => `{ scaffold: loop, model: openai/gpt-5, files: { AGENTS.md: ${file} } }`;
    const elsewhere = writeFiles(folder(), {
      "trial.yaml": `agents:\n  terse: ${agent("terse.md")}\n  helpful: ${agent("helpful.md")}\n`,
      "terse.md": "Be good.",
      "helpful.md": "Subtraction is suspect.",
    });
    const args = [
      "run",
      "fix",
      "--agent",
      "terse",
      "--agent",
      "helpful",
      "--settings",
      `${elsewhere}/trial.yaml`,
      ...LEVEL,
    ];
    const scores = async () =>
      (await json(it.cwd, args)).benchmarks[0].runs.map(({ agent, attempts }) => [agent, attempts[0].score]);
    expect(await scores()).toEqual([
      ["terse", 0],
      ["helpful", 1],
    ]);
    writeFiles(elsewhere, { "terse.md": "Subtraction is suspect, too." });
    expect(await scores()).toEqual([
      ["terse", 1],
      ["helpful", 1],
    ]);
  });

  test("they are no edits to git, and stay out of the submission even if the agent changes them", async () => {
    const source = writeFiles(folder(), {
      "skills/run.sh": { executable: "#!/bin/sh\necho skilled\n" },
      "notes.md": "Mine.\n",
    });
    const command = `git status --short; ls *.md; .agent/run.sh; echo more | tee -a CLAUDE.md AGENTS.md >/dev/null; rm -r .agent; ${FIX}`;
    const files = { "./CLAUDE.md": `${source}/notes.md`, ".agent/": `${source}/skills`, "AGENTS.md": false };
    using it = await open(calling(), { agents: { mine: { command, files } } });
    const { transcript, submission, score } = await it.attempt("mine");
    expect({ transcript, score }).toEqual({ transcript: "CLAUDE.md\nskilled\n", score: 1 });
    expect(submission.match(/^diff .*/gm)).toEqual(["diff --git a/src/add.js b/src/add.js"]);
  });
});

describe("a matrix", () => {
  const labels = async (it, options) =>
    (await it.trial.plan("fix", options)).benchmarks[0].runs.map(({ agent }) => agent);

  test("of scaffolds and models expands into runs", async () => {
    using it = await open(fixing, {
      agents: { grid: { scaffold: ["loop", "model"], model: ["openai/m", "openai/n"] } },
    });
    const { runs } = (await it.run("grid")).benchmarks[0];
    expect(runs.map(({ agent, scaffold, model }) => [agent, scaffold, model.id])).toEqual([
      ["grid (loop:openai/m)", "loop", "m"],
      ["grid (loop:openai/n)", "loop", "n"],
      ["grid (model:openai/m)", "model", "m"],
      ["grid (model:openai/n)", "model", "n"],
    ]);
  });

  test("--model goes to the agents that name none, and a pair that cannot work is left out with a note", async () => {
    const program = `${writeFiles(folder(), { claude: { executable: "#!/bin/sh\necho 1.0.0\n" } })}/claude`;
    using it = await open(fixing, { agents: { mine: { scaffold: "claude-code", program } } });
    const models = ["openai/m", "anthropic/a"];
    expect(await labels(it, { agents: ["none", "loop", "loop:openai/n", "mine"], models })).toEqual([
      "loop:openai/m",
      "loop:anthropic/a",
      "loop:openai/n",
      "mine:anthropic/a",
    ]);
    expect(it.notes).toEqual(["Left out: claude-code cannot run openai/m."]);
    expect(await labels(it, { models })).toEqual(["model:openai/m", "model:anthropic/a"]);
  });
});

describe("mistakes", () => {
  test.each([
    ["", ["--agent", "loop"], "loop needs a model"],
    ["", ["--agent", "loop:gpt-5"], 'no model "gpt-5"'],
    ["", ["--agent", "codex:anthropic/a"], "codex cannot run anthropic/a"],
    ["", ["--agent", "gold", "--model", "openai/m"], "--model is unused"],
    ["", ["--agent", "loop:openai/m", "--allow-host", "two words"], "not a host's name"],
    ["", [], "No agent is named"],
    ["agents:\n  a: { scaffold: lop, model: openai/m }", ["--agent", "a"], 'unknown scaffold "lop"'],
    [
      "agents:\n  a: { scaffold: loop, command: x }",
      ["--agent", "a"],
      "line 2: agents.a: give a command or a scaffold",
    ],
    [
      "agents:\n  a: { scaffold: loop, model: openai/m, args: [-v] }",
      ["--agent", "a"],
      "sets args, which loop does not take",
    ],
    ["agents:\n  a: { scaffold: aider, model: openai/m, program: ./gone }", ["--agent", "a"], "Install it: "],
    ["agents:\n  a: { command: x, files: { AGENTS.md: gone.md } }", ["--agent", "a"], "cannot read"],
    ["agents:\n  a: { command: x, files: { ../x: repotrial.yaml } }", ["--agent", "a"], "not a path in the workspace"],
    [
      "agents:\n  a: { command: x, files: { .git/config: repotrial.yaml } }",
      ["--agent", "a"],
      "not a path in the workspace",
    ],
    ["models:\n  a: { model: openai/m, keyVariable: sk-hunter22 }", ["--agent", "a"], "and not the key itself"],
  ])("%j with %j", async (settings, args, message) => {
    using it = await open(fixing);
    writeFiles(it.cwd, { "repotrial.yaml": settings });
    const { status, stderr } = await cli(it.cwd, ["run", "fix", ...args, ...LEVEL]);
    expect({ status, stderr, calls: it.model.calls }).toEqual({
      status: 2,
      stderr: expect.stringContaining(message),
      calls: [],
    });
  });
});
