import { parse } from "graphql";
import { describe, expect, test } from "vitest";
import { withBotsMarked, withoutBotText } from "../../src/repository/forges/bots.ts";
import { chooseForge } from "../../src/repository/forges/choose-forge.ts";
import { ForgeCache } from "../../src/repository/forges/forge-cache.ts";
import { github } from "../../src/repository/forges/github/github.ts";
import { gitlab } from "../../src/repository/forges/gitlab/gitlab.ts";
import { linkPulls } from "../../src/repository/forges/link-pulls.ts";
import { textAsOf } from "../../src/repository/forges/records.ts";
import { Transport } from "../../src/repository/forges/transport.ts";
import { ForgeSettings } from "../../src/settings/settings.ts";
import { bot, issue, note, PROJECT, person, pull, TOKEN, thread } from "../support/forge-data.ts";
import { githubServer, measure } from "../support/github-server.ts";
import { gitlabServer } from "../support/gitlab-server.ts";
import { withVariables } from "../support/model-server.ts";
import { folder, writeFiles } from "../support/repo.ts";

const ALWAYS = "1970-01-01T00:00:00Z";
const hash = (number) => String(number).padStart(40, "0");
const minute = (number) => new Date(Date.parse("2025-01-01") + number * 60_000).toISOString().replace(".000", "");
const many = (length, make) => Array.from({ length }, (_, index) => make(index));

async function connect(forge, serve, project, { token = TOKEN, name = PROJECT, retries = 2 } = {}) {
  const server = await serve(project);
  const notes = [];
  const progress = (event) => event.type === "note" && notes.push(event.text);
  const transport = new Transport({ token: { value: token, from: "A_TOKEN" }, help: forge.help, retries, progress });
  const kept = folder();
  const cache = new ForgeCache(kept, forge.open(new URL(server.url), name, transport), progress);
  const read = async (since = ALWAYS) => cache.sync(since).then(() => cache.pulls(since));
  return { ...server, cache, kept, read, notes };
}

describe.each([
  [github, githubServer],
  [gitlab, gitlabServer],
])("the forge %#", (forge, serve) => {
  const open = (project, options) => connect(forge, serve, project, options);

  test("a pull request comes whole: pages inside pages, deleted authors, bots, pushes and linked issues", async () => {
    const replies = many(130, (index) => note(index % 2 ? null : "reviewer", `Reply ${index}`, minute(index)));
    const large = pull(5, {
      author: null,
      body: "Mends it",
      labels: many(25, (index) => `label ${index}`),
      issues: many(12, (index) => index + 2),
      commits: many(160, (index) => ({
        id: hash(index),
        message: `Commit ${index}`,
        at: minute(index),
        authoredAt: minute(0),
      })),
      comments: many(170, (index) => note(index ? "author" : bot("helper"), `Comment ${index}`, minute(index))),
      reviews: [note("reviewer", "", minute(3), { state: "APPROVED", commit: null })],
      threads: [
        ...many(110, (index) => thread("a b.js", index + 1, hash(1), note("reviewer", `Line ${index}`, minute(index)))),
        { ...thread("old.js", 9, hash(2), ...replies), startLine: 4, side: "old" },
      ],
      pushes: many(105, (index) => ({
        at: minute(index + 1),
        before: hash(1000 + index),
        after: hash(1001 + index),
        isForced: true,
      })),
    });
    const closed = pull(6, { mergedAt: null, merge: null });
    using it = await open({ pulls: [large, closed, pull(7, { isOpen: true })] });
    expect(await it.read()).toEqual([closed, large]);
  });

  test("a long list is read to its end, and the next reading asks only for what changed", async () => {
    const project = { pulls: many(120, (index) => pull(index + 1)) };
    using it = await open(project);
    expect(await it.read()).toHaveLength(120);
    const before = it.requests.length;
    await it.read();
    expect(it.requests).toHaveLength(before + 1);

    project.pulls[2] = pull(3, { title: "Renamed", updatedAt: "2025-06-01T00:00:00Z" });
    expect((await it.read()).filter(({ title }) => title === "Renamed")).toMatchObject([{ number: 3 }]);
    expect(it.requests.length - before).toBeLessThanOrEqual(7);
  });

  test("a cached pull request that is damaged or gone is read again", async () => {
    using it = await open({ pulls: many(4, (index) => pull(index + 1)) });
    const whole = await it.read();
    writeFiles(it.kept, { "pull-1.json": '{"number":', "pull-2.json": null });
    expect(await it.read()).toEqual(whole);
  });

  test("it reads only as far back as is asked, and further when that is asked later", async () => {
    const pulls = many(6, (index) => pull(index + 1));
    using it = await open({ pulls });
    expect((await it.read(pulls[3].updatedAt)).map(({ number }) => number)).toEqual([6, 5, 4]);
    expect(await it.cache.pulls(ALWAYS)).toBeUndefined();
    expect(await it.read()).toHaveLength(6);
  });

  test("a 502 halfway is got past", async () => {
    const fault = (index) => (index === 2 ? { status: 502, body: "<html>Bad gateway</html>" } : undefined);
    using it = await open({ pulls: many(25, (index) => pull(index + 1)), fault });
    expect(await it.read()).toHaveLength(25);
  });

  test("an outage keeps what was read, claims nothing as complete, and the next reading goes on", async () => {
    const project = { pulls: many(25, (index) => pull(index + 1)) };
    project.fault = (_, { url, body }) => (/n3:|merge_requests\/3\b/.test(url + body) ? { status: 502 } : undefined);
    using it = await open(project, { retries: 0 });
    await expect(it.read()).rejects.toMatchObject({ name: "Fault", code: "forge-outage" });
    expect(await it.cache.pulls(ALWAYS)).toBeUndefined();
    delete project.fault;
    const before = it.requests.length;
    expect(await it.read()).toHaveLength(25);
    expect(JSON.stringify(it.requests.slice(before))).not.toMatch(/n20:|merge_requests\/20\b/);
  });

  test("it waits for as long as a rate limit says", async () => {
    const limited = {
      status: forge === github ? 403 : 429,
      headers: { "retry-after": "1" },
      body: { message: "Slow down" },
    };
    using it = await open({ pulls: [pull(1)], fault: (index) => (index === 1 ? limited : undefined) }, { retries: 0 });
    expect(await it.read()).toHaveLength(1);
    expect(it.requests[2].at - it.requests[1].at).toBeGreaterThanOrEqual(990);
    expect(it.notes).toEqual([expect.stringContaining("rate limit")]);
  });

  test("issues come with their comments, once, and a number that is none is left out", async () => {
    const own = issue(4, {
      body: "It breaks",
      comments: many(105, (index) => note("user", `Me too ${index}`, minute(index))),
    });
    using it = await open({ pulls: [], issues: [own] });
    expect([...(await it.cache.issues([4, 9, 4], true))]).toEqual([[4, own]]);
    const before = it.requests.length;
    expect([...(await it.cache.issues([4], true))]).toEqual([[4, own]]);
    expect(it.requests).toHaveLength(before);
  });

  test("a refusal names the token's source and the way out, and never the token", async () => {
    using bad = await open(
      { pulls: [], fault: () => ({ status: 401, body: { message: "wrong-token is bad" } }) },
      { token: "wrong-token" },
    );
    const error = await bad.read().catch((thrown) => thrown);
    expect(error).toMatchObject({
      name: "UserError",
      code: "forge-refused",
      message: expect.stringContaining("A_TOKEN"),
      next: forge.help,
    });
    expect(error.message).not.toContain("wrong-token");
    using missing = await open({ pulls: [] }, { name: "team/other" });
    await expect(missing.read()).rejects.toMatchObject({
      code: "forge-not-found",
      next: expect.stringContaining("private"),
    });
  });
});

describe("GitHub", () => {
  const open = (project, options) => connect(github, githubServer, project, options);

  test("the scripted server refuses pages that the real one would", () => {
    const errorsOf = (inner) =>
      measure(parse(`{ repository(owner: "a", name: "b") { ${inner} } }`)).errors.map(({ type }) => type);
    expect(errorsOf("issues(first: 100) { totalCount }")).toEqual([]);
    expect([...errorsOf("issues(first: 500) { totalCount }"), ...errorsOf("issues { totalCount }")]).toHaveLength(2);
    const nested =
      "pullRequests(first: 100) { nodes { reviews(first: 100) { nodes { comments(first: 100) { totalCount } } } } }";
    expect(errorsOf(nested)).toEqual(["MAX_NODE_LIMIT_EXCEEDED"]);
  });

  test("a rate limit sent as HTTP 200 is waited out by the server's clock, and is not taken for an empty page", async () => {
    const headers = {
      date: "Mon, 01 Jan 2001 00:00:00 GMT",
      "x-ratelimit-remaining": "0",
      "x-ratelimit-reset": String(Date.parse("2001-01-01") / 1000 + 1),
    };
    const limited = { headers, body: { errors: [{ type: "RATE_LIMITED", message: "API limit exceeded" }] } };
    using it = await open({ pulls: [pull(1)], fault: (index) => (index === 0 ? limited : undefined) }, { retries: 0 });
    expect(await it.read()).toHaveLength(1);
    expect(it.requests[1].at - it.requests[0].at).toBeGreaterThanOrEqual(990);
  });

  test("a batch that is too heavy is read one by one, and partial data is never kept", async () => {
    const partial = {
      body: { data: { repository: { n1: null } }, errors: [{ type: "RESOURCE_LIMITS_EXCEEDED", message: "Too much" }] },
    };
    const fault = (_, { body }) => (body.match(/pullRequest\(/g)?.length > 1 ? partial : undefined);
    using it = await open({ pulls: many(3, (index) => pull(index + 1)), fault });
    expect(await it.read()).toHaveLength(3);
  });

  test("a text is known as it stood at any time, without what a bot added", async () => {
    const edits = [
      { at: minute(0), editor: person("author"), body: "First" },
      { at: minute(1), editor: bot("helper"), body: "First. A bot found a bug." },
      { at: minute(9), editor: person("author"), body: "Now mended" },
    ];
    using it = await open({
      pulls: [pull(1, { title: "New", body: "Now mended", edits, renames: [{ at: minute(8), from: "Old" }] })],
    });
    const [read] = await it.read();
    expect([textAsOf(read, minute(5)), textAsOf(read, minute(10))]).toEqual([
      { title: "Old", body: "First" },
      { title: "New", body: "Now mended" },
    ]);
  });
});

test("on GitLab a moved thread keeps its first commit, a title is restored, and a later description is left out", async () => {
  const moved = pull(1, {
    title: "New",
    body: "EDIT: it broke",
    head: hash(2),
    renames: [{ at: minute(8), from: "Old" }],
    rewrittenAt: minute(9),
    pushes: [{ at: minute(7), before: hash(1), after: hash(2), isForced: true }],
    threads: [thread("a.js", 5, hash(2), note("reviewer", "Here", minute(3)))],
  });
  using it = await connect(gitlab, gitlabServer, { pulls: [moved] });
  const [read] = await it.read();
  expect(read.threads).toMatchObject([{ commit: hash(1), linesAt: hash(2) }]);
  expect([textAsOf(read, minute(5)), textAsOf(read, minute(10))]).toEqual([
    { title: "Old", body: "" },
    { title: "New", body: "EDIT: it broke" },
  ]);
});

test("a number in a message links a pull request only if their words agree", () => {
  const changes = ["Mend the sum (#1)", "Title 2 (#2)"].map((message, index) => ({
    commit: hash(index),
    commits: [hash(index)],
    shape: "squash",
    messages: [message],
  }));
  expect([...linkPulls(changes, [pull(1), pull(2)]).landed.values()]).toMatchObject([{ number: 2 }]);
});

test("the commits of a rebase keep the tests that they put into source files", () => {
  const parts = [
    { paths: ["a.rs", "b.rs"], mixed: { "a.rs": "tests", "b.rs": "tests" }, tag: "v1" },
    { paths: ["a.rs", "c.rs"], mixed: { "c.rs": "both" }, tag: "v2" },
  ].map((part, at) => ({
    commit: hash(at + 1),
    base: hash(at),
    commits: [hash(at + 1)],
    shape: "direct",
    messages: [`Part ${at}`],
    ...part,
  }));
  const rebased = { ...pull(1), merge: hash(2), commits: [{ message: "Part 0" }, { message: "Part 1" }] };
  expect(linkPulls(parts, [rebased]).changes).toMatchObject([
    { base: hash(0), tag: "v1", mixed: { "a.rs": "both", "b.rs": "tests", "c.rs": "both" } },
  ]);
});

describe("choosing a forge", () => {
  const choose = async (remote, variables, settings = {}, options = {}) => {
    using _set = withVariables({ PATH: "/nonexistent", ...variables });
    const chosen = await chooseForge(
      [github, gitlab],
      ForgeSettings.parse(settings),
      { name: PROJECT, remote },
      options,
    );
    return chosen && [chosen.forge.name, chosen.server.host, chosen.token?.from];
  };

  test("a token goes only to its forge's own host, or to one that the user named", async () => {
    const tokens = { GITHUB_TOKEN: "a", GITLAB_TOKEN: "b" };
    expect(await choose("git@github.com:team/calc.git", tokens)).toEqual(["github", "github.com", "GITHUB_TOKEN"]);
    expect(await choose("ssh://git@gitlab.com:22/team/calc", tokens)).toEqual(["gitlab", "gitlab.com", "GITLAB_TOKEN"]);
    for (const host of ["github.example", "gitlab.example", "github.com.example"])
      expect(await choose(`https://${host}/team/calc`, tokens)).toBeUndefined();
    const enterprise = { ...tokens, GH_HOST: "git.example", GH_ENTERPRISE_TOKEN: "c" };
    expect(await choose("https://git.example/team/calc", enterprise)).toEqual([
      "github",
      "git.example",
      "GH_ENTERPRISE_TOKEN",
    ]);
    expect(await choose("https://git.example/team/calc", tokens, { type: "gitlab" })).toEqual([
      "gitlab",
      "git.example",
      "GITLAB_TOKEN",
    ]);
  });

  test("settings that came with a repository cannot send a token elsewhere, and a company's token stays with its server", async () => {
    const remote = "https://gitlab.com/team/calc";
    const token = { GITLAB_TOKEN: "b" };
    const foreign = { type: "gitlab", url: "https://git.example" };
    await expect(choose(remote, token, foreign, { isTrusted: false })).rejects.toMatchObject({
      next: expect.stringContaining("--forge-url"),
    });
    expect(await choose(remote, { ...token, GITLAB_HOST: "git.example" }, foreign, { isTrusted: false })).toContain(
      "git.example",
    );
    expect(await choose(remote, { ...token, GITLAB_HOST: "git.example" })).toBeUndefined();
  });

  test("without a remote, a company's token goes to its server and not to the public one", async () => {
    const company = { GITLAB_TOKEN: "b", GITLAB_HOST: "git.example" };
    for (const isTrusted of [true, false])
      expect(await choose(undefined, company, { type: "gitlab" }, { isTrusted })).toContain("git.example");
    expect(await choose(undefined, { GITLAB_TOKEN: "b" }, { type: "gitlab" })).toContain("gitlab.com");
  });

  test("without a token it is not used, unless it is needed, and then the error says how to get one", async () => {
    expect(await choose("https://github.com/team/calc", {})).toBeUndefined();
    expect(await choose("https://github.com/team/calc", { GITHUB_TOKEN: "a" }, { type: "none" })).toBeUndefined();
    await expect(choose("https://github.com/team/calc", {}, {}, { isNeeded: true })).rejects.toMatchObject({
      next: expect.stringContaining("gh auth login"),
    });
    await expect(choose(undefined, {}, {}, { isNeeded: true })).rejects.toMatchObject({ code: "no-forge" });
  });

  test("gh is asked for the token of that host", async () => {
    const PATH = writeFiles(folder(), {
      gh: { executable: '#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo from-gh\n' },
    });
    expect(await choose("https://github.com/team/calc", { PATH })).toEqual(["github", "github.com", "`gh auth token`"]);
  });
});

test("bots are known by the forge's mark, their name or the settings", () => {
  const logins = [
    "dependabot[bot]",
    "release-bot",
    "HelperBot",
    "codecov-io",
    "project_7_bot_ab12",
    "ours",
    "abbot",
    "talbott",
    "botany",
  ];
  const marked = withBotsMarked(
    logins.map((login) => ({ author: person(login) })),
    ["@Ours"],
  );
  expect(marked.filter(({ author }) => !author.isBot).map(({ author }) => author.login)).toEqual([
    "abbot",
    "talbott",
    "botany",
  ]);
});

test.each([
  "<!-- This is an auto-generated comment: release notes by coderabbit.ai -->\nA bug\n<!-- end of auto-generated comment: release notes by coderabbit.ai -->",
  "## Summary by Sourcery\n\nA bug",
  "<!-- CURSOR_SUMMARY -->\nA bug\n<!-- /CURSOR_SUMMARY -->",
  "___\n\n### **PR Type**\nA bug",
])("a bot's summary is taken out of a description: %#", (summary) => {
  expect(withoutBotText(`## Summary\n\nMoves the cursor.\n\n${summary}`)).toBe("## Summary\n\nMoves the cursor.");
});
