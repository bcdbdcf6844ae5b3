import { Callers } from "../../../repository/code/graph/callers.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import type { Source } from "../../kind.ts";
import type { QaKey } from "../key.ts";
import { likeness, subjectsOf } from "../sample.ts";
import { breaks } from "./breaks.ts";
import { type Exact, filesOf, isNameable, isOneGrep, isSurelyOwn, keyOfExact } from "./exact.ts";
import { history } from "./history.ts";
import { implementations } from "./implementations.ts";
import { paths } from "./paths.ts";
import { reliesOn } from "./relies-on.ts";

/** Questions whose answers are more alike than this would be one question counted twice. */
const MOST_ALIKE = 0.6;

/** Questions about one function are not independent, so at first none may have a part in more than so many. */
const MOST_PARTS = 2;

/**
 * Up to `limit` questions with exact answers. The sorts take turns. Those that share functions with several others only
 * fill what is left, and after them those that stay within one file.
 */
export async function computedQuestions(source: Source, index: CodeIndex, limit: number): Promise<QaKey[]> {
  const subjects = subjectsOf(index, source.settings);
  const chosen: Exact[] = [];
  const partsOf = ({ wanted, given }: Exact) => [...given, ...wanted];
  const isNew = (exact: Exact) =>
    chosen.every(
      (other) =>
        likeness(new Set(exact.wanted), new Set(other.wanted)) <= MOST_ALIKE &&
        !(exact.sort === "breaks" && other.sort === "breaks" && exact.given[0] === other.given[0]),
    );
  const isAcross = (exact: Exact) => filesOf(exact).length > 1;
  const isFresh = (exact: Exact) =>
    partsOf(exact).every((part) => chosen.filter((other) => partsOf(other).includes(part)).length < MOST_PARTS);

  async function* taking(offered: AsyncIterable<Exact> | Exact[], isWanted: (exact: Exact) => boolean, left: Exact[]) {
    for await (const exact of offered) {
      if (!isNew(exact) || !partsOf(exact).every((part) => isNameable(part) && isSurelyOwn(part))) continue;
      if (!isWanted(exact)) left.push(exact);
      else if (!(await isOneGrep(index, exact))) yield chosen.push(exact);
    }
  }

  const { graph } = index;
  let sorts: (AsyncIterable<Exact> | Exact[])[] = [
    breaks(new Callers(index), subjects),
    paths(graph, subjects),
    reliesOn(index, subjects),
    implementations(index, subjects),
    history(source, index, limit),
  ];
  for (const isWanted of [(exact: Exact) => isAcross(exact) && isFresh(exact), isAcross, () => true]) {
    const left = sorts.map((): Exact[] => []);
    const takers = sorts.map((offered, at) => taking(offered, isWanted, left[at] as Exact[]));
    for (let taker = takers.shift(); taker && chosen.length < limit; taker = takers.shift())
      if (!(await taker.next()).done) takers.push(taker);
    sorts = left;
  }
  return chosen.map((exact) => keyOfExact(index, exact, source.name));
}
