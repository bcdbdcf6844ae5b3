import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isoDate } from "../../src/common/dates.ts";
import { agreedProblems } from "../../src/kinds/review/mining/reviews/extractions.ts";
import { bot, commitsOf, note, PROJECT, person, pull, TOKEN, thread } from "../support/forge-data.ts";
import { githubServer } from "../support/github-server.ts";
import { gitlabServer } from "../support/gitlab-server.ts";
import { Repo } from "../support/repo.ts";
import { moduleText, tableOf, withModel } from "../support/review-bench.ts";
import { answering, promptOf, questionOf, quotedIn } from "../support/review-model.ts";

const WRONG = "exports.half = (a) => a * 2;";
const RIGHT = "exports.half = (a) => a / 2;";

/** A repository with a forge's record of it. Each pull request has a module of its own. */
class Project {
  repo = new Repo();
  pulls = [];

  constructor() {
    this.repo.commit(
      "Start",
      Object.fromEntries(Array.from({ length: 9 }, (_, index) => [`src/m${index + 1}.js`, moduleText()])),
    );
  }

  get now() {
    this.repo.time += 60_000;
    return isoDate(this.repo.time);
  }

  /** `story` gets `edit(line)`, which commits that as line 10, `rewrite(line)`, which force-pushes it, and the record to add to. */
  open(story, { isMerged = true, ...fields } = {}) {
    const { repo } = this;
    const number = this.pulls.length + 1;
    const path = `src/m${number}.js`;
    const record = pull(number, { title: `Change ${number}`, body: "It adds a helper.", ...fields });
    const edit = (line, files = { [path]: moduleText({ 10: line }) }) => {
      record.head = repo.commit(`Work on ${number}`, files);
      if (record.createdAt < "2025-02") record.createdAt = this.now;
      return record.head;
    };
    const rewrite = (line) => {
      const before = record.head;
      repo.git("update-ref", `refs/old/${before}`, before);
      repo.git("checkout", "--quiet", "main");
      repo.commit("Other work", { "other.js": `other(${repo.time});\n` });
      repo.git("checkout", "--quiet", "-B", `pull-${number}`);
      edit(line);
      record.pushes.push({ at: this.now, before, after: record.head, isForced: true });
    };
    const say = (author, body) => record.comments.push(note(author, body, this.now));
    const point = (author, body) => record.threads.push(thread(path, 10, record.head, note(author, body, this.now)));
    repo.on(`pull-${number}`, () => story({ edit, rewrite, say, point, record, path }));
    record.base = repo.git("rev-parse", "main");
    record.commits = commitsOf(repo, record.base, record.head);
    record.merge = isMerged
      ? repo.merge(`pull-${number}`, `Merge pull request #${number} from someone/pull-${number}`)
      : null;
    record.updatedAt = this.now;
    record.mergedAt = isMerged ? record.updatedAt : null;
    this.pulls.push(record);
    return record;
  }

  faulty = (remark = "PROBLEM F.2", fields = {}) =>
    this.open(({ edit, point }) => [edit(WRONG), point("reviewer", remark), edit(RIGHT)], fields);
  clean = (fields = {}) => this.open(({ edit, say }) => [edit(RIGHT), say("reviewer", "Thanks")], fields);
}

/** A model that finds a problem in each comment that says PROBLEM, mended by the last revision. */
function reading(call, more = {}) {
  if (questionOf(call) !== "problems") return undefined;
  const prompt = promptOf(call);
  const problems = quotedIn(prompt, "comment").flatMap((comment, index) => {
    const [, type] = /PROBLEM (\S+)/.exec(comment) ?? [];
    const place = {
      path: /File (\S+)/.exec(prompt)[1],
      startLine: 10,
      endLine: 10,
      isInLaterCode: comment.includes("LATER"),
    };
    const revision = quotedIn(prompt, "revision").length || null;
    return type
      ? {
          comment: index + 1,
          summary: "It doubles.",
          type,
          severity: comment.includes("NIT") ? 2 : 6,
          ...place,
          revision,
          resolution: "Divides.",
          ...more,
        }
      : [];
  });
  return answering({ problems, hasUnmendedProblem: prompt.includes("PUT OFF") });
}

async function open(project, script = reading, [type, serve] = ["github", githubServer], more = {}) {
  const forge = await serve(project);
  const settings = { forge: { type, url: forge.url, project: PROJECT }, review: { cleanAfterDays: 0 }, ...more };
  const it = await withModel(script, { settings, variables: { GITHUB_TOKEN: TOKEN, GITLAB_TOKEN: TOKEN } });
  return {
    ...it,
    forge,
    async build(options = {}) {
      const list = await it.trial.build(project.repo.path, {
        kind: "review",
        sources: ["reviews"],
        model: "m",
        ...options,
      });
      const reasons = Object.fromEntries(
        list.dropped.map(({ subject, reason }) => [/^#(\d+)/.exec(subject)?.[1], reason]),
      );
      return { ...list, reasons, numbers: list.tasks.map(({ id }) => Number(id.split("-").at(-1))) };
    },
    task: async (number) => (await it.trial.task("review", `team__calc-${number}`)).tasks[0],
    [Symbol.dispose]() {
      it[Symbol.dispose]();
      forge[Symbol.dispose]();
    },
  };
}

describe.each([
  ["github", githubServer],
  ["gitlab", gitlabServer],
])("on %s", (...forge) => {
  test("the reviewer gets the state that people first reviewed, also after a force-push onto a later base", async () => {
    const project = new Project();
    project.faulty();
    project.clean();
    const forced = project.open(({ edit, say, rewrite }) => [
      edit("draft();"),
      rewrite(WRONG),
      say(null, "PROBLEM F.4"),
      rewrite(RIGHT),
    ]);
    project.clean();
    using it = await open(project, reading, forge);
    const { numbers, tasks } = await it.build();
    expect([numbers[0], numbers[2]]).toEqual([3, 1]);
    expect(tasks.map(({ tags }) => tags[0])).toEqual(["faulty", "clean", "faulty", "clean"]);
    expect(it.model.calls).toHaveLength(12);

    const task = await it.task(3);
    expect(task).toMatchObject({
      change: forced.pushes[1].before,
      tags: ["faulty", "source:human-review", "model-labelled", "force-pushed"],
    });
    expect(task.key.findings).toMatchObject([
      {
        type: "F.4",
        places: [{ path: "src/m3.js", startLine: 10 }],
        mended: { snippet: expect.stringContaining(`+${RIGHT}`) },
      },
    ]);
    expect(task.prompt).toContain(`+${WRONG}`);
    expect(task.prompt).not.toMatch(/a \/ 2|PROBLEM|draft\(|other\(/);
    expect(it.model.calls.map(promptOf).join()).not.toContain("other(");

    const look = "cmd:git cat-file --batch-all-objects --batch | grep -ac 'a / 2' || true";
    const { runs } = await it.run(["gold", look], { ids: ["team__calc-1"] });
    expect([runs[0].metrics.f1.value, (await it.task(1)).attempts[1].submission]).toEqual([1, "0\n"]);
  });
});

test("each filter and check drops a pull request with its own reason", async () => {
  const project = new Project();
  project.clean({ author: bot("updater") });
  project.open(({ edit, say }) => [edit(RIGHT), say(bot("helper"), "PROBLEM F.2"), say("author", "Done")]);
  project.open(({ edit, say }) => [edit("", { "README.md": "More\n" }), say("reviewer", "Good")]);
  project.faulty("PROBLEM E.2");
  project.faulty("PROBLEM F.2 NIT");
  project.faulty("PROBLEM F.2 LATER");
  project.open(({ edit, say }) => [edit(WRONG), say("reviewer", "Hm"), edit(RIGHT), say("reviewer", "PROBLEM F.2")]);
  project.open(({ edit, say }) => [edit(WRONG), say("reviewer", "Hm"), say("author", "PROBLEM F.2"), edit(RIGHT)]);
  project.faulty("PROBLEM F.2", { isMerged: false });
  using it = await open(project);
  expect(await it.build()).toMatchObject({
    tasks: [],
    reasons: {
      1: "by-bot",
      2: "not-reviewed",
      3: "only-form",
      4: "only-form",
      5: "trivial",
      6: "later-code",
      7: "out-of-order",
      8: "out-of-order",
      9: "not-merged",
    },
  });
});

test("a state that is gone, a later fix, and a spare clean one are dropped, and a rejected design is kept", async () => {
  const project = new Project();
  const lost = project.open(({ edit, say, rewrite }) => [edit(WRONG), say("reviewer", "PROBLEM F.2"), rewrite(RIGHT)]);
  lost.pushes[0].before = "f".repeat(40);
  project.clean();
  project.repo.commit("Fix half for strings", {
    "src/m2.js": moduleText({ 10: "exports.half = (a) => Number(a) / 2;" }),
  });
  project.clean();
  project.open(({ edit, say }) => [edit(WRONG), say("reviewer", "PROBLEM F.6")], { isMerged: false });
  project.clean();
  using it = await open(project);
  expect(await it.build()).toMatchObject({
    numbers: [4, 5],
    reasons: { 1: "state-lost", 2: "later-fixed", 3: "spare-clean" },
  });
  expect((await it.task(4)).key.findings).toMatchObject([{ type: "F.6", mended: null }]);
});

test.each([
  [
    "one reading finds nothing",
    (call) => (call.index === 1 ? answering({ problems: [], hasUnmendedProblem: false }) : reading(call)),
    "readings-differ",
  ],
  ["the lines are not in the diff", (call) => reading(call, { path: "src/elsewhere.js" }), "out-of-order"],
  ["it cites a comment that is not there", (call) => reading(call, { comment: 7 }), "unreadable-reply"],
])("no task is made where %s", async (_name, script, reason) => {
  const project = new Project();
  project.open(({ edit, say }) => [edit(WRONG), say("reviewer", "PROBLEM F.2"), edit(RIGHT)]);
  using it = await open(project, script);
  expect(await it.build()).toMatchObject({ tasks: [], reasons: { 1: reason } });
});

test("a problem that was put off, or told only after the merge, leaves no clean task", async () => {
  const project = new Project();
  project.open(({ edit, say }) => [edit(WRONG), say("reviewer", "PUT OFF")]);
  project.open(({ edit }) => edit(WRONG)).comments.push(note("user", "This broke it", project.now));
  using it = await open(project);
  expect((await it.build()).reasons).toEqual({ 1: "unmended", 2: "not-reviewed" });
});

test("a pull request that was reviewed on top of another shows only its own code", async () => {
  const project = new Project();
  const { repo } = project;
  const lower = project.open(({ edit }) => edit("lower();"), { isMerged: false });
  const upper = project.open(({ edit, say, rewrite }) => {
    repo.git("reset", "--quiet", "--hard", lower.head);
    return [edit(WRONG), say("reviewer", "PROBLEM F.2"), rewrite(RIGHT)];
  });
  lower.mergedAt = upper.pushes[0].at;
  using it = await open(project);
  await it.build();
  expect((await it.task(2)).key.paths).toEqual(["src/m2.js"]);
});

test("readings agree on a problem that all give, and keep those that most give, with the type that most give", () => {
  const action = (comment, type = "F.2") => ({ comment, type, path: "a", startLine: 1 });
  const readings = [[action(1, "F.1"), action(2), action(3)], [action(1), action(2)], [action(1)]];
  expect(agreedProblems(readings, false)).toEqual([action(1), action(2)]);
  expect(agreedProblems(readings, true)).toHaveLength(3);
  expect(agreedProblems([[action(1)], [action(1)], [action(2)]], false)).toBeUndefined();
});

test("the official filters drop what ours keep, a dry run tells the funnel and the cost, and a budget stops the build", async () => {
  const project = new Project();
  project.open(({ edit, say }) => [edit(WRONG), say("reviewer", "PROBLEM F.2"), say("author", "Yes"), edit(RIGHT)]);
  project.open(({ edit, say, rewrite }) => [
    edit(WRONG),
    say("reviewer", "PROBLEM F.2"),
    say("author", "Yes"),
    rewrite(RIGHT),
  ]);
  project.clean();
  using it = await open(project);
  expect(await it.build({ dryRun: true, strict: true })).toMatchObject({
    reasons: { 2: "force-pushed", 3: "few-comments" },
    plan: { candidates: 1, calls: 3 },
  });
  expect((await it.build({ dryRun: true })).plan).toMatchObject({
    candidates: 3,
    calls: 9,
    cost: expect.toSatisfy((cost) => cost > 0.004),
  });
  expect(it.model.calls).toEqual([]);
  await expect(it.trial.tasks("review")).rejects.toMatchObject({ code: "unknown-benchmark" });

  expect(await it.build({ budget: 0.004, jobs: 1 })).toMatchObject({
    reasons: { 2: "budget-spent" },
    spending: { stopped: "budget" },
  });
  expect((await it.build()).tasks).toHaveLength(3);
  expect(it.model.calls).toHaveLength(9);
  await expect(it.build({ model: undefined })).rejects.toMatchObject({ code: "no-model" });
});

test("a bot's comments on the reviewed state are graded at no cost, and nothing of a bot or a later edit is in the brief", async () => {
  const project = new Project();
  const summary = "It adds a helper.\n\n## Summary by CodeRabbit\nIt doubles by mistake.";
  project.open(
    ({ edit, point, record }) => {
      edit(WRONG);
      point(bot("rabbit"), "This doubles.");
      point("reviewer", "PROBLEM F.2");
      record.edits = [
        { at: record.createdAt, editor: person("author"), body: summary },
        { at: project.now, editor: person("author"), body: "Now it divides." },
      ];
      edit(RIGHT);
      point(bot("rabbit"), "About a later state.");
    },
    { body: "Now it divides." },
  );
  project.clean();
  using it = await open(project);
  await it.build();
  expect(quotedIn((await it.task(1)).prompt, "description")).toEqual(["It adds a helper."]);
  expect(it.model.calls.map(promptOf).join()).not.toContain("This doubles");

  const report = await it.run("posted:Rabbit[bot]");
  expect(report.runs[0]).toMatchObject({
    attempts: [{ task: "team__calc-1", score: 1 }],
    metrics: { precision: { value: 1 } },
  });
  expect(tableOf(report, "caveats")[0].caveat).toContain("only on the changes that it commented on");
  expect(it.model.calls).toHaveLength(6);
  await expect(it.run("posted:reviewer")).rejects.toMatchObject({ code: "nothing-posted" });

  const output = join(it.cwd, "set.jsonl");
  await it.trial.export("review", { format: "swr-bench", output });
  await it.trial.import(output, { name: "again" });
  const [own, again] = await Promise.all(
    ["review", "again"].map(async (name) => (await it.trial.task(name, "team__calc-1")).tasks[0]),
  );
  expect(again).toMatchObject({
    prompt: own.prompt,
    tags: own.tags,
    key: { findings: own.key.findings, posted: own.key.posted },
  });
});

test("with a forge and a model both sources are used, said so, and reported apart", async () => {
  const project = new Project();
  project.faulty();
  project.clean();
  project.repo.commit("Add a third", { "src/m8.js": moduleText({ 3: "third(2);" }) });
  project.repo.commit("Fix the third", { "src/m8.js": moduleText({ 3: "third(3);" }) });
  using it = await open(project, (call) => reading(call) ?? answering({ types: [{ problem: 1, type: "F.1" }] }));
  await it.build({ sources: undefined });
  expect(it.notes.join()).toContain("defects and reviews");
  expect(tableOf(await it.run("gold", { only: "all" }), "sources")).toMatchObject([
    { source: "human-review", faulty: 1, clean: 1 },
    { source: "traced", faulty: 1, clean: 1 },
  ]);
});

test("--path leaves out the pull requests to other parts, before a model reads them", async () => {
  const project = new Project();
  for (const add of [project.faulty, project.clean, project.faulty]) add();
  using it = await open(project, reading, undefined, { paths: ["src/m1.js", "src/m2.js"] });
  expect(await it.build()).toMatchObject({ numbers: [1, 2], reasons: { 3: "out-of-scope" } });
  expect(it.model.calls.map(promptOf).join()).not.toContain("src/m3.js");
});
