import { groupBy } from "../common/grouping.ts";
import { modelName } from "../domain/model.ts";
import { judgeId, type Run, runId } from "../domain/run.ts";
import type { RunReport } from "./document.ts";
import { type Shorten, shortener } from "./short-names.ts";

export const shortId = (run: Run) => runId(run).slice(0, 8);

/** What may tell runs of one name apart, the most telling first. */
const ASPECTS: ((run: Run) => string | undefined)[] = [
  ({ isolation }) => isolation,
  ({ spec }) => spec.model && modelName(spec.model),
  ({ spec }) => spec.version && `version ${spec.version}`,
];

/** Gives each of `runs` a name and a label that no other run under its judge has. */
export function runNames(
  runs: Run[],
  shorten: Shorten = shortener(runs.map(({ agent }) => agent)),
  givenNameOf: (run: Run) => string | undefined = () => undefined,
): (run: Run) => Pick<RunReport, "name" | "label"> {
  const suffixes = new Map<Run, string>();
  for (const judged of groupBy(runs, ({ judge }) => judgeId(judge)).values()) {
    const taken = new Set(judged.flatMap(({ agent }) => [agent, shorten(agent)]));
    for (const [agent, all] of groupBy(judged, (run) => run.agent)) {
      for (const run of all) if (givenNameOf(run)) suffixes.set(run, ` (${givenNameOf(run)})`);
      const namesakes = all.filter((run) => !givenNameOf(run));
      if (namesakes.length === 1) continue;
      const isFree = (text: string | undefined) =>
        text && !taken.has(`${agent} (${text})`) && !taken.has(`${shorten(agent)} (${text})`);
      const aspect = ASPECTS.find(
        (aspectOf) => new Set(namesakes.map(aspectOf).filter(isFree)).size === namesakes.length,
      );
      for (const run of namesakes) suffixes.set(run, ` (${aspect?.(run) ?? `run ${shortId(run)}`})`);
    }
  }
  return (run) => {
    const suffix = suffixes.get(run) ?? "";
    return { name: run.agent + suffix, label: shorten(run.agent) + suffix };
  };
}
