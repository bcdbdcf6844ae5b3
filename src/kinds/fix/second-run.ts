import { listSome } from "../../common/words.ts";
import { showsInterruption, showsTimeout } from "../../execution/runners/machine-trouble.ts";
import { fileOf, filesOfTests } from "../../execution/runners/test-ids.ts";
import type { TestRun } from "../../execution/runners/test-run.ts";
import { type Expected, missedTests } from "./judge-tests.ts";
import { type TestVerdict, verdictOf } from "./verdict.ts";

const NOTE_PREFIX = "Passed only in a second run";

/** A grade's note on flaky tests. The audit looks for it. */
export function secondRunNote(tests: string[]): string {
  return `${NOTE_PREFIX}: ${listSome(tests)}.`;
}

export function isSecondRunNote(note: string): boolean {
  return note.startsWith(NOTE_PREFIX);
}

export interface FinalRun {
  /** The run that decides. */
  run: TestRun;
  verdict: TestVerdict;
  notes: string[];
}

/**
 * Judges a run, and repeats it if the machine or a flaky pass-to-pass test may have caused its failure. What failed must
 * then pass twice in a row, first alone and then in a whole run without any failure. So a wrong submission costs little
 * time, and a lucky one seldom passes. `runAgain` runs the given files, or the whole plan.
 */
export async function judgeWithRetry(
  expected: Expected,
  first: TestRun,
  runAgain: (files?: string[]) => Promise<TestRun>,
): Promise<FinalRun> {
  const failed = { run: first, verdict: verdictOf(expected, first), notes: [] };
  if (failed.verdict.score === 1 || isGenuineFailure(expected, first)) return failed;

  const missed = missedTests(expected, first);
  const again = await runAgain(filesOfTests([...missed.keys()], first.files));
  const stillMissed = missedTests(expected, again);
  const hasErrors = !expected.toleratesErrors && again.errors.length > 0;
  if (hasErrors || [...missed.keys()].some((id) => stillMissed.has(id))) {
    // Of two whole runs, the later had more time.
    const verdict = verdictOf(expected, again);
    return again.files.length === first.files.length ? { run: again, verdict, notes: [] } : failed;
  }

  const run = await runAgain();
  const verdict = verdictOf(expected, run);
  const labels = failed.verdict.checks.flatMap(({ label, result }) => (result === "missed" ? label : []));
  return { run, verdict, notes: verdict.score === 1 ? [secondRunNote(labels)] : [] };
}

/** Whether a fail-to-pass test failed with no sign that the machine caused it. */
export function isGenuineFailure(expected: Expected, run: TestRun): boolean {
  const missed = missedTests(expected, run);
  const missedFailToPass = expected.failToPass.filter((id) => missed.has(id));
  if (missedFailToPass.length === 0 || run.wasDisturbed) return false;
  if (showsInterruption([run.log, ...run.problems()].join("\n"))) return false;
  if ([run.cutShort ?? "", ...run.errors].some(showsTimeout)) return false;

  // A test that ran out of time may go on running, and upset the others of its file.
  const leftOut = new Set(expected.leftOut.map(({ id }) => id));
  const failures = [...run.results].filter(([id, { status }]) => status === "failed" && !leftOut.has(id));
  const stalledFiles = new Set([
    ...failures.flatMap(([id, { message }]) => (showsTimeout(message) ? fileOf(id) : [])),
    ...run.suiteErrors.flatMap(({ file, message }) => (showsTimeout(message) ? file : [])),
  ]);
  // A runner that we stopped leaves tests without a result, in any file.
  const wasNotReached = (id: string) => run.slow && !run.results.has(id);
  return missedFailToPass.some((id) => !stalledFiles.has(fileOf(id)) && !wasNotReached(id));
}
