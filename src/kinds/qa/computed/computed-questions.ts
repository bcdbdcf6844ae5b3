import { isDeepStrictEqual } from "node:util";
import { Callers } from "../../../repository/code/graph/callers.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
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
import { flows, observations, outcomes } from "./observed.ts";
import { routes } from "./routes.ts";
import { settingQuestions } from "./settings.ts";

/** Questions whose answers are more alike than this would be one question counted twice. */
const MAX_SIMILARITY = 0.5;

/** Questions about one function are not independent, so at first a function may appear in only this many. */
const MAX_QUESTIONS_PER_ELEMENT = 2;
/** Most of what a program does starts in the same few functions, so a chain may share this much of itself. */
const MAX_SHARED_STEPS = 0.5;

/** The share of the questions beyond which a sort is taken only if there are too few others. */
const MAX_SHARES: Partial<Record<ExactQuestion["type"], number>> = {
  flow: 0.4,
  route: 0.15,
  breaks: 0,
  implementations: 0.05,
};

/** These name no file, so that even an answer within one must be searched for. */
const UNPLACED = ["history", "setting", "variable"];

/**
 * Up to `limit` questions with exact answers. The types of question take turns. Questions that share functions with
 * several others are taken only if there are too few, and those that one look at one file answers come last.
 */
export async function computedQuestions(source: Source, index: CodeIndex, limit: number): Promise<QaKey[]> {
  const subjects = subjectsOf(index, source.settings);
  const chosen: ExactQuestion[] = [];
  const elementsIn = ({ wanted, given }: ExactQuestion) => [...given, ...wanted];
  const isNew = (exact: ExactQuestion) =>
    chosen.every(
      (other) =>
        jaccard(new Set(exact.wanted), new Set(other.wanted)) <= MAX_SIMILARITY &&
        !(exact.test && isDeepStrictEqual(exact.test, other.test)) &&
        !(exact.type === "breaks" && other.type === "breaks" && exact.given[0] === other.given[0]),
    );
  const takesSearch = (exact: ExactQuestion) =>
    !exact.isObvious &&
    (filesOf(exact).length > 1 || UNPLACED.includes(exact.type) || (exact.test !== undefined && exact.depth > 1));
  const hasRoom = ({ type }: ExactQuestion) =>
    chosen.filter((other) => other.type === type).length < (MAX_SHARES[type] ?? 1) * limit;
  const isMostlyNew = (elements: Element[], share: number) => {
    const timesUsed = (element: Element) => chosen.filter((other) => elementsIn(other).includes(element)).length;
    return (
      elements.filter((element) => timesUsed(element) >= MAX_QUESTIONS_PER_ELEMENT).length <= share * elements.length
    );
  };
  const isIndependent = (exact: ExactQuestion) =>
    isMostlyNew(exact.test ? exact.wanted : elementsIn(exact), exact.test ? MAX_SHARED_STEPS : 0);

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

  const seen = await observations(source, index);
  const flowQuestions = flows(index, seen, source);
  // The flows are dealt to two hands, and so have two turns in each round.
  let generators: (AsyncIterable<ExactQuestion> | ExactQuestion[])[] = [
    flowQuestions.filter((_, position) => position % 2 === 0),
    outcomes(index, seen, source),
    settingQuestions(index, source.settings),
    history(source, index, limit),
    flowQuestions.filter((_, position) => position % 2 === 1),
    inTurn([routes(index, source.settings), breaks(new Callers(index), subjects), implementations(index, subjects)]),
  ];
  for (const isWanted of [
    (exact: ExactQuestion) => hasRoom(exact) && takesSearch(exact) && isIndependent(exact),
    (exact: ExactQuestion) => hasRoom(exact) && !exact.isObvious,
    takesSearch,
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

/** Several types of question that share one turn. */
async function* inTurn(generators: AsyncGenerator<ExactQuestion>[]): AsyncGenerator<ExactQuestion> {
  for (let generator = generators.shift(); generator; generator = generators.shift()) {
    const next = await generator.next();
    if (next.done) continue;
    generators.push(generator);
    yield next.value;
  }
}
