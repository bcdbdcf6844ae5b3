import type { Tree } from "../../../repository/trees/tree.ts";
import { readJson, type Table, tableAt } from "../../project-files/config-files.ts";

export async function readManifest(tree: Tree): Promise<Table> {
  return readJson(await tree.text("package.json"));
}

/** Every dependency that an install brings, by name, with what the manifest asks for. */
export function declaredDependencies(manifest: Table): Table {
  const lists = ["optionalDependencies", "devDependencies", "dependencies"];
  return Object.assign({}, ...lists.map((list) => tableAt(manifest, list)));
}
