import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkOut } from "../../src/repository/trees/checkout.ts";
import { watchEdits } from "../../src/repository/trees/snapshot.ts";
import { TreeEditor } from "../../src/repository/trees/tree-editor.ts";
import { findProgram } from "../../src/system/find-program.ts";
import { withVariables } from "../support/model-server.ts";
import { folder, Repo, writeFiles } from "../support/repo.ts";

async function workspace(files, ...initFlags) {
  const repo = new Repo(undefined, ...initFlags);
  repo.commit("Older", { "gone.txt": "history" });
  const base = repo.commit("Base", { "gone.txt": null, ...files });
  const later = repo.commit("Later", { "fix.txt": "the answer" });
  repo.git("tag", "v2");
  const editor = await TreeEditor.open(repo.repository);
  const path = folder();
  await checkOut(editor, base, path);
  const sh = (line) => execFileSync("sh", ["-ec", line], { cwd: path, encoding: "utf8" }).trim();
  /** What the patch of all edits makes of the base. */
  const outcome = async (patch) => {
    const { tree } = await editor.apply(base, patch);
    const changed = await editor.differences(base, tree);
    return { tree: await editor.read(tree), changed: changed.map(({ status, path }) => `${status} ${path}`) };
  };
  return { repo, base, later, editor, path, sh, outcome, [Symbol.asyncDispose]: () => editor[Symbol.asyncDispose]() };
}

test.each([[[]], [["--object-format=sha256"]]])(
  "a workspace holds the base tree and no other object %j",
  async (flags) => {
    await using one = await workspace({ "a.txt": "a" }, ...flags);
    expect(one.sh("git cat-file --batch-all-objects --batch-check='%(objecttype)' | sort")).toBe("blob\ncommit\ntree");
    expect(one.sh("git rev-parse 'HEAD^{tree}'")).toBe(one.repo.git("rev-parse", `${one.base}^{tree}`));
    expect(one.sh("git status --porcelain; git tag; git remote; git reflog")).toBe("");
    expect(spawnSync("grep", ["-rqF", "-e", one.later, "-e", one.base, "-e", one.repo.path, one.path]).status).toBe(1);
  },
);

test("files are checked out and taken back as bytes, whatever the attributes say", async () => {
  await using one = await workspace({
    ".gitattributes": "*.txt eol=crlf ident\n*.md export-ignore\n",
    "a.txt": "$Id$\n",
    "b.md": "b",
  });
  expect(readFileSync(join(one.path, "a.txt"), "utf8")).toBe("$Id$\n");
  expect(existsSync(join(one.path, "b.md"))).toBe(true);
  const edits = await watchEdits(one.editor, one.base, one.path);
  const bytes = Buffer.from("caf\xe9\r\nmixed\n", "latin1");
  writeFiles(one.path, { "a.txt": bytes });
  expect(await (await one.outcome(await edits())).tree.bytes("a.txt")).toEqual(bytes);
});

test("edits count whether they are committed, staged or neither, and litter does not", async () => {
  await using one = await workspace({ ".gitignore": "*.log\nvendor/\n", "a.txt": "a", "b.txt": "b", "c.txt": "c" });
  const edits = await watchEdits(one.editor, one.base, one.path);
  one.sh(`
    echo 1 >a.txt; git commit -qam work; git checkout -qb other
    rm b.txt; chmod +x c.txt; echo 1 >"né w.txt"; ln -s /etc/hostname link
    mkdir vendor __pycache__; echo 1 >vendor/kept.txt; git add -f vendor/kept.txt
    echo 1 >vendor/new.py; echo 1 >vendor/data.bin; echo 1 >debug.log; echo 1 >__pycache__/a.pyc; mkfifo pipe; git init -q nested`);
  expect((await one.outcome(await edits())).changed).toEqual([
    "modified a.txt",
    "removed b.txt",
    "modified c.txt",
    "added link",
    "added né w.txt",
    "added vendor/data.bin",
    "added vendor/kept.txt",
    "added vendor/new.py",
  ]);
});

test("a file that a fix may need is kept wherever it lies, and a tool's output only if an edit names it", async () => {
  const ignored = "data/\n.env\nenv/\nbuild/\ndist/\n.cache/\n.venv/\n";
  await using one = await workspace({ ".gitignore": ignored, "main.js": "", "locked/a.txt": "a" });
  const edits = await watchEdits(one.editor, one.base, one.path);
  const needed = ["src/data/step.json", "src/env/load.rb", ".env", "util/sum.js", "util/deep/sum.js"];
  const named = ["build/table.json", "dist/second.js"];
  const junk = ["dist/bundle.js", ".cache/run.json", ".venv/pyvenv.cfg", ".venv/lib/a.py", "util/node_modules/a/a.js"];
  writeFiles(one.path, Object.fromEntries([...needed, ...named, ...junk].map((path) => [path, "1"])));
  writeFiles(one.path, {
    "main.js": 'require("./dist/first"); read("words.txt");',
    "dist/first.js": 'require("./second.js"); read("../build/table.json");',
    "words.txt": Buffer.alloc(17 * 2 ** 20),
    "dump.txt": Buffer.alloc(17 * 2 ** 20),
    "locked/a.txt": "b",
  });
  one.sh(
    "git init -q util; git -C util add sum.js; echo 'gitdir: elsewhere' >util/deep/.git; chmod 0 locked/a.txt locked",
  );
  const added = [...needed, ...named, "dist/first.js", "words.txt"].map((path) => `added ${path}`);
  const { changed } = await one.outcome(await edits());
  expect(changed.toSorted()).toEqual([...added, "modified locked/a.txt", "modified main.js"].toSorted());
});

test("an ignored package that an edit imports is kept, and so is data that unchanged code loads", async () => {
  await using one = await workspace({
    ".gitignore": "target/\ncoverage/\ndist/\nbuild/\nout/\ntmp/\n",
    "src/load.js":
      'read("./tmp/step.json");\nread(join("tmp", "rates.csv"));\nread("index.html");\nread("tmp/run.log");',
    "test/load.test.js": 'write("tmp/scratch.json");',
  });
  const edits = await watchEdits(one.editor, one.base, one.path);
  const imports = {
    "src/lib.rs": "pub mod target;",
    "app/main.py": "from .coverage import ratio\nfrom build import helpers\nout = 1",
    "src/main/java/a/Main.java": "import a.dist.*;",
  };
  const packages = [
    "src/target/mod.rs",
    "app/coverage/deep/a.py",
    "build/helpers.py",
    "src/main/java/a/dist/Pick.java",
  ];
  const data = ["src/tmp/step.json", "tmp/rates.csv"];
  const junk = ["out/copy.py", "dist/bundle.js", "coverage/index.html", "tmp/run.log", "tmp/scratch.json"];
  writeFiles(one.path, Object.fromEntries([...packages, ...data, ...junk].map((path) => [path, "1"])));
  writeFiles(one.path, imports);
  const { changed } = await one.outcome(await edits());
  expect(changed.toSorted()).toEqual(
    [...Object.keys(imports), ...packages, ...data].map((path) => `added ${path}`).toSorted(),
  );
});

test("what the setup made is not the agent's, even if it is made again", async () => {
  await using one = await workspace({ "a.txt": "a", "stamp.txt": "old" });
  writeFiles(one.path, { "build/out.js": "1", "stamp.txt": "new" });
  const edits = await watchEdits(one.editor, one.base, one.path);
  writeFiles(one.path, { "build/out.js": "2", "a.txt": "b" });
  expect((await one.outcome(await edits())).changed).toEqual(["modified a.txt"]);
});

test("the workspace's own git settings are never run, and it may lose its repository", async () => {
  await using one = await workspace({ "a.txt": "a" });
  const edits = await watchEdits(one.editor, one.base, one.path);
  const proof = join(folder(), "ran");
  one.sh(
    `git config core.fsmonitor 'touch "${proof}"'; git config filter.x.clean 'touch "${proof}"'; echo '* filter=x' >.gitattributes; echo b >a.txt`,
  );
  expect((await one.outcome(await edits())).changed).toEqual(["added .gitattributes", "modified a.txt"]);
  expect(existsSync(proof)).toBe(false);
  one.sh("rm -rf .git .gitattributes");
  expect((await one.outcome(await edits())).changed).toEqual(["modified a.txt"]);
});

test("a folder that became a link does not bring in the files that it leads to", async () => {
  await using one = await workspace({ "docs/a.txt": "a" });
  const edits = await watchEdits(one.editor, one.base, one.path);
  writeFiles(one.path, { docs: { link: writeFiles(folder(), { "a.txt": "private" }) } });
  const patch = await edits();
  expect(patch.toString()).not.toContain("private");
  expect((await one.outcome(patch)).changed).toEqual(["added docs", "removed docs/a.txt"]);
});

test("a git that cannot list the files is our failure and no empty patch, while a broken index is the agent's affair", async () => {
  await using one = await workspace({ "a.txt": "a" });
  const edits = await watchEdits(one.editor, one.base, one.path);
  one.sh("echo b > a.txt; echo broken > .git/index");
  expect((await one.outcome(await edits())).changed).toEqual(["modified a.txt"]);

  const bin = writeFiles(folder(), {
    git: `#!/bin/sh\n[ "$1" = ls-files ] && exit 128\nexec ${findProgram("git")} "$@"\n`,
  });
  chmodSync(join(bin, "git"), 0o755);
  using _path = withVariables({ PATH: `${bin}:${process.env.PATH}` });
  await expect(edits()).rejects.toMatchObject({ code: "git-failed" });
});
