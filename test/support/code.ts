import { join } from "node:path";
import { elementsOf } from "../../src/repository/code/graph/element.ts";
import { CodeIndexes } from "../../src/repository/code/index/code-indexes.ts";
import { folder, Repo } from "./repo.ts";

export const nameOf = ({ file, fullName }) => `${file.path}::${fullName}`;

/** The index of a new repository with these files, and ways to ask its graph by name. */
export async function indexed(files) {
  const repo = new Repo();
  repo.commit("Start", files);
  const index = await new CodeIndexes(join(folder(), "cache")).open(repo.repository.options, "HEAD");
  const all = [...index.files.values()].flatMap(elementsOf).filter(({ name, kind }) => name && kind !== "extension");
  const element = (name) => all.findLast((one) => nameOf(one) === name || one.fullName === name);
  const names = (list) => [...new Set(list.map(nameOf))].sort();
  return {
    repo,
    index,
    element,
    all,
    /** The functions that it surely calls, and those that it may. */
    callees(name) {
      const calls = index.graph.callsFrom(element(name));
      const ends = (side) => names(calls.flatMap((call) => call[side]).filter(({ kind }) => kind === "function"));
      return { sure: ends("sure"), doubtful: ends("doubtful") };
    },
    descendants: (name) => names(index.graph.hierarchyOf(element(name)).descendantsOf(element(name)).sure),
    imports: (path) => index.graph.importsOf(index.files.get(path)).sure.map((file) => file.path),
  };
}
