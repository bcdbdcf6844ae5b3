import { stripVTControlCharacters } from "node:util";
import { anyOf } from "../../common/patterns.ts";
import type { TestRun } from "../runners/test-run.ts";

const STACK_FRAME = /^\s+at \S/;

/** The report of one failure, from the line that names the test. It goes on while `continues` holds for the next line. */
interface Block {
  start: RegExp;
  continues(line: string, previous: string): boolean;
}

const BLOCKS: Record<string, Block> = {
  pytest: { start: /^_+ .* _+$/, continues: (line) => !/^([_=])\1* .* \1+$/.test(line) },
  pytestSummary: { start: /^FAILED /, continues: (line) => /^\s/.test(line) },
  vitest: { start: /^ FAIL /, continues: (line, previous) => !line.startsWith(" FAIL ") && !/^⎯+\[/.test(previous) },
  vitestList: { start: /^\s+[×❯] /, continues: (line) => /^\s+→ /.test(line) },
  // Jest, Mocha, node:test, Maven and Gradle end a failure with its stack.
  withStack: {
    start: /^\s*● |^\w+$|<<< (FAILURE|ERROR)| FAILED$/,
    continues: (line, previous) => STACK_FRAME.test(line) || !STACK_FRAME.test(previous),
  },
};

/** What runners say of a file or of the whole run. It counts the planted failures too. */
const TOTALS = anyOf([
  // pytest
  /^(\S+\.py )?[.FEsxX]+ *(\[ *\d+%\])?$|^=+ (FAILURES|short test summary info) =+$|^(=+ )?\d+ failed\b.* in \d/,
  // Jest, Vitest, Mocha
  /^FAIL \S+|^Summary of all failing tests|^\s*(Test Suites:|Test Files|Tests:?) +\d+ failed|^\d+ passed, \d+ failed/,
  /^⎯+ Failed Tests|^ ❯ \S+ +\(\d+ tests? \| \d+ failed/,
  // Go, Cargo
  /"Action":"fail","Package":"[^"]*","Elapsed"|"Package":"[^"]*","Output":"(FAIL(\\n|\\t\S+\\t\d)|exit status 1)/,
  /"type": "suite", "event": "failed"|^error: test failed, to rerun/,
  // Maven, Gradle
  /^\[ERROR\] (Tests run: |Failures: *$)|^\d+ tests completed, \d+ failed/,
]);

/**
 * A run's log without the reports of the planted tests, whose `names` are no longer among its results. The runner's
 * totals give way to our own.
 */
export function logWithoutPlanted(run: TestRun, names: string[]): string {
  const kept: string[] = [];
  let block: Block | undefined;
  let previous = "";
  for (const line of stripVTControlCharacters(run.log).split("\n")) {
    const isTotal = TOTALS.test(line);
    if (isTotal || !block?.continues(line, previous)) block = undefined;
    const isPlanted = names.some((name) => line.includes(name));
    if (isPlanted) block ??= Object.values(BLOCKS).find(({ start }) => start.test(line));
    if (!block && !isPlanted && !isTotal) kept.push(line);
    previous = line;
  }
  const totals = (["passed", "failed", "skipped"] as const).map(
    (status) => `${run.withStatus(status).length} ${status}`,
  );
  return `${[kept.join("\n").trimEnd(), "", ...run.problems(), totals.join(", ")].join("\n").trimStart()}\n`;
}
