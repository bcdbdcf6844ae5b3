import { spanOf } from "../../../repository/code/graph/neighbours.ts";
import type { CodeIndex } from "../../../repository/code/index/code-index.ts";
import { type Outcome, unitAt } from "../observed/observations.ts";
import type { Failure, TestName } from "../observed/trace.ts";

export const GENERIC_ERRORS = ["error", "Error", "Exception"];
const NEXT_TEST = /^\s*((async )?def test|func Test|(it|test)\()/;

/**
 * An error must be one that the project's code words itself, and not one from a library, a mock or the test's own
 * callback. One that is caught must also be one that the test speaks of, since many only steer the code.
 */
export async function isWorthAsking(index: CodeIndex, { test, chain, decider, error, isCaught }: Outcome) {
  if (!error) return true;
  const raisers = chain.slice(decider).flatMap((place) => unitAt(index, place) ?? []);
  const bodies = await Promise.all(raisers.map((unit) => index.numbered(spanOf(unit))));
  if (!speaksOf(bodies.join("\n"), error)) return false;
  return !isCaught || speaksOf(await textOfTest(index, test), error);
}

/** Whether some code has the error's type, or two words in a row of its message. */
function speaksOf(code: string, { type, message }: Failure): boolean {
  if (!GENERIC_ERRORS.includes(type) && code.split(/\W+/).includes(type)) return true;
  const pairs = [...message.matchAll(/(?=\b(\p{L}{2,} \p{L}{2,}))/gu)];
  return pairs.some(([, pair]) => code.includes(pair as string));
}

async function textOfTest(index: CodeIndex, { file: path, name }: TestName): Promise<string> {
  const file = index.files.get(path);
  const lines = file ? await index.lines(file) : [];
  const title = name.split("::").at(-1) as string;
  const start = lines.findIndex((line) => ["(", '"', "'", "`"].some((end) => line.includes(title + end)));
  if (start < 0) return "";
  const end = lines.findIndex((line, position) => position > start && NEXT_TEST.test(line));
  return lines.slice(start, end < 0 ? undefined : end).join("\n");
}
