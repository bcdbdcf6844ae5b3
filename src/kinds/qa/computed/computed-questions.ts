import { Callers } from "../../../repository/code/graph/callers.ts";
import { centrality } from "../../../repository/code/graph/centrality.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import type { Source } from "../../kind.ts";
import type { QaKey } from "../key.ts";
import { byCentrality, likeness } from "../sample.ts";
import { breaks } from "./breaks.ts";
import { type Exact, filesOf, isNameable, isOneGrep, keyOfExact } from "./exact.ts";
import { history } from "./history.ts";
import { implementations } from "./implementations.ts";
import { paths } from "./paths.ts";

/** Questions whose answers are more alike than this would be one question counted twice. */
const MOST_ALIKE = 0.6;

/** Up to `limit` questions with exact answers. The sorts take turns, and those within one file only fill what is left. */
export async function computedQuestions(source: Source, index: CodeIndex, limit: number): Promise<QaKey[]> {
  const subjects = byCentrality(centrality(index), source.settings.qa.seed);
  const chosen: Exact[] = [];
  const isNew = (exact: Exact) =>
    chosen.every(
      (other) =>
        likeness(new Set(exact.wanted), new Set(other.wanted)) <= MOST_ALIKE &&
        !(exact.sort === "breaks" && other.sort === "breaks" && exact.given[0] === other.given[0]),
    );
  const take = async (exact: Exact) => {
    const isFit =
      isNew(exact) && [...exact.wanted, ...exact.given].every(isNameable) && !(await isOneGrep(index, exact));
    return isFit && chosen.push(exact) > 0;
  };

  const local: Exact[][] = [];
  async function* across(all: AsyncIterable<Exact>) {
    const own: Exact[] = [];
    local.push(own);
    for await (const exact of all) {
      if (filesOf(exact).length === 1) own.push(exact);
      else if (await take(exact)) yield;
    }
  }
  async function* within(own: Exact[]) {
    for (const exact of own) if (await take(exact)) yield;
  }
  const inTurns = async (takers: AsyncGenerator<void>[]) => {
    for (let taker = takers.shift(); taker && chosen.length < limit; taker = takers.shift())
      if (!(await taker.next()).done) takers.push(taker);
  };

  const { graph } = index;
  const sorts = [breaks(new Callers(index), subjects), paths(graph, subjects), implementations(graph, subjects)];
  await inTurns([...sorts, history(source, index, limit)].map(across));
  await inTurns(local.map(within));
  return chosen.map((exact) => keyOfExact(index, exact, source.name));
}
