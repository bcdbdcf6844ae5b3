import { Callers } from "../../../repository/code/graph/callers.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import type { Source } from "../../kind.ts";
import type { QaKey } from "../key.ts";
import { jaccard, subjectsOf } from "../sample.ts";
import { breaks } from "./breaks.ts";
import {
  type ExactQuestion,
  filesOf,
  hasUniqueName,
  isClearlyProductCode,
  isSolvedByGrep,
  keyOfExact,
} from "./exact.ts";
import { history } from "./history.ts";
import { implementations } from "./implementations.ts";
import { paths } from "./paths.ts";
import { reliesOn } from "./relies-on.ts";

/** Questions whose answers are more alike than this would be one question counted twice. */
const MAX_SIMILARITY = 0.6;

/** Questions about one function are not independent, so at first a function may appear in only this many. */
const MAX_QUESTIONS_PER_ELEMENT = 2;

/**
 * Up to `limit` questions with exact answers. The types of question take turns. Questions that share functions with
 * several others are taken only if there are too few, and those that stay within one file come last.
 */
export async function computedQuestions(source: Source, index: CodeIndex, limit: number): Promise<QaKey[]> {
  const subjects = subjectsOf(index, source.settings);
  const chosen: ExactQuestion[] = [];
  const elementsIn = ({ wanted, given }: ExactQuestion) => [...given, ...wanted];
  const isNew = (exact: ExactQuestion) =>
    chosen.every(
      (other) =>
        jaccard(new Set(exact.wanted), new Set(other.wanted)) <= MAX_SIMILARITY &&
        !(exact.type === "breaks" && other.type === "breaks" && exact.given[0] === other.given[0]),
    );
  const isCrossFile = (exact: ExactQuestion) => filesOf(exact).length > 1;
  const isIndependent = (exact: ExactQuestion) =>
    elementsIn(exact).every(
      (element) => chosen.filter((other) => elementsIn(other).includes(element)).length < MAX_QUESTIONS_PER_ELEMENT,
    );

  /** Chooses one question at each step. Those that are usable but not wanted in this pass go into `deferred`. */
  async function* chooseFrom(
    offered: AsyncIterable<ExactQuestion> | ExactQuestion[],
    isWanted: (exact: ExactQuestion) => boolean,
    deferred: ExactQuestion[],
  ) {
    for await (const exact of offered) {
      if (
        !isNew(exact) ||
        !elementsIn(exact).every((element) => hasUniqueName(element) && isClearlyProductCode(element))
      )
        continue;
      if (!isWanted(exact)) deferred.push(exact);
      else if (!(await isSolvedByGrep(index, exact))) {
        chosen.push(exact);
        yield;
      }
    }
  }

  const { graph } = index;
  let generators: (AsyncIterable<ExactQuestion> | ExactQuestion[])[] = [
    breaks(new Callers(index), subjects),
    paths(graph, subjects),
    reliesOn(index, subjects),
    implementations(index, subjects),
    history(source, index, limit),
  ];
  for (const isWanted of [
    (exact: ExactQuestion) => isCrossFile(exact) && isIndependent(exact),
    isCrossFile,
    () => true,
  ]) {
    const deferred = generators.map((): ExactQuestion[] => []);
    const choosers = generators.map((offered, position) =>
      chooseFrom(offered, isWanted, deferred[position] as ExactQuestion[]),
    );
    for (let chooser = choosers.shift(); chooser && chosen.length < limit; chooser = choosers.shift())
      if (!(await chooser.next()).done) choosers.push(chooser);
    generators = deferred;
  }
  return chosen.map((exact) => keyOfExact(index, exact, source.name));
}
