import type { Callers } from "../../../repository/code/graph/callers.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
import { type Exact, mention, NESTED, SCOPE } from "./exact.ts";

const FEWEST = 2;
const MOST = 12;

/** What a new parameter would break: among a function's callers, and among theirs if it is passed down to it. */
export async function* breaks(callers: Callers, subjects: Element[]): AsyncGenerator<Exact> {
  for (const subject of subjects.filter(({ kind }) => kind === "function")) {
    const direct = await callers.of(subject);
    if (!direct || direct.calling.length === 0 || direct.calling.length > MOST) continue;
    const exactOf = (uses: (typeof direct)[], depth: number, asked: string): Exact => ({
      sort: "breaks",
      given: [subject],
      words: [subject.name],
      depth,
      question: `${mention(subject)} is to get a new required parameter. ${asked} ${SCOPE} ${NESTED}`,
      wanted: [...new Set(uses.flatMap(({ calling }) => calling))].filter((one) => one !== subject),
      spared: uses.flatMap(({ related }) => related),
    });

    const further = (await Promise.all(direct.calling.map((caller) => callers.of(caller)))).flatMap((one) => one ?? []);
    const passed = `Each function that calls it will take that parameter too, and pass it on. Which functions have to change: those that call \`${subject.name}\`, and those that call one of these?`;
    const both = exactOf([direct, ...further], 2, passed);
    const { length } = both.wanted;
    if (further.length === direct.calling.length && length > further.length && length <= MOST) yield both;
    if (direct.calling.length >= FEWEST)
      yield exactOf([direct], 1, "Which other functions call it, and so have to change?");
  }
}
