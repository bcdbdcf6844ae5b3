import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { editsIn } from "../../../repository/diffs/hunks.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import { type Blamed, blame } from "../../../repository/history/blame.ts";
import type { Source, Step } from "../../kind.ts";
import { blamedPlaces } from "../mining/defects/blamed-places.ts";
import { Suspect, type Trace, type Traces } from "../mining/trace-fixes.ts";
import { distance, editedPlaces, placeOfEdit } from "../places.ts";

type SuspectChange = Trace["suspects"][number];

const DEEPEST = 3;
const MOST_LINES = 40;

const Input = z.object({ change: z.string(), base: z.string(), blamed: z.array(Suspect) });
const Result = z.array(Suspect);

/** Finds the commits that wrote the lines which a change's blamed lines replaced, the latest first. */
export const replacedStep: Step<z.infer<typeof Input>, z.infer<typeof Result>> = {
  name: "replaced",
  version: 1,
  input: Input,
  result: Result,
  async do({ change, base, blamed }, { repository: { options } }) {
    const files = await readDiff(options, base, change, { context: 0 });
    const places = await blamedPlaces(options, blamed, change, editedPlaces(files));
    const written: Blamed[] = [];
    for (const { path, oldPath, hunks } of files) {
      const replaced = editsIn(hunks)
        .filter((edit) => places.some((place) => distance(place, placeOfEdit(path, edit)) === 0))
        .flatMap(({ oldLine, removed }) => removed.flatMap((text, index) => (text.trim() ? oldLine + index : [])));
      written.push(...(await blame(options, base, oldPath, replaced.slice(0, MOST_LINES))).values());
    }
    written.sort((a, b) => b.time - a.time);
    return [...groupBy(written, ({ commit }) => commit)].map(([commit, lines]) => ({
      commit,
      lines: lines.map(({ path, line }) => ({ path, line })),
    }));
  },
};

/** A fix's first suspect often only reworked lines that were faulty already. These are the changes that wrote them before. */
export async function earlierWriters(
  source: Source,
  traces: Trace[],
  changeOf: Traces["changeOf"],
): Promise<Map<Trace, SuspectChange[]>> {
  const writers = new Map(traces.map((trace): [Trace, SuspectChange[]] => [trace, []]));
  const isInRange = ({ change }: SuspectChange) => change.base && Date.parse(change.date) >= source.since;
  let round = traces.flatMap((trace) => trace.suspects.slice(0, 1).map((latest) => ({ trace, latest })));
  for (let depth = 0; depth < DEEPEST; depth++) {
    round = round.filter(({ latest }) => isInRange(latest));
    if (round.length === 0) break;
    const inputs = round.map(({ latest: { change, commits } }) => ({
      change: change.commit,
      base: change.base as string,
      blamed: commits,
    }));
    const results = await source.work(replacedStep, inputs, "Tracing lines further back");
    round = round.flatMap(({ trace }, index) => {
      const result = results[index];
      const commits = Array.isArray(result) ? result : [];
      const change = changeOf(commits[0]?.commit ?? "");
      if (!change) return [];
      return { trace, latest: { change, commits: commits.filter(({ commit }) => changeOf(commit) === change) } };
    });
    for (const { trace, latest } of round) writers.get(trace)?.push(latest);
  }
  return writers;
}
