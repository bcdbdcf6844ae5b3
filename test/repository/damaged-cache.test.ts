import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { hashBytes } from "../../src/common/hash.ts";
import { download } from "../../src/formats/download.ts";
import { Clones } from "../../src/repository/clones.ts";
import { git, tryGit } from "../../src/repository/git.ts";
import { headOf, locate } from "../../src/repository/locate.ts";
import { checkOut } from "../../src/repository/trees/checkout.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { listen, withVariables } from "../support/model-server.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

/** Long enough that git stores a changed version as a delta. */
const text = (name) => Array.from({ length: 60 }, (_, line) => `${hashBytes(`${name} ${line}`)}\n`).join("");
const SHARED = text("shared");

function edit(file, change) {
  chmodSync(file, 0o644);
  writeFileSync(file, change(readFileSync(file)));
}
const flip = (file, at) => edit(file, (bytes) => bytes.fill(bytes[at] ^ 0xff, at, at + 1));
const cut = (file, length) => edit(file, (bytes) => bytes.subarray(0, length));
const remove = (path) => rmSync(path, { recursive: true, force: true });
const packIn = (gitDir) => {
  const packs = join(gitDir, "objects/pack");
  return join(
    packs,
    readdirSync(packs).find((name) => name.endsWith(".pack")),
  );
};
const indexIn = (gitDir) => packIn(gitDir).replace(/pack$/, "idx");

/** A byte inside an object's entry in the pack. */
function offsetOf(gitDir, id) {
  const listed = execFileSync("git", ["show-index"], { input: readFileSync(indexIn(gitDir)) }).toString();
  return Number(new RegExp(`^(\\d+) ${id}`, "m").exec(listed)[1]) + 20;
}

async function filesAt(clone, commit) {
  const checkout = folder();
  await using editor = await TreeEditor.open(clone);
  await checkOut(editor, commit, checkout);
  const names = readdirSync(checkout).filter((name) => name !== ".git");
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(checkout, name), "utf8")]));
}

describe("a damaged clone", () => {
  const repo = new Repo();
  const template = folder();
  const FIRST = { shared: SHARED, other: text("other") };
  const REBASED = { ...FIRST, shared: `${SHARED}more\n`, own: text("own") };
  const ids = {};
  const origin = {};

  /** The cache has two commits in one pack. The user's repository has since lost the second. */
  beforeAll(async () => {
    ids.first = repo.commit("Start", FIRST);
    ids.rebased = repo.commit("Go on", REBASED);
    ids.other = repo.git("rev-parse", "HEAD:other");
    ids.own = repo.git("rev-parse", "HEAD:own");
    const clones = new Clones(template);
    Object.assign(origin, await clones.keep(await locate(repo.path, template), ids.rebased));
    await clones.get(origin.id).missingCommits([ids.rebased]);
    repo.git("reset", "--quiet", "--hard", ids.first);
    repo.git("reflog", "expire", "--expire=now", "--all");
    repo.git("gc", "--quiet", "--prune=now");
  });

  function cached() {
    const cache = folder();
    cpSync(template, cache, { recursive: true });
    return { cache, gitDir: join(cache, "repositories", origin.id) };
  }
  const breakRefs = (content) => (gitDir) => {
    for (const name of readdirSync(join(gitDir, "refs/kept"))) writeFileSync(join(gitDir, "refs/kept", name), content);
  };

  const survivable = {
    "no HEAD and a broken config": (gitDir) => writeFiles(gitDir, { HEAD: null, config: "[core\0" }),
    "empty refs": breakRefs(""),
    "refs to nothing": breakRefs(`${"1".repeat(40)}\n`),
    "broken packed refs": (gitDir) => writeFiles(gitDir, { "packed-refs": "what\0" }),
    "nothing but its objects": (gitDir) => {
      for (const name of readdirSync(gitDir)) if (name !== "objects") remove(join(gitDir, name));
    },
    "stale lock files": (gitDir) => writeFiles(gitDir, { "packed-refs.lock": "", "config.lock": "", shallow: "x" }),
    "no index": (gitDir) => remove(indexIn(gitDir)),
    "a corrupt index": (gitDir) => flip(indexIn(gitDir), 1040),
    "a corrupt object that the origin has": (gitDir) => flip(packIn(gitDir), offsetOf(gitDir, ids.other)),
    "a pack without its last bytes": (gitDir) => cut(packIn(gitDir), statSync(packIn(gitDir)).size - 7),
  };

  describe.each(["before it is opened", "while it is in use"])("%s", (when) => {
    async function damaged(damage) {
      const { cache, gitDir } = cached();
      const clones = new Clones(cache);
      if (when === "while it is in use") await clones.open(origin);
      damage(gitDir);
      return { clones, clone: await clones.open(origin) };
    }

    test.each(Object.keys(survivable))("keeps the commit that only it holds, with %s", async (name) => {
      const { clones, clone } = await damaged(survivable[name]);
      expect(await filesAt(clone, ids.rebased)).toEqual(REBASED);
      const newer = repo.on(`branch-${hashBytes(when + name)}`, () => repo.commit(`${when} ${name}`));
      expect((await clones.obtain(origin, [newer])).missing).toEqual([]);
      expect((await tryGit(["fsck", "--no-dangling"], clone.options)).ok).toBe(true);
    });

    test.each([
      ["no pack", (gitDir) => remove(packIn(gitDir))],
      ["no folder", remove],
      ["a corrupt object that only it held", (gitDir) => flip(packIn(gitDir), offsetOf(gitDir, ids.own))],
    ])("gives what the origin has, and never a part of a commit, with %s", async (_name, damage) => {
      const { clones, clone } = await damaged(damage);
      await expect(filesAt(clone, ids.rebased)).rejects.toMatchObject({ code: "git-failed" });
      expect((await clones.obtain(origin, [ids.first, ids.rebased])).missing).toEqual([ids.rebased]);
      expect(await filesAt(clone, ids.first)).toEqual(FIRST);
    });
  });

  test("gives a commit's true files or none, wherever its pack is changed or cut", async () => {
    const { size } = statSync(packIn(join(template, "repositories", origin.id)));
    const property = fc.asyncProperty(fc.constantFrom(flip, cut), fc.nat(size - 1), async (damage, at) => {
      const { cache, gitDir } = cached();
      damage(packIn(gitDir), at);
      const clones = new Clones(cache);
      const clone = await clones.open(origin);
      const rebased = await filesAt(clone, ids.rebased).catch(() => undefined);
      const { missing } = await clones.obtain(origin, [ids.first, ids.rebased]);
      expect(rebased).toEqual(missing.includes(ids.rebased) ? undefined : REBASED);
      expect(await filesAt(clone, ids.first)).toEqual(FIRST);
    });
    await fc.assert(property, { numRuns: 8 });
  });

  test("is repaired once by two commands, and a search that met the damage finds everything", async () => {
    const { cache, gitDir } = cached();
    const clones = await Promise.all([1, 2].map(() => new Clones(cache).open(origin)));
    flip(packIn(gitDir), offsetOf(gitDir, ids.other));
    const found = await Promise.all(clones.map((clone) => clone.filesMatching(ids.rebased, "[0-9]")));
    expect(found).toEqual(Array(2).fill(["other", "own", "shared"]));
  });

  test("is made whole when an origin that was away comes back", async () => {
    const { cache, gitDir } = cached();
    flip(packIn(gitDir), offsetOf(gitDir, ids.other));
    renameSync(repo.path, `${repo.path}-away`);
    try {
      await expect(filesAt(await new Clones(cache).open(origin), ids.rebased)).rejects.toThrow();
    } finally {
      renameSync(`${repo.path}-away`, repo.path);
    }
    const clones = new Clones(cache);
    expect((await clones.obtain(origin, [ids.rebased])).missing).toEqual([]);
    expect(await filesAt(clones.get(origin.id), ids.rebased)).toEqual(REBASED);
  });

  test("is repaired also where it has no manifest", async () => {
    const { cache, gitDir } = cached();
    for (const path of ["manifest.json", "objects/pack"]) remove(join(gitDir, path));
    expect(await filesAt(await new Clones(cache).open(origin), ids.first)).toEqual(FIRST);
  });
});

test("the damaged copy of a URL is repaired, and two commands can fetch it at once", async () => {
  const repo = new Repo();
  repo.commit("Start", { shared: SHARED });
  const cache = folder();
  const url = pathToFileURL(repo.path).href;
  const { gitDir } = (await locate(url, cache)).repository;
  cut(packIn(gitDir), 100);
  writeFiles(gitDir, { HEAD: "", "refs/heads/main.lock": "" });
  const head = repo.commit("Go on", { own: "own" });
  for (const located of await Promise.all([locate(url, cache), locate(url, cache)])) {
    expect(await filesAt(located.repository, await headOf(located))).toEqual({ shared: SHARED, own: "own" });
    expect(await headOf(located, "main")).toBe(head);
  }
});

function looseFile(repo, revision) {
  const id = repo.git("rev-parse", revision);
  return join(repo.path, ".git/objects", id.slice(0, 2), id.slice(2));
}

test.each([
  ["a corrupt file", "HEAD:shared", (file) => flip(file, 200)],
  ["an empty object", "HEAD:shared", (file) => cut(file, 0)],
  ["a lost tree", "HEAD~^{tree}", remove],
  ["a lost commit", "HEAD~", remove],
])("a repository of the user's with %s is named as damaged", async (_name, revision, damage) => {
  const repo = new Repo();
  repo.commit("Start", { shared: SHARED });
  const head = repo.commit("Go on", { own: "own" });
  damage(looseFile(repo, revision));
  const cache = folder();
  await expect(new Clones(cache).keep(await locate(repo.path, cache), head)).rejects.toMatchObject({
    code: "damaged-repository",
    message: expect.stringContaining(repo.path),
  });
});

test("a file that the user's repository never gave is no damage, also to a repair without that repository", async () => {
  const repo = new Repo();
  const head = repo.commit("Start", { shared: SHARED, large: text("large") });
  remove(looseFile(repo, "HEAD:large"));
  const cache = folder();
  const clones = new Clones(cache);
  const clone = clones.get((await clones.keep(await locate(repo.path, cache), head)).id);
  remove(repo.path);
  cut(packIn(clone.gitDir), statSync(packIn(clone.gitDir)).size - 1);
  expect(await filesAt(clone, head)).toEqual({ shared: SHARED });
});

test("a missing working folder is not taken for a missing git", async () => {
  const gone = join(folder(), "gone");
  for (const asUser of [false, true]) {
    const failure = { code: "missing-folder", fatal: false, message: expect.stringContaining(gone) };
    await expect(git(["--version"], { cwd: gone, asUser })).rejects.toMatchObject(failure);
  }
  using _path = withVariables({ PATH: folder() });
  await expect(git(["--version"], { cwd: folder() })).rejects.toMatchObject({ code: "no-git" });
});

test("a damaged download is fetched again, and a sound one is not", async () => {
  let requests = 0;
  using server = await listen(createServer((_request, response) => response.end(SHARED, () => requests++)));
  const cache = folder();
  const get = () => download({ url: `${server.url}/rows`, bytes: SHARED.length, sha256: hashBytes(SHARED) }, cache);
  for (const damage of [(file) => flip(file, 9), remove, () => {}]) {
    damage(await get());
    expect(readFileSync(await get(), "utf8")).toBe(SHARED);
  }
  expect(requests).toBe(3);
});
