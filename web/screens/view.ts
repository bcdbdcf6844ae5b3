import type { BenchmarkReport, RunReport } from "../../src/report/document.ts";
import type { Page } from "../../src/report/page.ts";
import type { Route } from "../route.ts";

/** What each screen is given. */
export interface View {
  page: Page;
  benchmark: BenchmarkReport;
  route: Route;
  revision: string;
  /** Who labels in this browser. */
  person: string;
  setPerson(name: string): void;
}

export const isControl = ({ scaffold }: RunReport) => scaffold === "gold" || scaffold === "none";

/** The runs under one judge, by default the latest: the agents from the best down, and then the controls. */
export function rankedRuns({ runs, metric }: BenchmarkReport, judge?: string): RunReport[] {
  const wanted = runs.some((run) => run.judge === judge) ? judge : runs[0]?.judge;
  const scoreOf = (run: RunReport) => run.metrics[metric]?.value ?? -1;
  return runs
    .filter((run) => run.judge === wanted)
    .sort((a, b) => Number(isControl(a)) - Number(isControl(b)) || scoreOf(b) - scoreOf(a));
}
