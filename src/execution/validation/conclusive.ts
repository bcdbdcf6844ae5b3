import type { TestRun } from "../runners/test-run.ts";
import type { Inspection } from "./inspect-change.ts";
import { failedOffline } from "./needs.ts";

/** An environment counts as broken if a larger share of its tests, or of their files, fails. */
const MOST_FAILING = 0.1;

/**
 * Whether a run with the fix shows all that another environment could: the change's own tests ran and passed. A few
 * other tests may have failed, and any number may have failed for lack of the network.
 */
export async function isConclusive(run: TestRun, inspection: Inspection): Promise<boolean> {
  const unloaded = new Set(run.suiteErrors.map(({ file }) => file));
  const failed = [...run.results.values()].filter((result) => result.status === "failed" && !failedOffline(result));
  if (run.cutShort || run.errors.length > 0 || inspection.tests.some((path) => unloaded.has(path))) return false;
  if (run.problems().length > 0 && run.withStatus("passed").length === 0) return false;
  if (failed.length > MOST_FAILING * run.results.size || unloaded.size > MOST_FAILING * run.files.length) return false;
  return !(await missesOwnTest(run, inspection));
}

/** A test's name as it is written in its file. */
function nameOf(id: string): string {
  const titles = id.replace(/(\[.*\]|\(.*\))$/s, "").split(/::| > /);
  return titles.at(-1)?.replace(/^(Test\w*)\/.*/s, "$1") ?? id;
}

/** The index at which a name first occurs as a whole word, or -1. */
function indexOfWord(name: string, text: string): number {
  let at = name === "" ? -1 : text.indexOf(name);
  while (at >= 0 && /\w/.test(`${text[at - 1] ?? ""}${text[at + name.length] ?? ""}`)) at = text.indexOf(name, at + 1);
  return at;
}

/** The names of the tables and helpers at the top level of a file that are new or were edited. */
function editedDefinitions(before: string, after: string): string[] {
  const head = /^(?:(?:export|async|const|let|var|def|func|function) +)+(\w+)|^(\w+) *[:=]/;
  return after.split(/\n(?=[\w@])/).flatMap((block) => {
    const [, declared, assigned] = head.exec(block) ?? [];
    return before.includes(block.trim()) ? [] : (declared ?? assigned ?? []);
  });
}

/** Whether a test that the change may have written or edited did not pass. */
async function missesOwnTest(run: TestRun, { base, fixed, tests, isCode }: Inspection): Promise<boolean> {
  const missed = [...run.results].filter(([, { status }]) => status !== "passed");
  // Any test may read a changed fixture.
  if (missed.length === 0 || !tests.every(isCode)) return missed.length > 0;
  const names = [...run.results.keys()].map(nameOf);
  const notPassed = new Set(missed.map(([id]) => nameOf(id)));
  const failed = new Set(
    missed.flatMap(([id, result]) => (result.status === "failed" && !failedOffline(result) ? nameOf(id) : [])),
  );
  const edited: string[] = [];
  for (const path of tests) edited.push(...editedDefinitions(await base.text(path), await fixed.text(path)));
  const located = new Set<string>();
  for (const path of new Set([...tests, ...missed.flatMap(([, { file }]) => file || [])])) {
    const before = await base.text(path);
    const after = await fixed.text(path);
    const places = [...new Set(names)]
      .map((name) => ({ name, at: indexOfWord(name, after) }))
      .filter(({ at }) => at >= 0)
      .sort((a, b) => a.at - b.at);
    // A test's text runs from its name to the line that holds the next test's name.
    for (const [index, { name, at }] of places.entries()) {
      const end = after.lastIndexOf("\n", places[index + 1]?.at);
      const body = after.slice(at, Math.max(end, at + name.length));
      if (notPassed.has(name) && !before.includes(body)) return true;
      located.add(name);
      if (!failed.has(name)) continue;
      // Its parameters may be written just above it, at the top of the file, or in a definition that it names.
      const top = after.slice(0, places[0]?.at);
      const above = after.slice(places[index - 1]?.at ?? 0, at);
      if (!before.includes(top) || !before.includes(above)) return true;
      const context = above.slice(above.lastIndexOf("\n\n") + 1) + body;
      if (edited.some((other) => indexOfWord(other, context) >= 0)) return true;
    }
  }
  return tests.some((path) =>
    missed.some(([id, { file }]) => (file === path || file === "") && !located.has(nameOf(id))),
  );
}
