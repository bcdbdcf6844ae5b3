import { memo } from "../../../common/memo.ts";
import type { Indexed } from "../index/code-index.ts";
import { Element, elementsOf } from "./element.ts";

const DAMPING = 0.85;
const ROUNDS = 20;

const known = new WeakMap<Indexed["files"], Map<Element, number>>();

/** The PageRank of the project's own functions and types over the edges that are sure. Their mean is at most 1. */
export function centrality({ files, graph }: Indexed): Map<Element, number> {
  return memo(known, files, () => {
    const nodes = [...files.values()]
      .flatMap((file) => (file.role === "source" && file.language ? elementsOf(file) : []))
      .filter((element) => element.name !== "" && (element.unit ? element.unit === element : element.isType));
    const numbers = new Map(nodes.map((node, number) => [node, number]));
    const edges = nodes.map((node) => {
      const hierarchy = graph.hierarchyOf(node);
      const ends = node.isType
        ? hierarchy.basesOf(node)
        : [hierarchy.holderOf(node), ...graph.callsFrom(node).flatMap(({ sure }) => sure)];
      return [...new Set(ends)].flatMap((end) =>
        end instanceof Element && end !== node ? (numbers.get(end) ?? []) : [],
      );
    });
    let ranks = new Float64Array(nodes.length).fill(1);
    for (let round = 0; round < ROUNDS; round++) {
      const next = new Float64Array(nodes.length).fill(1 - DAMPING);
      for (const [from, ends] of edges.entries())
        for (const end of ends) (next[end] as number) += (DAMPING * (ranks[from] as number)) / ends.length;
      ranks = next;
    }
    return new Map(nodes.map((node, number) => [node, ranks[number] as number]));
  });
}
