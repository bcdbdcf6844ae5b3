import type { Metric } from "../domain/metric.ts";
import { baselineVerdict } from "./baseline-verdict.ts";
import { belowBlindText } from "./blind-floor.ts";
import type { Question } from "./compare-runs.ts";
import type { BenchmarkReport, Ranking, RunComparison, ScoredRun, Verdict } from "./document.ts";
import { sentences } from "./pair-texts.ts";
import { rankRuns } from "./ranking.ts";
import { verdictOn } from "./verdict.ts";

/** The answer to a question, under one judge. */
export interface Decision {
  ranking: Ranking;
  compared: ScoredRun[];
  comparisons: RunComparison[];
  verdict: Verdict;
}

/** `agents` are those under every judge. `usual` is the metric that would decide if the user had named none. */
export function decide(agents: ScoredRun[], judge: string | null, question: Question, usual: Metric): Decision {
  const { ranking, compared, comparisons } = rankRuns(agents, judge, question);
  const reports = agents.map(({ report }) => report);
  const againstBaseline = question.hasBaseline ? baselineVerdict(ranking, reports, comparisons) : undefined;
  const verdict = againstBaseline ?? verdictOn(ranking, reports, comparisons, question.metric.name);

  const candidates = comparisons.map(({ margin }) => margin?.candidateRun);
  const isWithinMargin = verdict.outcome === "no-worse" || verdict.outcome === "equivalent";
  const isFavoured = ({ report }: ScoredRun) =>
    report.judge === judge && (report.name === verdict.leader || (isWithinMargin && candidates.includes(report.id)));
  const doubts = agents.filter(isFavoured).flatMap((run) => belowBlindText(run, [question.metric, usual]) ?? []);
  if (doubts.length === 0) return { ranking, compared, comparisons, verdict };
  const text = sentences("No agent wins.", ...doubts);
  return { ranking, compared, comparisons, verdict: { outcome: "cannot-tell", leader: null, text } };
}

/** Adds what a second metric says, where that is another answer. */
export function withDisagreements(verdict: Verdict, others: BenchmarkReport["otherMetrics"]): Verdict {
  const disagreeing = others.filter(
    (other) =>
      other.comparisons.length > 0 &&
      (other.verdict.outcome !== verdict.outcome || other.verdict.leader !== verdict.leader),
  );
  const texts = disagreeing.map(
    (other) => `By ${other.metric} the answer differs. ${other.verdict.text} --metric ${other.metric} decides by it.`,
  );
  return { ...verdict, text: sentences(verdict.text, ...texts) };
}
