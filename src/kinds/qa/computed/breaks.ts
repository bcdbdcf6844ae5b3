import type { Callers, Uses } from "../../../repository/code/graph/callers.ts";
import type { Element } from "../../../repository/code/graph/element.ts";
import { type ExactQuestion, mention, NESTED, SCOPE } from "./exact.ts";

const MIN_ANSWER_ITEMS = 2;
const MAX_ANSWER_ITEMS = 8;

/** Questions on what a new parameter would break: a function's callers, or all the way up if it is passed down. */
export async function* breaks(callers: Callers, subjects: Element[]): AsyncGenerator<ExactQuestion> {
  for (const subject of subjects.filter(({ kind }) => kind === "function")) {
    const direct = await callers.of(subject);
    if (!direct || direct.calling.length === 0 || direct.calling.length > MAX_ANSWER_ITEMS) continue;
    const questionOf = (uses: Uses[], depth: number, asked: string): ExactQuestion => ({
      type: "breaks",
      given: [subject],
      words: [subject.name],
      depth,
      question: `${mention(subject)} is to get a new required parameter. ${asked} ${SCOPE} ${NESTED}`,
      wanted: [...new Set(uses.flatMap(({ calling }) => calling))].filter((caller) => caller !== subject),
      optional: uses.flatMap(({ related }) => related),
    });

    const all = await usesUpward(callers, subject);
    const passed =
      "Its value is known only where the project is entered, so it must be handed down from there. Which functions have to change, up to and including those that nothing in the project calls?";
    if (all && all.depth > 1) yield questionOf(all.uses, all.depth, passed);
    if (direct.calling.length >= MIN_ANSWER_ITEMS)
      yield questionOf([direct], 1, "Which other functions call it, and so have to change?");
  }
}

/** The uses of a function, of its callers, and so on. Undefined if any is in doubt, or if they are too many. */
async function usesUpward(callers: Callers, subject: Element): Promise<{ uses: Uses[]; depth: number } | undefined> {
  const depths = new Map([[subject, 0]]);
  const uses: Uses[] = [];
  for (const [element, depth] of depths) {
    if (element.name === "main" && element.file.path.endsWith(".go")) continue;
    const found = await callers.of(element);
    // One that is named without a call is called from somewhere that the graph does not show.
    if (!found || found.related.length > 0) return undefined;
    uses.push(found);
    for (const caller of found.calling) if (!depths.has(caller)) depths.set(caller, depth + 1);
    if (depths.size > MAX_ANSWER_ITEMS + 1) return undefined;
  }
  return { uses, depth: Math.max(...depths.values()) };
}
