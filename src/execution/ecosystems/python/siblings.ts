import { posix } from "node:path";
import { folderOf, foldersAbove, fromFolder, inFolder } from "../../../core/folders.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { Home } from "../ecosystem.ts";
import { foldersWith, isAmongTests } from "../manifests.ts";
import { type Project, readProject } from "./project.ts";
import { normalName } from "./requirement.ts";

export const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg"];
const LISTS = ["requirements.txt", "Pipfile"];

/** Each package gets an environment of its own, since two may not agree on a version. */
export async function homeOf(tree: Tree, file: string): Promise<Home> {
  const at = (folder: string) => ({ root: folder, folder });
  const above = (names: string[]) => foldersWith(tree, file, names).filter((folder) => !isAmongTests(folder));
  // Inside a package, `setup.py` is a module like any other.
  const folders = above(MANIFESTS).filter((folder) => folder === "" || !tree.has(inFolder(folder, "__init__.py")));
  for (const folder of folders) if (isPackage(await readProject(tree.within(folder)))) return at(folder);
  // A folder of modules with tests beside them is a project too.
  return at(folders.at(-1) ?? above(LISTS).at(-1) ?? "");
}

const isPackage = ({ name, backend }: Project) => name !== undefined || backend !== undefined;

const known = new WeakMap<Tree, Promise<Project[]>>();

/** The repository's other packages, by name. They are always taken from the workspace, since a release may hold the fix. */
export async function siblingsOf(tree: Tree): Promise<Map<string, Project>> {
  const { top } = tree;
  if (!known.has(top)) {
    const folders = top.paths.filter((path) => MANIFESTS.includes(posix.basename(path))).map(folderOf);
    const own = [...new Set(folders)].filter(
      (folder) => !isAmongTests(folder) && !/(^|\/)(docs?|examples?)\//.test(`${folder}/`),
    );
    known.set(top, Promise.all(own.map((folder) => readProject(top.within(folder)))));
  }
  const others = (await (known.get(top) as Promise<Project[]>)).filter((one) => one.tree.folder !== tree.folder);
  return new Map(others.flatMap((one) => (one.name ? [[normalName(one.name), one] as const] : [])));
}

/** The sibling that a path in a list of requirements leads to. Such paths start at the project, or at a folder above. */
export async function siblingAt(tree: Tree, path: string): Promise<string | undefined> {
  const bare = path.replace(/^(file:(\/\/)?)?(\{toxinidir\}\/)?|[[#;\s].*/g, "");
  const places = foldersAbove(inFolder(tree.folder, "_")).map((folder) => inFolder(folder, bare));
  if (places[0] === tree.folder) return undefined;
  return [...(await siblingsOf(tree))].find(([, one]) => places.includes(one.tree.folder))?.[0];
}

export function pathTo(from: Tree, { tree }: Project): string {
  return fromFolder(from.folder, tree.folder);
}

/** The nearest folder at or above the project that holds a `uv.lock`, which is that of its workspace. */
export function uvWorkspaceOf(tree: Tree): Tree | undefined {
  const [folder] = foldersWith(tree.top, inFolder(tree.folder, "_"), ["uv.lock"]);
  return folder === undefined ? undefined : tree.top.within(folder);
}
