import type { TestRun } from "../runners/test-run.ts";
import type { Inspection } from "./inspect-change.ts";
import { failedOffline } from "./needs.ts";

/**
 * Whether a test that the change may have written or edited was skipped or wanted the network, and so might show the
 * fix elsewhere.
 */
export async function skipsOwnTest(run: TestRun, { base, fixed, tests, isCode }: Inspection): Promise<boolean> {
  const skipped = [...run.results].filter(([, result]) => result.status === "skipped" || failedOffline(result));
  // Any test may read a changed fixture.
  if (skipped.length === 0 || !tests.every(isCode)) return skipped.length > 0;
  const nameOf = (id: string) =>
    id
      .replace(/(\[.*\]|\(.*\))$/s, "")
      .split(/::| > /)
      .at(-1)
      ?.replace(/^(Test\w*)\/.*/s, "$1") ?? id;
  const [names, idle] = [[...run.results.keys()].map(nameOf), new Set(skipped.map(([id]) => nameOf(id)))];
  const found = new Set<string>();
  for (const path of new Set([...tests, ...skipped.flatMap(([, { file }]) => file || [])])) {
    const [before, after] = [await base.text(path), await fixed.text(path)];
    const places = [...new Set(names)]
      .flatMap((name) => (after.includes(name) ? { name, at: after.indexOf(name) } : []))
      .sort((a, b) => a.at - b.at);
    // A test reaches from its name to the line with the next one's.
    for (const [index, { name, at }] of places.entries()) {
      const end = after.lastIndexOf("\n", places[index + 1]?.at);
      if (idle.has(name) && !before.includes(after.slice(at, Math.max(end, at + name.length)))) return true;
      found.add(name);
    }
  }
  return tests.some((path) =>
    skipped.some(([id, { file }]) => (file === path || file === "") && !found.has(nameOf(id))),
  );
}
