import { folderOf, inFolder, isUnder } from "../../../common/folders.ts";
import { conditionsOf, parseRust } from "../../../repository/code/rust-items.ts";
import { testModules } from "../../../repository/code/rust-tests.ts";
import type { Tree } from "../../../repository/trees/tree.ts";

/** The modules that these files declare are next to them. Those of any other file are in a folder of its name. */
const HEADS = ["mod.rs", "lib.rs", "main.rs"];

function folderOfChildren(path: string): string {
  return HEADS.some((name) => `/${path}`.endsWith(`/${name}`)) ? folderOf(path) : path.slice(0, -3);
}

/** The other path at which a module's file can be: `a.rs` or `a/mod.rs`. */
export function otherPlaceOf(path: string): string {
  return path.endsWith("/mod.rs") ? `${path.slice(0, -7)}.rs` : `${path.slice(0, -3)}/mod.rs`;
}

/** The name of the module in a file. */
export function moduleIn(path: string): string {
  return /([^/]+?)(\/mod)?\.rs$/.exec(path)?.[1] ?? "";
}

/** The files that may declare the module in a file. */
export function parentsOf(tree: Tree, path: string): string[] {
  const folder = folderOf(path.replace(/\/mod\.rs$/, ""));
  const inside = HEADS.map((name) => inFolder(folder, name));
  return [...inside, `${folder}.rs`].filter((parent) => parent !== path && tree.has(parent));
}

/** The files of modules that are declared under `cfg(test)`, with all below them. */
export async function testOnlyFiles(tree: Tree): Promise<string[]> {
  const code = tree.paths.filter((path) => path.endsWith(".rs"));
  const modules = (await tree.texts(code)).flatMap((text, index) =>
    testModules(text).map((name) => inFolder(folderOfChildren(code[index] as string), name)),
  );
  return tree.paths.filter((path) => modules.some((module) => path === `${module}.rs` || isUnder(path, module)));
}

/** The conditions under which files are compiled: those of their modules, and of all above, up to the `roots`. */
export async function cfgConditionsOf(tree: Tree, files: string[], roots: string[]): Promise<string[]> {
  const chain = new Set(files);
  for (const path of chain) for (const parent of parentsOf(tree, path)) chain.add(parent);
  const names = new Set([...chain].map((path) => `mod ${moduleIn(path)}`));
  return (await tree.texts([...new Set([...chain, ...roots])])).flatMap((text) => [
    ...(text.match(/^#!\[cfg\([^\]]*/gm) ?? []),
    ...parseRust(text)
      .items.filter(({ key }) => names.has(key.replace(/ \S+$/, "")))
      .flatMap(conditionsOf),
  ]);
}
