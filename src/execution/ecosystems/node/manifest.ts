import type { Tree } from "../../../repository/trees/tree.ts";
import { type ConfigTable, readJson, tableAt } from "../../project-files/config-files.ts";

const DEPENDENCY_LISTS = ["optionalDependencies", "devDependencies", "dependencies"];

export async function readManifest(tree: Tree): Promise<ConfigTable> {
  return readJson(await tree.text("package.json"));
}

/** Every dependency that an install brings, by name, with what the manifest asks for. */
export function declaredDependencies(manifest: ConfigTable): ConfigTable {
  return Object.assign({}, ...DEPENDENCY_LISTS.map((list) => tableAt(manifest, list)));
}

/** The manifest's own tables of dependencies, those of its peers too. An entry of npm's lock has the same. */
export function dependencyListsOf(manifest: unknown): ConfigTable[] {
  return [...DEPENDENCY_LISTS, "peerDependencies"].map((list) => tableAt(manifest, list));
}
