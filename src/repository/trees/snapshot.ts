import { lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { type GitOptions, git, gitLine, tryGit } from "../git.ts";
import type { TreeEditor } from "./tree-editor.ts";

/** A file that grew past this is left as it was: it is a dump or a download, not an edit. */
const LARGEST_FILE = 16 * 2 ** 20;

const CODE = /\.(pyi?|[cm]?[jt]sx?|go)$/;
const OUTPUT =
  /(^|\/)(\.[^/]+|node_modules|site-packages|coverage|htmlcov|v?env)\/|^(dist|build|out|docs?)\/|(^|\/)vendor\/.*\.go$/;

/**
 * Notes how a checkout of `start` stands once it is set up, and returns a way to get all later edits as a patch to `base`.
 * What the setup made is nobody's edit, even if it is made again, and nor is a path in which `start` differs from `base`.
 */
export async function watchEdits(
  editor: TreeEditor,
  base: string,
  folder: string,
  start = base,
): Promise<(litter?: RegExp) => Promise<Buffer>> {
  const ready = await snapshot(editor, start, folder);
  const made = (await editor.differences(start, ready)).filter(({ status }) => status === "added");
  const laid = start === base ? [] : await editor.differences(base, start);
  const ours = new Set([...made, ...laid].map(({ rawPath }) => rawPath));
  return async (litter) => {
    const edits = await editor.differences(ready, await snapshot(editor, ready, folder));
    const own = edits.filter(
      ({ rawPath, path, status }) => !ours.has(rawPath) && !(status === "added" && litter?.test(path)),
    );
    return editor.diff(base, await editor.edit(base, own));
  };
}

/**
 * The tree that `folder` holds now, committed or not, given that it started as `start`.
 * The folder's own `.git` is not trusted: its hooks and configuration are never loaded.
 */
async function snapshot(editor: TreeEditor, start: string, folder: string): Promise<string> {
  const options = { cwd: folder, env: { ...editor.options.env, GIT_WORK_TREE: folder } };
  const list = async (flags: string[]) => pathsIn(await git(["ls-files", "-z", ...flags], options));
  await editor.load(start);
  if (!statOf(folder, "")?.isDirectory()) return start;

  // An ignored file counts if it was added on purpose, or is code: a pattern such as `lib/` also hides new modules.
  const ignored = (await list(["--others", "--ignored", "--exclude-standard"])).filter(
    (path) => CODE.test(path) && !OUTPUT.test(path),
  );
  const staged = await stagedIn(options);
  const present: string[] = [];
  const absent: string[] = [];
  for (const path of new Set([
    ...(await list(["--cached", "--others", "--exclude-standard"])),
    ...staged,
    ...ignored,
  ])) {
    const parts = path.split("/");
    if (parts.some((part) => ["", ".", "..", ".git"].includes(part.toLowerCase()))) continue;
    const reachable = parts
      .slice(1)
      .every((_, end) => statOf(folder, parts.slice(0, end + 1).join("/"))?.isDirectory());
    const stats = reachable ? statOf(folder, path) : undefined;
    if (!stats?.isFile() && !stats?.isSymbolicLink()) absent.push(path);
    else if (stats.size <= LARGEST_FILE && stats.mode & 0o400) present.push(path);
  }

  const submodules = new Set(
    (await list(["--stage"])).flatMap((line) => /^160000 [^\t]+\t(.*)/s.exec(line)?.[1] ?? []),
  );
  const update = (flags: string[], paths: string[]) => {
    const input = Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");
    return git(["update-index", ...flags, "-z", "--stdin"], { ...options, input });
  };
  await update(
    ["--force-remove"],
    absent.filter((path) => !submodules.has(path)),
  );
  await update(["--add", "--replace"], present);
  return gitLine(["write-tree", "--missing-ok"], editor.options);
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
    return lstatSync(Buffer.concat([Buffer.from(folder), Buffer.from(rawPath && `/${rawPath}`, "latin1")]));
  } catch {
    return undefined;
  }
}
