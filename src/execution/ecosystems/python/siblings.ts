import { posix } from "node:path";
import picomatch from "picomatch";
import { folderOf, foldersAbove, fromFolder, inFolder } from "../../../common/folders.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { readToml, textsAt } from "../../project-files/config-files.ts";
import type { Home } from "../ecosystem.ts";
import { foldersWith, isAmongTests } from "../manifests.ts";
import { type PythonProject, readProject } from "./project.ts";
import { normalName } from "./requirement.ts";

const PYPROJECT = "pyproject.toml";
export const MANIFESTS = [PYPROJECT, "setup.py", "setup.cfg"];
const LISTS = ["requirements.txt", "Pipfile"];

/** Each package gets an environment of its own, since two may not agree on a version. */
export async function homeOf(tree: Tree, file: string): Promise<Home> {
  const homeAt = (folder: string) => ({ root: folder, folder });
  const mayHoldProject = await projectFolderFilter(tree, foldersAbove(file));
  const above = (names: string[]) => foldersWith(tree, file, names).filter(mayHoldProject);
  // Inside a package, `setup.py` is a module like any other.
  const folders = above(MANIFESTS).filter((folder) => folder === "" || !tree.has(inFolder(folder, "__init__.py")));
  for (const folder of folders) if (isPackage(await readProject(tree.within(folder)))) return homeAt(folder);
  // A folder of modules with tests beside them is a project too.
  return homeAt(folders.at(-1) ?? above(LISTS).at(-1) ?? "");
}

/** Tells which of these folders may hold a project. One among the tests does only as a member of a workspace. */
async function projectFolderFilter(tree: Tree, folders: string[]): Promise<(folder: string) => boolean> {
  const members = new Set<string>();
  for (const folder of folders.filter(
    (candidate) => isAmongTests(candidate) && tree.has(inFolder(candidate, PYPROJECT)),
  )) {
    for (const root of foldersWith(tree, folder, [PYPROJECT]).filter((candidate) => !isAmongTests(candidate))) {
      const pyproject = readToml(await tree.text(inFolder(root, PYPROJECT)));
      const listed = textsAt(pyproject, "tool", "uv", "workspace", "members");
      const isListed = picomatch(listed.map((glob) => inFolder("", glob) || "."));
      if (isListed(fromFolder(root, folder))) members.add(folder);
    }
  }
  return (folder) => !isAmongTests(folder) || members.has(folder);
}

async function projectsOf(top: Tree): Promise<PythonProject[]> {
  const folders = [...new Set(top.paths.filter((path) => MANIFESTS.includes(posix.basename(path))).map(folderOf))];
  const projectFolders = folders.filter(await projectFolderFilter(top, folders));
  const shipped = projectFolders.filter((folder) => !/(^|\/)(docs?|examples?)\//.test(`${folder}/`));
  return Promise.all(shipped.map((folder) => readProject(top.within(folder))));
}

const isPackage = ({ name, backend }: PythonProject) => name !== undefined || backend !== undefined;

const projectsByTree = new WeakMap<Tree, Promise<PythonProject[]>>();

/** The repository's other packages, by name. They are always taken from the workspace, since a release may hold the fix. */
export async function siblingsOf(tree: Tree): Promise<Map<string, PythonProject>> {
  const { top } = tree;
  if (!projectsByTree.has(top)) projectsByTree.set(top, projectsOf(top));
  const others = (await (projectsByTree.get(top) as Promise<PythonProject[]>)).filter(
    (project) => project.tree.folder !== tree.folder,
  );
  return new Map(others.flatMap((project) => (project.name ? [[normalName(project.name), project] as const] : [])));
}

/** The sibling that a path in a list of requirements leads to. Such paths start at the project, or at a folder above. */
export async function siblingAt(tree: Tree, path: string): Promise<string | undefined> {
  const bare = path.replace(/^(file:(\/\/)?)?(\{toxinidir\}\/)?|[[#;\s].*/g, "");
  const places = foldersAbove(inFolder(tree.folder, "_")).map((folder) => inFolder(folder, bare));
  if (places[0] === tree.folder) return undefined;
  return [...(await siblingsOf(tree))].find(([, sibling]) => places.includes(sibling.tree.folder))?.[0];
}

export function pathTo(from: Tree, { tree }: PythonProject): string {
  return fromFolder(from.folder, tree.folder);
}

/** The nearest folder at or above the project that holds a `uv.lock`, which is that of its workspace. */
export function uvWorkspaceOf(tree: Tree): Tree | undefined {
  const [folder] = foldersWith(tree.top, inFolder(tree.folder, "_"), ["uv.lock"]);
  return folder === undefined ? undefined : tree.top.within(folder);
}
