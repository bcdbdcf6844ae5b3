import type { Callers } from "../../../repository/code/graph/callers.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
import { type Exact, mention, NESTED, SCOPE } from "./exact.ts";

const [FEWEST, MOST] = [2, 12];

/** What a new parameter would break: among a function's callers, and among theirs if it is passed down to it. */
export async function* breaks(callers: Callers, subjects: Element[]): AsyncGenerator<Exact> {
  for (const subject of subjects.filter(({ kind }) => kind === "function")) {
    const direct = await callers.of(subject);
    if (!direct || direct.length === 0 || direct.length > MOST) continue;
    const shared = { sort: "breaks" as const, given: [subject], words: [subject.name] };
    const start = `${mention(subject)} is to get a new required parameter`;

    const further = [];
    for (const caller of direct) further.push(await callers.of(caller));
    const both = [...new Set([...direct, ...further.flatMap((list) => list ?? [])])].filter((one) => one !== subject);
    if (!further.includes(undefined) && both.length > direct.length && both.length <= MOST) {
      const question = `${start}. Each function that calls it will take that parameter too, and pass it on. Which functions have to change: those that call \`${subject.name}\`, and those that call one of these? ${SCOPE} ${NESTED}`;
      yield { ...shared, question, wanted: both, depth: 2 };
    }
    if (direct.length >= FEWEST) {
      const question = `${start}. Which other functions call it, and so have to change? ${SCOPE} ${NESTED}`;
      yield { ...shared, question, wanted: direct, depth: 1 };
    }
  }
}
