import type { Callers } from "../../../repository/code/graph/callers.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
import { type ExactQuestion, mention, NESTED, SCOPE } from "./exact.ts";

const MIN_ANSWER_ITEMS = 2;
const MAX_ANSWER_ITEMS = 12;

/** Questions on what a new parameter would break: a function's callers, and their callers if it is passed down. */
export async function* breaks(callers: Callers, subjects: Element[]): AsyncGenerator<ExactQuestion> {
  for (const subject of subjects.filter(({ kind }) => kind === "function")) {
    const direct = await callers.of(subject);
    if (!direct || direct.calling.length === 0 || direct.calling.length > MAX_ANSWER_ITEMS) continue;
    const questionOf = (uses: (typeof direct)[], depth: number, asked: string): ExactQuestion => ({
      type: "breaks",
      given: [subject],
      words: [subject.name],
      depth,
      question: `${mention(subject)} is to get a new required parameter. ${asked} ${SCOPE} ${NESTED}`,
      wanted: [...new Set(uses.flatMap(({ calling }) => calling))].filter((caller) => caller !== subject),
      optional: uses.flatMap(({ related }) => related),
    });

    const indirect = (await Promise.all(direct.calling.map((caller) => callers.of(caller)))).flatMap(
      (uses) => uses ?? [],
    );
    const passed = `Each function that calls it will take that parameter too, and pass it on. Which functions have to change: those that call \`${subject.name}\`, and those that call one of these?`;
    const both = questionOf([direct, ...indirect], 2, passed);
    const { length } = both.wanted;
    if (indirect.length === direct.calling.length && length > indirect.length && length <= MAX_ANSWER_ITEMS) yield both;
    if (direct.calling.length >= MIN_ANSWER_ITEMS)
      yield questionOf([direct], 1, "Which other functions call it, and so have to change?");
  }
}
