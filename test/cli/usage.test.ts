import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { declarations } from "../../src/cli/declarations.ts";
import { inOurSpelling } from "../../src/cli/official-spelling.ts";
import { createProgram } from "../../src/cli/program.ts";
import { Store } from "../../src/store/store.ts";
import { cli, json, ROOT } from "../support/product.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { passing, storeScores } from "../support/scores.ts";

const cwd = writeFiles(folder(), { "typo.yaml": "tests:\n  exlude: [b]\n" });
const store = new Store(join(cwd, ".repotrial"));
for (const name of ["nightly", "other"]) await storeScores(store, 4, [["a", passing(2, 4)]], { name });
store.close();

const program = createProgram();
const shown = program.createHelp().visibleCommands(program);

test.each(program.commands.filter((command) => shown.includes(command)).map((command) => [command.name(), command]))(
  "the help of %s has an example, whose flags exist",
  (name, command) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const examples = (help.split(/^Examples?:$/m)[1] ?? "")
      .split("\n")
      .filter((line) => line.includes(`repotrial ${name}`));
    expect(examples).not.toEqual([]);
    const flags = [...command.options, ...command.parent.options].map(({ long }) => long);
    expect(flags).toEqual(expect.arrayContaining(examples.join(" ").match(/--[\w-]+/g) ?? []));
  },
);

test("every command is in a group, and a long list of flags is in groups with the main ones on the first screen", () => {
  expect(program.helpInformation()).not.toContain("Commands:");
  const long = shown.filter((command) => command.createHelp().visibleOptions(command).length > 10);
  expect(long.map((command) => command.name())).toEqual(expect.arrayContaining(["try", "build", "run", "report"]));
  for (const command of long) {
    const help = command.helpInformation();
    const [firstScreen] = /^.*?\nMain options:\n.*?\n\n/s.exec(help);
    expect(firstScreen.trimEnd().split("\n").length, command.name()).toBeLessThanOrEqual(24);
    expect(help, command.name()).toMatch(/\nOptions:\n +-h, --help .*\n\n/);
  }
});

test("other harnesses' spellings are in the manual, and not in the help", () => {
  const manual = readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => readFileSync(join(ROOT, "docs", name), "utf8").replaceAll("_", "-"));
  const aliases = declarations.formats.flatMap(({ flags = [] }) => flags).filter(({ sameAs }) => sameAs);
  expect(aliases).not.toEqual([]);
  for (const { usage } of aliases) {
    const [flag] = /--[\w-]+/.exec(usage);
    expect(manual.join()).toContain(`\`${flag}\``);
    expect(shown.find((command) => command.name() === "grade").helpInformation()).not.toContain(usage);
  }
});

test.each([
  ["command", "reprot", "report"],
  ["option", "report --fail-undr 0.4", "--fail-under"],
  ["agent", "run nightly --agent claude-cod", '"claude-code"'],
  ["benchmark", "report nihgtly", '"nightly"'],
  ["provider", "run nightly --agent loop:antropic/m", '"anthropic"'],
  ["model by itself", "run nightly --agent antropic/m", '"anthropic"'],
  ["setting", "report --settings typo.yaml", '"exclude"'],
  ["part of the cache", "clean toolchain --dry-run", '"toolchains"'],
])("a mistyped %s gets a suggestion, and a code that scripts can match", async (_what, line, meant) => {
  const { status, stdout, stderr } = await cli(cwd, [...line.split(" "), "--json"]);
  expect({ status, stderr, code: JSON.parse(stdout).error.code }).toEqual({
    status: 2,
    stderr: expect.stringContaining(`Did you mean ${meant}?`),
    code: expect.stringMatching(/^[a-z]+(-[a-z]+)*$/),
  });
});

test("--ignore-ids leaves the benchmark after it alone, and 0 is a seed", async () => {
  const { benchmarks } = await json(cwd, [
    "report",
    "--ignore-ids",
    "t0,t1",
    "nightly",
    "--sample",
    "3",
    "--seed",
    "0",
  ]);
  expect(benchmarks).toMatchObject([{ name: "nightly", tasks: 2 }]);
});

test.each([
  ["search . -- -j --run_id", "search . -- -j --run_id"],
  ["label fix t0 --reason --run_id", "label fix t0 --reason --run_id"],
  ["search grade --modal", "search grade --modal"],
  ["--store run grade fix --run_id -j -j 2 --modal false", "--store run grade fix --run-id -j --jobs 2"],
  ["run --ignore-ids a fix", "run --ignore-ids a fix"],
  ["run fix --ignore-ids a b --fresh", "run fix --ignore-ids a --ignore-ids b --fresh"],
])("%s is read as %s", (typed, read) => {
  expect(inOurSpelling(typed.split(" "), () => {}, createProgram()).join(" ")).toBe(read);
});

test("grading a set of reviews again makes no second benchmark, and another set does", async () => {
  const instance = (title) => ({
    repo: "team/calc",
    instance_id: "calc-1",
    pr_title: title,
    pr_statement: null,
    change_introduced: false,
    changes: [],
    base_commit: "a".repeat(40),
    created_at: "2020-01-01T00:00:00+00:00",
    pr_commits: [{ sha: "b".repeat(40), diff: [{ file: "a.py", patch: "@@ -1 +1 @@\n-old\n+new" }] }],
  });
  const sets = writeFiles(
    folder(),
    Object.fromEntries(["a", "b"].map((one) => [`${one}.jsonl`, JSON.stringify(instance(one))])),
  );
  const graded = async (file) => (await json(sets, ["grade", "-d", file, "-p", "gold"])).benchmarks[0].name;
  expect([await graded("a.jsonl"), await graded("a.jsonl"), await graded("b.jsonl")]).toEqual([
    "swr-bench",
    "swr-bench",
    expect.stringMatching(/^swr-bench-\w{8}$/),
  ]);
});
