import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isoDate } from "../../src/common/dates.ts";
import { add, addTests, calculator, fixModule } from "../support/calculator.ts";
import { bot, commitsOf, issue, note, PROJECT, person, pull, TOKEN } from "../support/forge-data.ts";
import { githubServer } from "../support/github-server.ts";
import { withVariables } from "../support/model-server.ts";
import { library } from "../support/product.ts";
import { folder } from "../support/repo.ts";

const QUICK = { proof: { quickSuiteSeconds: 0 } };

/** A fix whose source and test are two commits of a rebased pull request, and a direct commit that closes an issue. */
function project() {
  const repo = calculator();
  const base = repo.commit("Touch nothing", { "notes.md": "x" });
  const began = isoDate(repo.time);
  repo.commit("Use plus", { "src/add.js": add("a + b") });
  const merge = repo.commit("Test sums", { "test/add.test.js": addTests({ sums: "add(2, 3) === 5" }) });
  const commits = commitsOf(repo, base, merge).map((commit, index) => ({
    ...commit,
    id: String(index + 1).repeat(40),
  }));
  fixModule(repo, "name");
  repo.git("commit", "--amend", "--quiet", "-m", "Give name its value\n\nFixes #9");
  const edits = [
    { at: began, editor: person("user"), body: "add(2, 3) gives -1." },
    { at: "2026-01-01T00:00:00Z", editor: person("user"), body: "Solved by a + b." },
  ];
  const comments = [
    note("helper", "Look at the sign.", began),
    note(bot("stale"), "Stale.", began),
    note("helper", "Mended by a + b.", isoDate(repo.time)),
  ];
  const issues = [
    issue(7, { title: "Sums are wrong", body: "Solved by a + b.", edits, comments }),
    issue(9, { title: "No name", body: "The module is missing." }),
  ];
  return {
    repo,
    base,
    merge,
    issues,
    pulls: [pull(8, { base, head: commits[1].id, merge, commits, issues: [7], updatedAt: isoDate(repo.time) })],
  };
}

test("a rebased pull request is one change, its issue is the brief, and hints stop at the first commit", async () => {
  const { repo, base, merge, ...records } = project();
  using plain = library(QUICK);
  expect((await plain.build(repo.path)).tasks).toHaveLength(1);

  using forge = await githubServer(records);
  using _token = withVariables({ GITHUB_TOKEN: TOKEN });
  using trial = library({ ...QUICK, forge: { type: "github", url: forge.url, project: PROJECT } });
  const { tasks } = await trial.build(repo.path, { strict: true });
  expect(tasks).toMatchObject([
    { prompt: expect.stringMatching(/^No name\n\nThe module is missing./) },
    {
      change: merge,
      base,
      prompt: "Sums are wrong\n\nadd(2, 3) gives -1.\n",
      tags: expect.arrayContaining(["brief:issue", "resolves-issue"]),
    },
  ]);
  const output = join(folder(), "tasks.json");
  await trial.export("fix", { format: "swe-bench", output });
  expect(JSON.parse(readFileSync(output, "utf8")).map(({ hints_text }) => hints_text)).toEqual([
    "",
    "Look at the sign.",
  ]);
});

test("a forge that fails is an error if it was asked for, unless an earlier reading serves, and else only a note", async () => {
  const { repo, ...records } = project();
  let isDown = true;
  let isBarred = true;
  using forge = await githubServer({
    ...records,
    fault(_, { body }) {
      if (isDown) return { status: 503 };
      return body.includes("issue(") && isBarred ? { status: 403 } : undefined;
    },
  });
  using _token = withVariables({ GITHUB_TOKEN: TOKEN, GH_HOST: forge.url });
  const notes = [];
  const progress = (event) => event.type === "note" && notes.push(event.text);
  const planned = async (type) => {
    using trial = library({ retries: 0, forge: { type } }, { progress });
    return (await trial.build(repo.path, { dryRun: true })).plan.candidates;
  };
  repo.git("remote", "add", "origin", `${forge.url}/${PROJECT}.git`);
  await expect(planned("github")).rejects.toMatchObject({ code: "forge-outage" });
  expect([await planned("auto"), notes.pop()]).toEqual([1, expect.stringContaining("git alone")]);
  isDown = false;
  expect([await planned("auto"), notes.pop()]).toEqual([2, expect.stringContaining("issues that were read")]);
  isBarred = false;
  isDown = true;
  expect([await planned("github"), notes.pop()]).toEqual([2, expect.stringContaining("read before")]);
});
