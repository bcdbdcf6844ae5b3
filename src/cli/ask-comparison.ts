import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { printable } from "../common/printable.ts";
import type { InitChoice, Initialized } from "../index.ts";
import { columnsText } from "../report/text.ts";
import { taskCostText } from "./print/initialized.ts";

/** Asks which agents to compare, and on how many tasks. An empty answer, or the end of the input, takes the suggestion. */
export async function askComparison(
  suggested: InitChoice,
  offered: Initialized["agents"],
  { input, output, signal }: { input: Readable; output: Writable; signal: AbortSignal },
): Promise<InitChoice> {
  // The terminal itself edits the line, so that Ctrl-C stays a signal.
  const reader = createInterface({ input, terminal: false, signal });
  const lines = reader[Symbol.asyncIterator]();

  /** Asks until the answer is at most `most` numbers from 1 to `highest`. */
  async function askNumbers(question: string, usual: number[], most: number, highest: number): Promise<number[]> {
    for (;;) {
      output.write(`${question} [${usual.join(" ")}] `);
      const { value: line = "" } = await lines.next();
      signal.throwIfAborted();
      const numbers = [...new Set<number>((line.match(/[^\s,]+/g) ?? []).map(Number))];
      if (numbers.length === 0) return usual;
      const fits = (number: number) => Number.isInteger(number) && number >= 1 && number <= highest;
      if (numbers.length <= most && numbers.every(fits)) return numbers;
      output.write(`Give ${most > 1 ? "numbers" : "a number"} from 1 to ${highest}.\n`);
    }
  }

  try {
    const names = offered.map(({ agent }) => agent);
    const rows = offered.map((entry, index) => [index + 1, entry.agent, taskCostText(entry)]);
    output.write(printable(`These agents can run here:\n${columnsText(rows)}\n`));
    const usual = suggested.agents.map((agent) => names.indexOf(agent) + 1);
    const picked = await askNumbers("Which do you want to compare?", usual, names.length, names.length);
    const [tasks = suggested.tasks] = await askNumbers("On how many tasks?", [suggested.tasks], 1, 10_000);
    output.write("\n");
    return { agents: picked.map((number) => names[number - 1] as string), tasks };
  } finally {
    reader.close();
  }
}
