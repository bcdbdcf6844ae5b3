import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HomeFiles } from "../../src/agents/hosting/home-files.ts";
import { LoginCopy } from "../../src/agents/hosting/login-copy.ts";
import { claudeCode } from "../../src/agents/programs/claude-code.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { isSecretName } from "../../src/system/redact.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { everythingIn, FIX, scriptedBench } from "../support/bench.ts";
import { KEY, withVariables } from "../support/model-server.ts";
import { cli, json } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";

const bench = scriptedBench();

/** A path with these programs, and of the machine's only what the product needs. */
function pathWith(programs) {
  const bin = writeFiles(folder(), programs);
  for (const name of ["git", "node", "bwrap", "ps"].filter(findProgram))
    symlinkSync(findProgram(name), join(bin, name));
  return bin;
}

/** Cursor speaks only to its own servers, so a script stands in for it, and prints what its documentation says. */
function cursorThat(lines, version = "2026.01.23-916f423") {
  const script = lines.map((line) => (typeof line === "string" ? line : `echo '${JSON.stringify(line)}'`)).join("\n");
  return pathWith({
    "cursor-agent": { executable: `#!/bin/sh\n[ "$1" = --version ] && exec echo ${version}\n${script}\n` },
  });
}

describe("Cursor", () => {
  const open = (PATH, settings) => bench(() => ({ status: 500 }), settings, { PATH, CURSOR_API_KEY: KEY });
  const called = (subtype, tool_call) => ({ type: "tool_call", subtype, call_id: "1", tool_call });
  const said = { type: "assistant", message: { content: [{ type: "text", text: "Mending." }] } };
  const result = {
    type: "result",
    is_error: false,
    usage: { inputTokens: 600, cacheReadTokens: 400, outputTokens: 50 },
  };

  test("its transcript and usage come from its own output, and its key is struck out", async () => {
    const path = cursorThat([
      `grep -q "Make add add" && ${FIX}; echo "$CURSOR_API_KEY $*"`,
      said,
      called("started", { webSearchToolCall: { args: { query: "add" } } }),
      called("completed", { webSearchToolCall: { result: { success: { hits: 1 } } } }),
      result,
    ]);
    using it = await open(path, { prices: { "cursor/fast": { input: 1000, output: 0 } } });
    const attempt = await it.attempt("cursor:fast");
    expect(attempt).toMatchObject({
      score: 1,
      usage: [{ model: "cursor/fast", basis: "reported", input: 1000, cacheRead: 400, output: 50, cost: 1 }],
      warnings: [expect.stringContaining("searched the web")],
      run: { version: "2026.01.23-916f423" },
    });
    expect(attempt.transcript).toMatch(
      /\[stdout\] \[redacted\] --print .* --model fast\n\[message\] Mending\.\n\[call webSearch\]/,
    );
    expect(await everythingIn(it.store)).not.toContain(KEY);
  });

  test("after a timeout its cost is unknown, and not zero", async () => {
    using it = await open(cursorThat([said, FIX, "sleep 600"]), { limits: { seconds: 3 } });
    expect(await it.attempt("cursor")).toMatchObject({
      score: 1,
      ending: { how: "time-limit" },
      cost: null,
      run: { cost: null },
    });
  });

  test("a bad key stops the run", async () => {
    using it = await open(cursorThat(["echo 'The provided API key is invalid.' >&2; exit 1"]));
    await expect(it.attempt("cursor")).rejects.toMatchObject({ code: "bad-key" });
  });

  test("another version is another agent", async () => {
    using it = await open(cursorThat([said, result], "1.0.0"));
    expect((await it.attempt("cursor")).score).toBe(0);
    process.env.PATH = cursorThat([said, FIX, result], "1.1.0");
    expect((await it.attempt("cursor")).score).toBe(1);
    expect(it.notes).toEqual([expect.stringContaining("ran before with another version")]);
  });
});

test("doctor says what was found and how to get the rest, and shows no key", async () => {
  const PATH = pathWith({
    codex: { executable: "#!/bin/sh\necho codex-cli 1.2.3\n" },
    claude: { executable: "#!/bin/sh\necho '4.5.6 (Claude Code)'\n" },
    aider: { executable: "#!/bin/sh\necho 'ImportError: no module' >&2; exit 1\n" },
  });
  const cwd = folder();
  const env = { PATH, OPENAI_API_KEY: `${KEY},${KEY}`, HOME: folder() };
  const found = await json(cwd, ["doctor"], env);
  const finding = (part, name) => found[part].find((one) => one.name === name);
  expect(finding("agents", "codex")).toMatchObject({ found: true, detail: "1.2.3, through the gateway", next: null });
  expect(finding("agents", "claude-code")).toMatchObject({
    found: true,
    next: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
  expect(finding("agents", "aider")).toMatchObject({ found: false, detail: expect.stringContaining("ImportError") });
  expect(finding("agents", "opencode")).toMatchObject({
    found: false,
    next: expect.stringContaining("npm install -g opencode-ai"),
  });
  expect(finding("keys", "openai")).toMatchObject({ found: true, detail: "2 keys in OPENAI_API_KEY" });
  expect([finding("toolchains", "git").found, finding("toolchains", "python3").found]).toEqual([true, false]);
  const { status, stdout } = await cli(cwd, ["doctor"], env);
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining("bubblewrap") });
  expect(stdout).not.toContain(KEY);
});

test("a link in an agent's home folder leads no read or write out of it", () => {
  const outside = writeFiles(folder(), { "notes.json": '{"a":1}\n' });
  const home = writeFiles(folder(), {
    "file.json": { link: join(outside, "notes.json") },
    folder: { link: outside },
    "own.json": "{}",
  });
  mkdirSync(join(home, "folder.json"));
  const files = new HomeFiles(home);
  for (const path of ["file.json", "folder/notes.json", "folder.json"]) {
    files.overwrite(path, "changed");
    expect([files.text(path), files.newLines(path)]).toEqual(["", []]);
  }
  expect([files.text("own.json"), readFileSync(join(outside, "notes.json"), "utf8")]).toEqual(["{}", '{"a":1}\n']);
});

test("what is no refresh of a lent login never reaches the user's file", async () => {
  const login = (token, expiresAt) => ({ claudeAiOauth: { accessToken: token, refreshToken: token, expiresAt } });
  const own = writeFiles(folder(), { ".credentials.json": JSON.stringify(login("the-users-token", 4e12)) });
  const box = folder();
  using _ = withVariables({ CLAUDE_CONFIG_DIR: own });
  using lent = new LoginCopy(claudeCode.login, new HomeFiles(box), new Secrets());
  await lent.install();
  const kept = (written, file = ".credentials.json") => {
    writeFiles(box, { ".claude/.credentials.json": JSON.stringify(written) });
    lent.sync();
    return JSON.parse(readFileSync(join(own, file), "utf8")).claudeAiOauth.accessToken;
  };
  for (const junk of [{}, login("test", 5e12), login("a-fixture-token")]) expect(kept(junk)).toBe("the-users-token");
  expect(kept(login("the-newer-token", 5e12))).toBe("the-newer-token");
  expect(kept({}, ".credentials.json.before-refresh")).toBe("the-users-token");
});

test("a count of tokens is no secret", () => {
  const variables = { MAX_THINKING_TOKENS: "8000", TOKENIZERS_PARALLELISM: "false", GH_TOKEN: "x", API_TOKENS: "a,b" };
  expect(Object.entries(variables).map((entry) => isSecretName(...entry))).toEqual([false, false, true, true]);
});
