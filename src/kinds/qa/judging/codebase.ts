import { groupBy } from "../../../common/grouping.ts";
import { type Element, elementAt, elementsOf, isOwn } from "../../../repository/code/graph/element.ts";
import { spanOf } from "../../../repository/code/graph/neighbours.ts";
import type { CodeIndex, Span } from "../../../repository/code/index/code-index.ts";
import { asksForTypes } from "./sorts.ts";

/** What the code tells the reader of prose. Each name is the last part of one. */
export interface Codebase {
  /** The functions of that name, or the types where those are asked for. */
  named(name: string): Span[];
  /** The names of the functions that this one calls. */
  calleesOf(item: Span): string[];
  callersOf(item: Span): string[];
}

export function codebaseOf({ files, graph }: CodeIndex, sort: string): Codebase {
  const elements = [...files.values()].flatMap(elementsOf).filter(isOwn);
  const fitting = elements.filter((element) => (asksForTypes(sort) ? element.isType : element.unit === element));
  const byName = groupBy(fitting, ({ name }) => name);
  const unitsAt = ({ path, endLine }: Span): Element[] => {
    const file = files.get(path);
    return [(file && elementAt(file, endLine)?.unit) ?? []].flat();
  };
  return {
    named: (name) => (byName.get(name) ?? []).map(spanOf),
    calleesOf: (item) => unitsAt(item).flatMap((unit) => graph.callsFrom(unit).map(({ name }) => name)),
    callersOf: (item) =>
      unitsAt(item).flatMap((unit) => graph.callsTo(unit).sure.flatMap(({ from }) => from?.unit?.name ?? [])),
  };
}
