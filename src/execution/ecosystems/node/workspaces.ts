import picomatch from "picomatch";
import { parse } from "yaml";
import { folderOf, fromFolder, inFolder } from "../../../common/folders.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { type ConfigTable, readJson, tableAt, textAt, textsAt } from "../../project-files/config-files.ts";
import type { Home } from "../ecosystem.ts";
import { foldersWith, isAmongTests } from "../manifests.ts";
import { declaredDependencies, readManifest } from "./manifest.ts";

const MANIFEST = "package.json";
const RUNNER_CONFIG = /^((jest|vitest)\.config\.\w+|\.mocharc(\.\w+)?)$/;

/** A package of an npm, pnpm or yarn workspace. */
export interface Member {
  folder: string;
  name: string | undefined;
  manifest: ConfigTable;
}

const membersByTree = new WeakMap<Tree, Promise<Member[]>>();

/** The packages that the manifest at the top of `tree` lists. */
export function membersOf(tree: Tree): Promise<Member[]> {
  if (!membersByTree.has(tree)) membersByTree.set(tree, readMembers(tree));
  return membersByTree.get(tree) as Promise<Member[]>;
}

async function readMembers(tree: Tree): Promise<Member[]> {
  const { workspaces } = await readManifest(tree);
  const listed = [
    ...textsAt(readYaml(await tree.text("pnpm-workspace.yaml")), "packages"),
    ...(Array.isArray(workspaces) ? textsAt({ workspaces }, "workspaces") : textsAt(workspaces, "packages")),
  ];
  const matcher = (globs: string[]) => picomatch(globs.map((glob) => inFolder("", glob)).filter(Boolean));
  const isIn = matcher(listed.filter((glob) => !glob.startsWith("!")));
  const isOut = matcher(listed.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])));
  const paths = tree.paths.filter(
    (path) =>
      path.endsWith(`/${MANIFEST}`) &&
      !path.includes("node_modules/") &&
      isIn(folderOf(path)) &&
      !isOut(folderOf(path)),
  );
  return (await tree.texts(paths)).map(readJson).map((manifest, index) => ({
    folder: folderOf(paths[index] as string),
    manifest,
    name: textAt(manifest, "name"),
  }));
}

function readYaml(text: string): unknown {
  try {
    return parse(text, { logLevel: "error" });
  } catch {
    return undefined;
  }
}

/** The members in `folders` and those that they or the root depend on, each after its own dependencies. */
export async function neededMembers(tree: Tree, folders: string[]): Promise<Member[]> {
  const members = await membersOf(tree);
  const seen = new Set<Member>();
  const ordered = [] as Member[];
  const visit = (manifest: ConfigTable) => {
    const names = { ...tableAt(manifest, "peerDependencies"), ...declaredDependencies(manifest) };
    for (const member of members) if (member.name && member.name in names) add(member);
  };
  const add = (member: Member) => {
    if (seen.has(member)) return;
    seen.add(member);
    visit(member.manifest);
    ordered.push(member);
  };
  visit(await readManifest(tree));
  for (const member of members) if (folders.includes("") || folders.includes(member.folder)) add(member);
  return ordered;
}

/** A package with no tests of its own is tested from above. */
export async function homeOf(tree: Tree, file: string): Promise<Home | undefined> {
  const folders = foldersWith(tree, file, [MANIFEST]);
  for (const [index, folder] of folders.entries()) {
    const isTested = await runsOwnTests(tree.within(folder));
    for (const root of folders.slice(index + 1)) {
      const isMember = (await membersOf(tree.within(root))).some(
        (member) => member.folder === fromFolder(root, folder),
      );
      if (isMember) return { root, folder: isTested ? folder : root };
    }
    const isLast = index === folders.length - 1;
    if (folder === "" || ((isTested || isLast) && !isAmongTests(folder))) return { root: folder, folder };
  }
  // Scripts with tests beside them are a project too.
  return /\.[cm]?js$/.test(file) ? { root: "", folder: "" } : undefined;
}

async function runsOwnTests(tree: Tree): Promise<boolean> {
  const manifest = await readManifest(tree);
  const scripts = Object.entries(tableAt(manifest, "scripts"));
  // Often a package's script only calls the root's.
  const isOwn = ([name, line]: [string, unknown]) =>
    /^test(.unit)?$/.test(name) && !/no test|\.\.\/\.\.($|[\s/]*&&)|(^|\s)(-w|--workspace-root)\s/.test(`${line}`);
  return scripts.some(isOwn) || "jest" in manifest || tree.paths.some((path) => RUNNER_CONFIG.test(path));
}
