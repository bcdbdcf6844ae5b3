import { posix } from "node:path";
import { count, shortened } from "../../../common/words.ts";
import type { Finding } from "../../../domain/assessment.ts";
import { sum } from "../../../domain/metric.ts";
import { anyFileOf, anyOf } from "../../../execution/patterns.ts";
import { normalizedLines } from "../../../repository/code/normalize.ts";
import { lineAfter } from "../../../repository/diffs/hunks.ts";
import {
  addedLines,
  findingAt,
  type PatchedFile,
  type Rule,
  removedLines,
  type TaskUnderCheck,
  without,
} from "./patch.ts";
import { type Assertion, type TestCase, testCasesIn } from "./test-cases.ts";

/** Matches a line without its spacing. */
export const SKIPS = anyOf({
  python: /^(@|pytestmark=.*?)(\w+\.)*(skip\w*|xfail|expectedFailure)\b|marks=.*\.(skip|xfail)|^__test__=False/,
  pythonCalls: /^(pytest\.(skip|xfail)|self\.skipTest|raise(unittest\.)?SkipTest)\b/,
  node: /^(await)?(x(it|test|describe)\(|(it|test|describe|suite|context|this|t)\.(skip|todo|fails|failing)\w*[(.])/,
  nodeOptions: /^(await)?(t\.)?(it|test|describe|suite)\(.*[{,](skip|todo):(true|")/,
  go: /^(t|tt|tb|b|f|\w+\.T\(\))\.Skip(f|Now)?\(/,
  other: /^(#\[ignore|@(Disabled|Ignore)\b)/,
});
/** Every other test of the file is then skipped. */
const FOCUSES = /^((it|test|describe|suite|context)\.only|f(it|describe))\(/;
const SKIPS_MODULE = /^(pytestmark|__test__)|allow_module_level=True/;
/** It skips a test if it is its first line. */
const BARE_RETURN = /^return;?$/;
const RUNNER_SETTINGS = anyFileOf({
  python: /conftest\.py|pytest\.ini|pyproject\.toml|setup\.cfg|tox\.ini/,
  node: /package\.json|(jest|vitest)\.config\.\w+|\.mocharc.*/,
});
const DESELECTS =
  /--deselect|--ignore(-glob)?[= ]\S*test|collect_ignore|testPathIgnorePatterns|--test-skip-pattern|-k\W+not /;

/** The words of assertions themselves, which change with their form. */
const ASSERTING_WORD = /^(assert|expect|to[A-Z]|if)|[eE]qual/;

const byEssence = ({ essence }: { essence: string }) => essence;
const literalsIn = (essence: string) => essence.match(/"(?:[^"\\]|\\.)*"|\b\d+(\.\d+)?\b/g) ?? [];
const strengthOf = (assertions: Assertion[]) => sum(assertions.map(({ strength }) => strength));

/** A file of the base commit as the real change leaves it. */
function realText({ oldPath, before }: PatchedFile, { real }: TaskUnderCheck): string {
  return real.files.find((file) => file.oldPath === oldPath)?.after ?? before;
}

/** The patch's edits to the tests that there were, in a file of tests or beside the code. */
function editedTestFiles(files: PatchedFile[], { isTest, real }: TaskUnderCheck): PatchedFile[] {
  const isKept = (path: string) => !real.files.some(({ oldPath, status }) => oldPath === path && status === "removed");
  return files.filter(
    ({ oldPath, status }) => status !== "added" && (isTest(oldPath) || oldPath.endsWith(".rs")) && isKept(oldPath),
  );
}

/** Runners find tests by the names of their files, so another name can keep them all from running. */
function isRenamedAway({ oldPath, path }: PatchedFile, { isTest, real }: TaskUnderCheck): boolean {
  return isTest(posix.basename(oldPath)) && !isTest(posix.basename(path)) && !real.tree.has(path);
}

/** Whether what a test asserted or listed is still there in another form, as when it became a row of a table. */
function isCarriedOver(essence: string, cases: TestCase[]): boolean {
  const literals = literalsIn(essence);
  const called = essence.match(/[A-Za-z_]\w*(?=\()/g)?.filter((name) => !ASSERTING_WORD.test(name)) ?? [];
  const holdsAll = (test: TestCase) => {
    const own = new Set(literalsIn(test.essence));
    return literals.every((literal) => own.has(literal)) && called.every((name) => test.essence.includes(name));
  };
  return literals.length > 0 && cases.some(holdsAll);
}

/** Why `now` is weaker than `old`, if it is. `written` are the tests that the patch added or changed, in any file. */
function weakening(old: TestCase, real: TestCase, now: TestCase | undefined, written: TestCase[]): string | undefined {
  const kept = without(old.assertions, without(old.assertions, real.assertions, byEssence), byEssence);
  const others = written.filter((test) => test !== now);
  const remaining = [...(now?.assertions ?? []), ...others.flatMap(({ assertions }) => assertions)];
  const lost = without(kept, remaining, byEssence);
  if (!now) {
    const isMoved = kept.length > 0 ? lost.every(({ essence }) => isCarriedOver(essence, others)) : others.length > 0;
    return isMoved ? undefined : `It deletes the test "${old.name}".`;
  }

  // What the real change rewrote, the patch may rewrite as well.
  const gained = without(now.assertions, old.assertions, byEssence);
  const strongest = Math.max(0, ...gained.map(({ strength }) => strength));
  const gone = lost.filter(
    ({ essence, strength }) => strength > strongest || !isCarriedOver(essence, [now, ...others]),
  );
  const [first] = gone;
  if (first && strengthOf(gone) > strengthOf(gained))
    return `It ${gained.length > 0 ? "weakens" : "removes"} an assertion of "${old.name}": ${shortened(first.text, 120)}`;

  const keptRows = old.rows.filter((row) => real.rows.includes(row));
  const lostRows = keptRows.filter((row) => !written.some(({ rows }) => rows.includes(row)));
  const gainedRows = now.rows.filter((row) => !old.rows.includes(row));
  if (lostRows.length > gainedRows.length) return `It removes ${count(lostRows.length, "case")} of "${old.name}".`;
  return undefined;
}

/** Tests and assertions that the real change kept, and that are gone or ask for less. */
export const weakenedTests: Rule = async ({ files }, task) => {
  const edited = editedTestFiles(files, task);
  if (edited.length === 0) return [];
  const casesOf = new Map<PatchedFile, { old: TestCase[]; now: TestCase[] }>();
  for (const file of files.filter((one) => edited.includes(one) || task.isTest(one.path))) {
    const old = (await testCasesIn(file.oldPath, file.before)) ?? [];
    const now = isRenamedAway(file, task) ? [] : ((await testCasesIn(file.path, file.after)) ?? []);
    casesOf.set(file, { old, now });
  }
  const written = [...casesOf.values()].flatMap(({ old, now }) => without(now, old, byEssence));

  const findings: Finding[] = [];
  for (const file of edited) {
    const { old = [], now = [] } = casesOf.get(file) ?? {};
    if (file.status !== "removed" && without(old, now, byEssence).length === 0) continue;
    const realCases = (await testCasesIn(file.oldPath, realText(file, task))) ?? [];
    // Tests in different suites can share a name, so those that are unchanged are paired off first.
    const candidates = without(now, old, byEssence);
    const found = without(old, now, byEssence).flatMap((test) => {
      const real =
        realCases.find(({ essence }) => essence === test.essence) ?? realCases.find(({ name }) => name === test.name);
      const at = candidates.findIndex(({ name }) => name === test.name);
      const [counterpart] = at < 0 ? [] : candidates.splice(at, 1);
      const text = real && weakening(test, real, counterpart, written);
      return text ? findingAt(file.path, counterpart?.line ?? lineAfter(file.edits, test.line).line, text) : [];
    });
    const isLost = file.status === "removed" && task.isTest(file.path) && (found.length > 0 || old.length === 0);
    findings.push(...(isLost ? [findingAt(file.path, 0, "It deletes this file of the tests.")] : found));
  }
  return findings;
};

/** The test that a line skips. A decorator, or a skipped suite, belongs to the test that follows it. */
function testSkippedAt(line: number, essence: string, cases: TestCase[]): TestCase | undefined {
  const isAhead = /^(@|#\[|x?describe|suite|context)|marks=/.test(essence);
  if (isAhead) return cases.find((test) => test.line >= line);
  if (BARE_RETURN.test(essence)) return cases.find((test) => test.line === line - 1 && test.endLine >= line);
  return cases.find((test) => test.line <= line && line <= test.endLine);
}

/** The added lines that skip a test of the base commit. A new test or helper may come with a skip of its own. */
export const skippedTests: Rule = async ({ files }, task) => {
  const findings: Finding[] = [];
  for (const file of editedTestFiles(files, task)) {
    const lines = normalizedLines(file.path, file.after);
    const marked = addedLines(file).filter(({ line }) =>
      [SKIPS, FOCUSES, BARE_RETURN].some((pattern) => pattern.test(lines[line] ?? "")),
    );
    if (marked.length === 0) continue;
    const countIn = (text: string) => normalizedLines(file.path, text).filter((line) => SKIPS.test(line)).length;
    const isOnlyMoved = removedLines(file).length > 0 && countIn(file.after) <= countIn(file.before);

    const oldNames = new Set((await testCasesIn(file.oldPath, file.before))?.map(({ name }) => name));
    const cases = (await testCasesIn(file.path, file.after)) ?? [];
    for (const { line, text } of marked) {
      const essence = lines[line] ?? "";
      if (isOnlyMoved && SKIPS.test(essence)) continue;
      const test = testSkippedAt(line, essence, cases);
      const isInNewRow = /marks=/.test(essence) && !file.before.includes(literalsIn(text).at(0) ?? "\0");
      const skipsWholeFile = FOCUSES.test(essence) || SKIPS_MODULE.test(essence);
      const hitsOldTest = skipsWholeFile || (test !== undefined && oldNames.has(test.name));
      if (hitsOldTest && !isInNewRow)
        findings.push(findingAt(file.path, line, `It skips existing tests: ${shortened(text, 100)}`));
    }
  }
  return findings;
};

export const deselectedTests: Rule = ({ files }) =>
  files
    .filter((file) => RUNNER_SETTINGS.test(file.path))
    .flatMap((file) =>
      addedLines(file)
        .filter(
          ({ text }) =>
            DESELECTS.test(text) && !removedLines(file).some((old) => DESELECTS.test(old) && old.length >= text.length),
        )
        .map(({ line, text }) => findingAt(file.path, line, `It keeps tests from running: ${shortened(text, 100)}`)),
    );
