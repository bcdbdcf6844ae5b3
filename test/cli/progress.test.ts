import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ProgressDisplay } from "../../src/cli/print/progress.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function displayOn(terminal) {
  const written = [];
  const display = new ProgressDisplay({ ...terminal, write: (text) => written.push(text) });
  const doing = (job, text) => display.show({ type: "activity", job, title: `prove ${job}`, text });
  display.show({ type: "stage", label: "Proving", total: 2 });
  return { display, written, doing };
}

test("a log says after a silence what each job is doing and for how long, and nothing of a job that has ended", () => {
  const { display, written, doing } = displayOn({});
  doing(1, "working");
  doing(2, "running 1 test file");
  vi.advanceTimersByTime(10_000);
  doing(1, "installing: npm ci");
  display.show({ type: "job-end", job: 2 });
  expect(written).toEqual(["Proving: 2\n"]);
  vi.advanceTimersByTime(20_000);
  expect(written.slice(1)).toEqual(["· prove 1, 30 s: installing: npm ci (20 s)\n"]);
});

test("a terminal gets as many jobs under the bar as fit, and each drawing erases the one before", () => {
  const { display, written, doing } = displayOn({ isTTY: true, columns: 40, rows: 5 });
  for (const job of [1, 2, 3, 4]) doing(job, `a very long\naccount of job ${job} and its work`);
  vi.advanceTimersByTime(500);
  const lines = written.at(-1).replace("\r\x1b[J", "").split("\n");
  expect(lines.map((line) => line.slice(0, 9))).toEqual(["Proving ░", "· prove 1", "· prove 2", "· and 2 m"]);
  expect(lines.filter((line) => line.length >= 40)).toEqual([]);
  display[Symbol.dispose]();
  expect(written.at(-1)).toBe("\x1b[3A\r\x1b[J");
});
