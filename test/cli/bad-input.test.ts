import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { git } from "../../src/repository/git.ts";
import { readSettings } from "../../src/settings/read-settings.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { calculator, fixAdd } from "../support/calculator.ts";
import { cli } from "../support/product.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

/** One line that names the cause and one with the next step: no stack trace. */
function expectRefusal({ status, stdout, stderr }, expected, cause, next) {
  const [first, second, ...rest] = stderr.slice(stderr.indexOf("repotrial: ")).split("\n");
  expect({ status, stdout, first, second, rest }).toEqual({
    status: expected,
    stdout: "",
    first: expect.stringMatching(cause),
    second: expect.stringMatching(next),
    rest: [""],
  });
}

const repo = calculator();
fixAdd(repo);

test.each(["survey", "build", "try"])("%s refuses what is no usable repository", async (command) => {
  const cwd = folder();
  repo.git("clone", "--quiet", "--depth=1", pathToFileURL(repo.path).href, join(cwd, "shallow"));
  expectRefusal(await cli(cwd, [command]), 2, /is not a git repository/, /Name a git work tree/);
  expectRefusal(await cli(cwd, [command, "./missing"]), 2, /does not exist/, /Name a git work tree/);
  expectRefusal(await cli(cwd, [command, new Repo().path]), 2, /is empty/, /with history/);
  expectRefusal(await cli(cwd, [command, "shallow"]), 2, /shallow clone/, /git fetch --unshallow/);
  expectRefusal(await cli(cwd, [command, repo.path, "--rev", "nope"]), 2, /no revision "nope"/, /--rev/);
  expectRefusal(
    await cli(cwd, [command, pathToFileURL(join(cwd, "gone")).href]),
    2,
    /Cannot fetch/,
    /Check the address/,
  );
});

test("wrong flags are refused before any work", async () => {
  const cwd = folder();
  expectRefusal(await cli(cwd, ["build", repo.path, "--since", "2024-02-30"]), 2, /is not a date/, /2024-03-31/);
  expectRefusal(await cli(cwd, ["build", repo.path, "--kind", "poetry"]), 2, /no kind "poetry"/, /fix/);
  expectRefusal(await cli(cwd, ["try", repo.path, "--agent", "nobody"]), 2, /no agent/, /cmd:/);
  expectRefusal(await cli(cwd, ["report"]), 2, /no benchmark/, /repotrial build/);
  expect(await cli(cwd, ["build", "--limit", "0"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("whole number"),
  });
  expect(await cli(cwd, ["biuld"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Did you mean build?"),
  });
  expect(JSON.parse((await cli(cwd, ["report", "--json"])).stdout).error.code).toBe("unknown-benchmark");
});

test.each([
  ["tests:\n  include: [a]\n  exlude: [b]\n", /line 3: there is no setting "tests.exlude"/],
  ["\nproof:\n  repeats: many\n", /line 3: proof.repeats: .*expected number/],
  ["tests:\n  include:\n    - a\n\tb: 1\n", /line 4: /],
  ["jobs: 1\njobs: 2\n", /line 2: /],
  ["agents:\n  mine:\n    mounts: []\n", /line 2: agents.mine: give a scaffold or a command/],
])("the settings %j are refused with their line", async (text, cause) => {
  expectRefusal(
    await cli(writeFiles(folder(), { "repotrial.yaml": text }), ["survey", repo.path]),
    2,
    cause,
    /Correct that line/,
  );
});

test("Python 3.10 is not read as 3.1", async () => {
  const file = join(writeFiles(folder(), { a: "environment:\n  python: 3.10\n  node: 18\n" }), "a");
  expect((await readSettings(file)).environment).toMatchObject({ python: "3.10", node: "18" });
});

test("mounts are named from the folder of the settings file", async () => {
  const cwd = writeFiles(folder(), {
    a: "environment:\n  mounts: [tools, ~/x]\nagents:\n  b: { command: c, mounts: d }\n",
  });
  expect(await readSettings(join(cwd, "a"))).toMatchObject({
    environment: { mounts: [join(cwd, "tools"), "~/x"] },
    agents: { b: { mounts: [join(cwd, "d")] } },
  });
});

test("a missing toolchain stops the build, and says what to install", async () => {
  const python = new Repo();
  python.commit("Start", { "a.py": "" });
  python.commit("Mend it", { "a.py": "x = 1", "test_a.py": "from a import x" });
  const bare = folder();
  expectRefusal(await cli(folder(), ["survey", python.path], { PATH: bare }), 1, /git was not found/, /Install git/);
  symlinkSync(findProgram("git"), join(bare, "git"));
  expectRefusal(
    await cli(folder(), ["build", python.path], { PATH: bare, PYENV_ROOT: bare }),
    1,
    /needs Python/,
    /Install Python/,
  );
});

test("a dataset past the limit is refused unread", async () => {
  const cwd = writeFiles(folder(), { "set.jsonl": "" });
  truncateSync(join(cwd, "set.jsonl"), 5 * 2 ** 30);
  expectRefusal(await cli(cwd, ["import", "set.jsonl"]), 2, /larger than 4 GB/, /in parts/);
});

test("git is ended once its output passes a limit", async () => {
  const limit = { bytes: 10, error: () => new Error("Too much.") };
  await expect(git(["log"], { ...repo.repository.options, limit })).rejects.toThrow("Too much.");
});
