import { asPython, type Parser, type Statuses, stripped, strippedLines, wordsOf } from "./parser.ts";

const ALWAYS_PASSES = "--version is equivalent to version";
const MIGRATING = "Applying sites.0002_alter_domain_unique...test_no_migrations";

/** A test's line, then output of Django's own, then `ok` on a line by itself. */
const INTERRUPTED = [
  /Testing against Django installed in .*? silenced\)\./,
  /Internal Server Error: \/[^\n]*\//,
  /System check identified no issues \(0 silenced\)/,
].map(({ source }) => {
  const pattern = new RegExp(`(?<![^\n])([^\n]*?)\\s\\.{3}\\s${source}\nok(?![^\n])`);
  return new RegExp(asPython(pattern), "gsu");
});

const FAILURES = { FAIL: "FAILED", ERROR: "ERROR" };

const before = (line: string, mark: string) => line.slice(0, line.indexOf(mark));

/** Django's `runtests.py --verbosity 2`. A test with a docstring goes by that docstring's first line. */
export const django: Parser = (log) => {
  const statuses: Statuses = new Map();
  let latest: string | undefined;
  for (let line of strippedLines(log)) {
    if (line.includes(ALWAYS_PASSES)) statuses.set(ALWAYS_PASSES, "PASSED");
    if (line.includes(" ... ")) latest = before(line, " ... ");
    const passed = [" ... ok", " ... OK", " ...  OK"].find((ending) => line.endsWith(ending));
    if (passed && line.startsWith(MIGRATING)) line = stripped(line.slice(line.indexOf("...") + 3));
    if (passed) statuses.set(line.slice(0, -passed.length), "PASSED");
    if (line.includes(" ... skipped")) statuses.set(before(line, " ... skipped"), "SKIPPED");
    for (const [word, status] of Object.entries(FAILURES)) {
      if (line.endsWith(` ... ${word}`)) statuses.set(before(line, ` ... ${word}`), status);
      const named = line.startsWith(`${word}:`) && wordsOf(line)[1];
      if (named) statuses.set(named, status);
    }
    if (line.startsWith("ok") && latest !== undefined) statuses.set(latest, "PASSED");
  }
  for (const pattern of log.includes("\nok") ? INTERRUPTED : [])
    for (const [, id = ""] of log.matchAll(pattern)) statuses.set(id, "PASSED");
  return statuses;
};

const SYMPY = { " E": "ERROR", " F": "FAILED", " ok": "PASSED" };

/** SymPy's `bin/test --verbose`. An id is a function's name, without its file. */
export const sympy: Parser = (log) => {
  const statuses: Statuses = new Map();
  for (const line of log.split("\n").filter((one) => one.includes(".py:"))) {
    const banner = line.slice(line.indexOf(" ") + 1, Math.max(0, line.lastIndexOf(" ")));
    if (banner.includes(".py:")) statuses.set(banner, "FAILED");
  }
  for (const line of strippedLines(log).filter((one) => one.startsWith("test_"))) {
    const status = Object.entries(SYMPY).find(([ending]) => line.endsWith(ending))?.[1];
    if (status) statuses.set(wordsOf(line)[0] as string, status);
  }
  return statuses;
};
