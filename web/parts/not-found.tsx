import type { Page } from "../../src/report/page.ts";
import { hrefOf, type PageRoute } from "../route.ts";

/** Says what a link asks for that the page lacks. */
export function NotFound({ what, back }: { what: string; back?: PageRoute }) {
  return (
    <p class="notice" role="alert">
      This report has no {what}. {back && <a href={hrefOf(back)}>See what it has.</a>}
    </p>
  );
}

/** The benchmark, judge or run that a link names and the page lacks. A link without a benchmark is about the first. */
export function missingTarget(
  { report: { benchmarks } }: Page,
  route: PageRoute,
): { what: string; back: PageRoute } | undefined {
  const benchmark = route.benchmark ? benchmarks.find(({ name }) => name === route.benchmark) : benchmarks[0];
  if (!benchmark) return route.benchmark ? { what: `benchmark "${route.benchmark}"`, back: {} } : undefined;
  const back = { screen: "matrix", benchmark: benchmark.name };
  if (route.judge && !benchmark.runs.some(({ judge }) => judge === route.judge))
    return { what: `judge "${route.judge}" on ${benchmark.name}`, back };
  const run = [route.run, route.first, route.second].find((id) => id && !benchmark.runs.some((own) => own.id === id));
  return run ? { what: `run "${run}" on ${benchmark.name}`, back } : undefined;
}
