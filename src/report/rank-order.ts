import type { Ranking, RunReport } from "./document.ts";

/** The runs under a ranking's judge: the ranked ones, those that are left out, and then the controls. */
export function inRankOrder(runs: RunReport[], { judge, ranked, leftOut }: Ranking): RunReport[] {
  const places = new Map([...ranked, ...leftOut].map(({ run }, place) => [run, place]));
  const placeOf = ({ id }: RunReport) => places.get(id) ?? places.size;
  return runs.filter((run) => run.judge === judge).sort((a, b) => placeOf(a) - placeOf(b));
}

/** A run's label, without what tells it from other runs of its agent. */
export function agentLabel({ agent, name, label }: RunReport): string {
  return label.slice(0, label.length - (name.length - agent.length));
}
