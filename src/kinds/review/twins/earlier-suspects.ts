import { groupBy } from "../../../common/grouping.ts";
import { editsIn } from "../../../repository/diffs/hunks.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import type { GitOptions } from "../../../repository/git.ts";
import { type Blamed, blame } from "../../../repository/history/blame.ts";
import { blamedPlaces } from "../mining/defects/blamed-places.ts";
import type { Trace, Traces } from "../mining/trace-fixes.ts";
import { distance, editedPlaces, placeOfEdit } from "../places.ts";

export type SuspectChange = Trace["suspects"][number];

const MOST_BLAMED = 3;
const DEEPEST = 3;
const MOST_LINES = 40;

/**
 * The changes besides its first suspect that a fix's defect may come from, the latest first. The first suspect often
 * only reworked lines that were faulty already, so those who wrote them before are among these.
 */
export async function earlierSuspects(
  options: GitOptions,
  { suspects }: Trace,
  changeOf: Traces["changeOf"],
): Promise<SuspectChange[]> {
  const found = suspects.slice(1, MOST_BLAMED);
  let latest = suspects[0];
  for (let depth = 0; latest && depth < DEEPEST; depth++) {
    latest = await writerBefore(options, latest, changeOf);
    if (latest && !found.some(({ change }) => change === latest?.change)) found.push(latest);
  }
  return found.sort((a, b) => Date.parse(b.change.date) - Date.parse(a.change.date));
}

/** The latest change that wrote a line which the suspect's blamed lines replaced. */
async function writerBefore(
  options: GitOptions,
  { change: { base, commit }, commits }: SuspectChange,
  changeOf: Traces["changeOf"],
): Promise<SuspectChange | undefined> {
  if (!base) return undefined;
  const files = await readDiff(options, base, commit, { context: 0 });
  const places = await blamedPlaces(options, commits, commit, editedPlaces(files));
  const blamed: Blamed[] = [];
  for (const { path, oldPath, hunks } of files) {
    const replaced = editsIn(hunks)
      .filter((edit) => places.some((place) => distance(place, placeOfEdit(path, edit)) === 0))
      .flatMap(({ oldLine, removed }) => removed.flatMap((text, index) => (text.trim() ? oldLine + index : [])));
    blamed.push(...(await blame(options, base, oldPath, replaced.slice(0, MOST_LINES))).values());
  }
  const change = changeOf(blamed.toSorted((a, b) => b.time - a.time)[0]?.commit ?? "");
  if (!change) return undefined;
  const own = blamed.filter((line) => changeOf(line.commit) === change);
  const byCommit = [...groupBy(own, (line) => line.commit)].map(([id, lines]) => ({
    commit: id,
    lines: lines.map(({ path, line }) => ({ path, line })),
  }));
  return { change, commits: byCommit };
}
