import type { BenchmarkReport, Ranking, RunReport } from "../../src/report/document.ts";
import type { Page } from "../../src/report/page.ts";
import { inRankOrder } from "../../src/report/rank-order.ts";
import type { PageRoute } from "../route.ts";

/** What each screen is given. */
export interface View {
  page: Page;
  benchmark: BenchmarkReport;
  route: PageRoute;
  revision: string;
  /** Who labels in this browser. */
  person: string;
  setPerson(name: string): void;
}

export const isControl = ({ scaffold }: RunReport) => scaffold === "gold" || scaffold === "none";

/** The ranking under one judge, by default the one that the verdict rests on. */
export function rankingOf({ rankings }: BenchmarkReport, judge?: string): Ranking | undefined {
  return judge ? rankings.find((ranking) => ranking.judge === judge) : rankings[0];
}

/** The runs under one judge, in the order of its ranking. */
export function rankedRuns(benchmark: BenchmarkReport, judge?: string): RunReport[] {
  const ranking = rankingOf(benchmark, judge);
  return ranking ? inRankOrder(benchmark.runs, ranking) : [];
}
