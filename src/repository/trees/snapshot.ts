import { chmodSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { join, posix } from "node:path";
import { isProductCode } from "../code/product-code.ts";
import { diffSections } from "../diffs/parse-diff.ts";
import { type GitOptions, git, gitLine, tryGit } from "../git.ts";
import { isConventionalTest } from "../history/test-files.ts";
import { classifyNewFiles, foldersOf, isNamedIn, mayBeData, namesIn } from "./new-files.ts";
import type { TreeEditor } from "./tree-editor.ts";

/** A new file larger than this is a dump or a download, unless an edit names it. */
const LARGEST_NEW_FILE = 16 * 2 ** 20;
/** A patch is kept in memory, and forges refuse a larger file too. */
const LARGEST_FILE = 100 * 2 ** 20;

/** Prose and lists of ignored files. */
const NAMES_WITHOUT_LOADING = /^diff --git .*(ignore|\.md|\.rst|\.log)\n/;

/** Paths are bytes, one character each. */
interface Snapshot {
  tree: string;
  /** New files that are not in the tree, since they look like a tool's output or are large. */
  leftOut: string[];
}

/**
 * Takes a snapshot of a checkout of `start` after its setup. Returns a function that gives all later edits as a patch to
 * `base`. Files that the setup created never count as edits, nor do paths in which `start` differs from `base`.
 */
export async function watchEdits(
  editor: TreeEditor,
  base: string,
  folder: string,
  start = base,
): Promise<(generatedFiles?: RegExp) => Promise<Buffer>> {
  const { tree: ready, leftOut } = await snapshot(editor, start, folder);
  const fromSetup = (await editor.differences(start, ready)).filter(({ status }) => status === "added");
  const overlaid = start === base ? [] : await editor.differences(base, start);
  const setupPaths = new Set([...[...fromSetup, ...overlaid].map(({ rawPath }) => rawPath), ...leftOut]);
  return async (generatedFiles) => {
    const final = await snapshot(editor, ready, folder);
    const unclaimed = final.leftOut.filter((path) => !setupPaths.has(path));
    const tree = await withNamedFiles(editor, folder, ready, { ...final, leftOut: unclaimed });
    const edits = await editor.differences(ready, tree);
    const own = edits.filter(
      ({ rawPath, path, status }) => !setupPaths.has(rawPath) && !(status === "added" && generatedFiles?.test(path)),
    );
    return editor.diff(base, await editor.edit(base, own));
  };
}

/**
 * The tree that `folder` holds now, committed or not, given that it started as `start`.
 * The folder's own `.git` is not trusted: its hooks and configuration are never loaded.
 */
async function snapshot(editor: TreeEditor, start: string, folder: string): Promise<Snapshot> {
  const options = { cwd: folder, env: { ...editor.options.env, GIT_WORK_TREE: folder } };
  const list = async (flags: string[]) => pathsIn(await git(["ls-files", "-z", ...flags], options));
  await editor.load(start);
  if (!statOf(folder, "")?.isDirectory()) return { tree: start, leftOut: [] };

  const entries = await list(["--stage"]);
  const tracked = entries.flatMap((line) => /^(?!160000 )[^\t]+\t(.*)/s.exec(line)?.[1] ?? []);
  const submodules = entries.flatMap((line) => /^160000 [^\t]+\t(.*)/s.exec(line)?.[1] ?? []);
  const files = filesIn(folder, new Set(tracked.flatMap(foldersOf)), new Set(submodules));
  const added = [...(await list(["--others", "--exclude-standard"])), ...(await stagedIn(options))];
  const known = new Set([...tracked, ...added]);
  const ignored = [...files.keys()].filter((path) => !known.has(path));
  const { edits, outputs } = classifyNewFiles(ignored, tracked);

  const fitsIn = (limit: number) => (path: string) => (files.get(path) ?? Number.POSITIVE_INFINITY) <= limit;
  const newFiles = [...added, ...edits];
  const kept = new Set([...tracked.filter(fitsIn(LARGEST_FILE)), ...newFiles.filter(fitsIn(LARGEST_NEW_FILE))]);
  const gone = tracked.filter((path) => !files.has(path));
  await updateIndex(options, ["--force-remove"], gone);
  await updateIndex(options, ["--add", "--replace"], [...kept]);
  return {
    tree: await gitLine(["write-tree", "--missing-ok"], editor.options),
    leftOut: [...newFiles, ...outputs].filter((path) => !kept.has(path) && fitsIn(LARGEST_FILE)(path)),
  };
}

/** Adds to `tree` the `leftOut` files that its edits since `ready` name or its code loads, and those that they name in turn. */
async function withNamedFiles(
  editor: TreeEditor,
  folder: string,
  ready: string,
  { tree, leftOut }: Snapshot,
): Promise<string> {
  if (leftOut.length === 0) return tree;
  const options = { cwd: folder, env: { ...editor.options.env, GIT_WORK_TREE: folder } };
  const args = ["diff-tree", "-p", "--unified=0", "--no-renames", ready, tree, "--"];
  const sections = diffSections((await git(args, editor.options)).toString("latin1"));
  const code = sections.filter((section) => !NAMES_WITHOUT_LOADING.test(section));
  const names = namesIn(code.flatMap((section) => section.match(/^\+(?!\+\+ ).*/gm) ?? []).join("\n"));
  const named = new Set(leftOut.filter((path) => isNamedIn(names, path)));
  const smallData = leftOut.filter((path) => mayBeData(path) && (statOf(folder, path)?.size ?? 0) <= LARGEST_NEW_FILE);
  for (const path of await loadedByCode(editor, tree, smallData)) named.add(path);
  if (named.size === 0) return tree;
  await editor.load(tree);
  await updateIndex(options, ["--add", "--replace"], [...named]);
  return withNamedFiles(editor, folder, ready, {
    tree: await gitLine(["write-tree", "--missing-ok"], editor.options),
    leftOut: leftOut.filter((path) => !named.has(path)),
  });
}

/** Finds the `paths` whose file name and folder both stand on one line of the tree's product code. */
async function loadedByCode(editor: TreeEditor, tree: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const fileNames = new Set(paths.map((path) => posix.basename(path)));
  const input = Buffer.from([...fileNames].join("\n"), "latin1");
  const { stdout } = await tryGit(["grep", "-z", "-I", "-F", "-f", "-", tree], { ...editor.options, input });
  const namesByLine = [...stdout.toString("latin1").matchAll(/^\w+:([^\0]*)\0(.*)/gm)]
    .filter(([, file = ""]) => isProductCode(file) && !isConventionalTest(file))
    .map(([, , line = ""]) => namesIn(line));
  return paths.filter((path) => {
    const { dir, base } = posix.parse(path);
    const folder = posix.basename(dir);
    return namesByLine.some((names) => names.has(`${folder}/${base}`) || (names.has(base) && names.has(`${folder}/`)));
  });
}

async function updateIndex(options: GitOptions, flags: string[], paths: string[]): Promise<void> {
  const input = Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");
  await git(["update-index", ...flags, "-z", "--stdin"], { ...options, input });
}

/**
 * The size of each file and link in a checkout, also in nested repositories. It follows no link, and gives back the
 * permission to read where that was taken away.
 */
function filesIn(checkout: string, trackedFolders: Set<string>, submodules: Set<string>): Map<string, number> {
  const sizes = new Map<string, number>();
  const folders = [""];
  for (const folder of folders) {
    for (const name of readdirSync(pathOf(checkout, folder), "latin1")) {
      const path = folder + name;
      const stats = name.toLowerCase() === ".git" || submodules.has(path) ? undefined : statOf(checkout, path);
      if (!stats) continue;
      const needed = stats.isDirectory() ? 0o500 : 0o400;
      if (!stats.isSymbolicLink() && (stats.mode & needed) !== needed)
        chmodSync(pathOf(checkout, path), stats.mode | needed);
      if (stats.isFile() || stats.isSymbolicLink()) sizes.set(path, stats.size);
      else if (stats.isDirectory() && (name !== "node_modules" || trackedFolders.has(`${path}/`)))
        folders.push(`${path}/`);
    }
  }
  return sizes;
}

const pathsIn = (listing: Buffer) => listing.toString("latin1").split("\0").slice(0, -1);

/** What the folder's own index holds. An agent may have broken that, which is no failure of ours. */
async function stagedIn({ cwd, env }: GitOptions): Promise<string[]> {
  if (!statOf(cwd, ".git")?.isDirectory() || !statOf(cwd, ".git/index")?.isFile()) return [];
  const own = { cwd, env: { ...env, GIT_INDEX_FILE: join(cwd, ".git/index") } };
  return pathsIn((await tryGit(["ls-files", "-z", "--cached"], own)).stdout);
}

function statOf(folder: string, rawPath: string): Stats | undefined {
  try {
    return lstatSync(pathOf(folder, rawPath));
  } catch {
    return undefined;
  }
}

function pathOf(folder: string, rawPath: string): Buffer {
  return Buffer.concat([Buffer.from(folder), Buffer.from(rawPath && `/${rawPath}`, "latin1")]);
}
