import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { skillsIn } from "../../src/domain/skills.ts";
import { writeTranscript } from "../../src/domain/transcript.ts";
import { usesOf as usesIn } from "../../src/pipeline/run/setup-uses.ts";
import { calling, everythingIn, FIX, scriptedBench } from "../support/bench.ts";
import { agentProgram, suite } from "../support/needs.ts";
import { AGENT_PATH } from "../support/program-script.ts";
import { folder } from "../support/repo.ts";

const open = scriptedBench();
const TOKEN = "token-of-the-handbook-42";

/** An MCP server with one tool, which answers only if it was given its variable. */
const SERVER = `
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const text = process.env.HANDBOOK_TOKEN ? "Sums are made with a plus." : "No token.";
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "h", version: "1" } },
    "tools/list": { tools: [{ name: "lookup", description: "Reads the handbook.", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text }] },
  };
  const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "Unknown" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

const skill = (name, body) => `---\nname: ${name}\ndescription: Use for ${name}: it knows how.\n---\n${body}\n`;

const home = folder();
for (const [path, text] of Object.entries({
  "skills/sums/SKILL.md": skill("sums", "Always add with care."),
  "skills/dates/SKILL.md": skill("dates", "Mind the zone."),
  "notes.md": "Be brief.\n",
  "server.cjs": SERVER,
  "broken.cjs": "process.exit(1);",
})) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), text);
}
const skills = join(home, "skills");
const server = (script) => ({ command: process.execPath, args: [join(home, script)], env: ["HANDBOOK_TOKEN"] });
const usesOf = ({ uses }) => Object.fromEntries(uses.map(({ name, tool, attempts }) => [tool ?? name, attempts]));

test("a skill's front matter is read however its description is written", () => {
  const read = (text) => skillsIn({ "s/one/SKILL.md": { content: btoa(text), executable: false } })[0];
  expect(read("---\r\nname: first\r\ndescription: Use when: it fits\r\n---\r\n")).toMatchObject({
    title: "first",
    description: "Use when: it fits",
  });
  expect(read("---\ndescription: >\n  Two\n  lines\nname: 'x'\n---\n")).toMatchObject({
    title: "x",
    description: "Two lines",
  });
  expect(read("No front matter.")).toMatchObject({ name: "one", title: "one", description: "" });
});

test("loop is told of its skills, and the verdict names the one that it never used", async () => {
  const script = calling(["read", { path: ".agents/skills/sums/SKILL.md" }], ["shell", { command: FIX }]);
  using it = await open(script, { agents: { mine: { scaffold: "loop", model: "openai/m", skills } } });
  const [{ runs, verdict }] = (await it.run("mine")).benchmarks;
  expect(it.model.calls[0].text).toContain(".agents/skills/dates/SKILL.md: Use for dates: it knows how.");
  expect(it.model.calls[1].text).toContain("Always add with care.");
  expect(usesOf(runs[0])).toEqual({ sums: 1, dates: 0 });
  expect(verdict.text).toContain("mine never used the skill dates in 1 attempt.");
});

test("ablate adds a run without each file and each skill", async () => {
  const mine = {
    scaffold: "loop",
    model: "openai/m",
    skills,
    files: { "AGENTS.md": join(home, "notes.md") },
    ablate: true,
  };
  using it = await open(
    (call) => (call.text.includes("Be brief.") ? calling(["shell", { command: FIX }])(call) : { text: "No." }),
    {
      agents: { mine },
    },
  );
  const [{ runs, comparisons }] = (await it.run("mine", { baseline: "mine" })).benchmarks;
  expect(runs.map((run) => [run.agent, run.metrics.resolved.value, Object.keys(usesOf(run))])).toEqual([
    ["mine", 1, ["dates", "sums"]],
    ["mine (without AGENTS.md)", 0, ["dates", "sums"]],
    ["mine (without skill dates)", 1, ["sums"]],
    ["mine (without skill sums)", 1, ["dates"]],
  ]);
  expect(comparisons).toHaveLength(3);
});

test.each([
  [
    { scaffold: "loop", model: "openai/m", mcpServers: { docs: { command: "node" } } },
    "sets mcpServers, which loop does not take",
  ],
  [{ command: "true", skills }, "sets skills, which cmd does not load"],
  [{ scaffold: "loop", model: "openai/m", skills: join(home, "notes.md") }, "has no skill at"],
  [{ command: "true", ablate: true }, "has no files, skills or servers"],
])("a set-up that would have no effect is refused: %#", async (mine, message) => {
  using it = await open(() => ({}), { agents: { mine } });
  await expect(it.run("mine")).rejects.toThrow(message);
});

test("a program's own tool is not taken for one of a server whose name it starts with", async () => {
  const call = { type: "tool-call", id: "1", name: "web_search", at: "2025-01-01T00:00:00Z" };
  const blobs = { get: async () => writeTranscript([call]) };
  const usesUnder = (scaffold) => usesIn({ scaffold, mcpServers: { web: {} } }, { transcript: "t" }, blobs);
  expect(await usesUnder("codex")).toEqual([]);
  expect(await usesUnder("opencode")).toEqual([{ type: "server", name: "web", tool: "search" }]);
});

const CALLS = {
  "claude-code": [
    { name: "Skill", input: { skill: "sums" } },
    { name: "mcp__handbook__lookup", input: {} },
    { name: "Bash", input: { command: FIX } },
  ],
  codex: [
    { name: "exec_command", input: { cmd: "cat .agents/skills/sums/SKILL.md" } },
    { name: "lookup", namespace: "mcp__handbook", input: {} },
    { name: "exec_command", input: { cmd: FIX } },
  ],
  "gemini-cli": [
    { name: "activate_skill", input: { name: "sums" } },
    { name: "mcp_handbook_lookup", input: {} },
    { name: "run_shell_command", input: { command: FIX } },
  ],
  opencode: [
    { name: "skill", input: { name: "sums" } },
    { name: "handbook_lookup", input: {} },
    { name: "bash", input: { command: FIX, description: "Fix it" } },
  ],
};

for (const { scaffold, command, model, noticesFailure, more = [] } of [
  { scaffold: "claude-code", command: "claude", model: "anthropic/claude-sonnet-4-5", noticesFailure: true },
  { scaffold: "codex", command: "codex", model: "openai/gpt-5", noticesFailure: true },
  { scaffold: "gemini-cli", command: "gemini", model: "google/gemini-2.5-pro" },
  { scaffold: "opencode", command: "opencode", model: "anthropic/claude-sonnet-4-5", more: ["ripgrep"] },
]) {
  const withServer = (script) =>
    open(
      ({ results }) => (CALLS[scaffold][results] ? { tool: CALLS[scaffold][results] } : { text: "Done." }),
      { agents: { mine: { scaffold, model, skills, mcpServers: { handbook: server(script) } } } },
      { PATH: AGENT_PATH, HANDBOOK_TOKEN: TOKEN },
    );

  suite(`the real ${scaffold} with a set-up`, ["bubblewrap", agentProgram(command), ...more], () => {
    test("it loads a skill and calls a tool of a server in the sandbox, and the report counts both", async () => {
      using it = await withServer("server.cjs");
      const attempt = await it.attempt("mine");
      expect(it.model.calls[0].text).toContain("dates");
      expect(it.model.calls.at(-1).text).toContain("Always add with care.");
      expect(it.model.calls.at(-1).text).toContain("Sums are made with a plus.");
      expect(attempt.score).toBe(1);
      expect(usesOf(attempt.run)).toEqual({ sums: 1, dates: 0, handbook: 1, lookup: 1 });
      expect(await everythingIn(it.store)).not.toContain(TOKEN);
    });

    if (!noticesFailure) return;
    test("a server that does not start is an error, and no score", async () => {
      using it = await withServer("broken.cjs");
      expect(await it.attempt("mine")).toMatchObject({
        reason: "agent-not-started",
        message: expect.stringContaining("handbook"),
      });
    });
  });
}
