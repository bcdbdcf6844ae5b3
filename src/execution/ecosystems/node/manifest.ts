import type { Tree } from "../../../repository/trees/tree.ts";
import { type ConfigTable, readJson, tableAt } from "../../project-files/config-files.ts";

export async function readManifest(tree: Tree): Promise<ConfigTable> {
  return readJson(await tree.text("package.json"));
}

/** Every dependency that an install brings, by name, with what the manifest asks for. */
export function declaredDependencies(manifest: ConfigTable): ConfigTable {
  const lists = ["optionalDependencies", "devDependencies", "dependencies"];
  return Object.assign({}, ...lists.map((list) => tableAt(manifest, list)));
}
