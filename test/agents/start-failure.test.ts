import { join } from "node:path";
import { expect, test } from "vitest";
import { programsOf } from "../../src/agents/hosting/command-programs.ts";
import { startFailureOf } from "../../src/agents/hosting/start-failure.ts";
import { FIX, scriptedBench } from "../support/bench.ts";
import { suite } from "../support/needs.ts";
import { folder, writeFiles } from "../support/repo.ts";

const checkout = writeFiles(folder(), { "src/add.js": "", "app/main.py": "" });
const bot = writeFiles(folder(), { "main.py": "", "prompt.txt": "" });
const box = { host: () => checkout, inside: (name) => (name === "tmp" ? "/tmp" : `/work/${name}`) };

function failureOf(stderr, { line = `python3 '${bot}/main.py'`, code = 1, stdout = "" } = {}) {
  return startFailureOf({ line, ...programsOf(line), box, code, stdout, stderr });
}

test.each([
  "ModuleNotFoundError: No module named 'openai'",
  "Error: Cannot find module 'chalk'\nRequire stack:\n- /work/repo/[eval]",
  "bot: error while loading shared libraries: libssl.so.1.1: cannot open shared object file: No such file or directory",
  "/usr/bin/env: 'ruby': No such file or directory",
  "/opt/bot/run: line 3: jq: command not found",
  "bot.rb:1:in `require': cannot load such file -- thor (LoadError)",
  "Can't locate JSON.pm in @INC (you may need to install the JSON module)",
  "Error: Unable to access jarfile /opt/bot.jar",
  "PHP Fatal error:  Uncaught Error: Failed opening required 'vendor/autoload.php'",
  "panic: open /work/home/.bot/settings.toml: no such file or directory",
  "FileNotFoundError: [Errno 2] No such file or directory: 'prompt.txt'",
  `cat: '${bot}/prompt.txt': No such file or directory`,
  "/bin/sh: 1: cd: can't cd to /opt/bot",
  "error: the config file could not be loaded: not found",
  "    raise KeyError(key) from None\nKeyError: 'BOT_KEY'",
  "BOT_KEY is not set",
  "No API key provided.",
  "Error: missing required credentials",
  "failed to load config: open bot.toml: no such file or directory",
  `  File "${bot}/main.py", line 1\n    match x:\n          ^\nSyntaxError: invalid syntax`,
  `${bot}/main.py: 3: Syntax error: "(" unexpected`,
])("an agent has not started if it says %j", (stderr) => {
  expect(stderr).toContain(failureOf(stderr) ?? "no failure");
});

test.each([
  ["it gives up", "I cannot find the bug.", {}],
  ["it gives up on a setting", "I could not find the setting or config that causes this.", {}],
  ["it gives up on the configuration", "Giving up: the cause is not found in the configuration", {}],
  ["it cannot parse a reply", `  File "<unknown>", line 1\n    def f(:\nSyntaxError: invalid syntax`, {}],
  ["it crashes", "TypeError: Cannot read properties of undefined", {}],
  ["it misses a file of the project", "FileNotFoundError: No such file or directory: '/work/repo/src/sum.js'", {}],
  ["it guesses a relative path", "sed: can't read src/sum.js: No such file or directory", {}],
  ["it misses a scratch file", "cat: /tmp/plan.txt: No such file or directory", {}],
  ["the project lacks a module", `File "/work/repo/app/main.py", line 1\nModuleNotFoundError: No module named 'x'`, {}],
  ["it loads a module that the project lacks", "Error: Cannot find module '/work/repo/src/sum.js'", {}],
  ["it imports one", "ModuleNotFoundError: No module named 'app.sum'", {}],
  ["it has been at work", "ModuleNotFoundError: No module named 'x'", { stdout: "Reading.\nPlanning.\n" }],
  ["it only warns", "No module named 'uvloop', going on without it", { code: 0 }],
  ["it prints the words itself", "No module named 'x'", { line: `echo "No module named 'x'" >&2; exit 1` }],
  ["it looks for the answers", `cat: '${checkout}/src/add.js': No such file or directory`, {}],
])("an agent has started if %s", (_, stderr, more) => {
  expect(failureOf(stderr, more)).toBeUndefined();
});

const wrapper = writeFiles(folder(), { "run.sh": "python3 /opt/bot/main.py\necho done\n" });
const wrapped = { line: `sh '${wrapper}/run.sh'`, code: 0 };
const NO_SCRIPT = "python3: can't open file '/opt/bot/main.py': [Errno 2] No such file or directory";

test("a banner before a crash, or a wrapper's status and last words, do not show that an agent has started", () => {
  const traceback = `  File "${bot}/main.py", line 3, in <module>\nModuleNotFoundError: No module named 'x'`;
  expect(failureOf(traceback, { stdout: "Bot 1.2\nLoading tools\n" })).toContain("No module named");
  expect(failureOf(NO_SCRIPT, wrapped)).toBe(NO_SCRIPT);
  expect(failureOf(NO_SCRIPT, { ...wrapped, stdout: "done\n" })).toBe(NO_SCRIPT);
  expect(failureOf(NO_SCRIPT, { ...wrapped, stdout: "It is in src/add.js.\ndone\n" })).toBeUndefined();
});

suite("a command that lacks its second file", ["bubblewrap"], () => {
  const open = scriptedBench();

  test("is an error, unlike one that has left edits or only exits like it", async () => {
    using it = await open(() => ({}));
    const root = writeFiles(folder(), { "main.mjs": 'import "./second.mjs";', "second.mjs": "" });
    const start = `node '${join(root, "main.mjs")}'`;
    const lines = [start, `${start} | tee log.txt`, `${FIX}; ${start}`, "exit 127"];
    const { runs } = (await it.run(lines.map((line) => `cmd:${line}`))).benchmarks[0];
    const reasons = lines.map((line) => runs.find(({ agent }) => agent === `cmd:${line}`).attempts[0].reason);
    expect(reasons).toEqual(["agent-not-started", "agent-not-started", "resolved", "empty-patch"]);
  });
});
