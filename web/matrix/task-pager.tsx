import { useMemo } from "preact/hooks";
import type { RunReport } from "../../src/report/document.ts";
import { hrefOf, matrixChoice } from "../route.ts";
import type { View } from "../screens/view.ts";
import { chosenPair, FILTERS, isShownBy, type Row, rowsOf } from "./rows.ts";

/** Steps through the tasks that the matrix shows, in its order. The task in view need not be among them any more. */
export function TaskPager({ view, runs }: { view: View; runs: RunReport[] }) {
  const { page, benchmark, route } = view;
  const rows = useMemo(() => rowsOf(view, runs), [page, runs, route.first, route.second]);
  const isShown = isShownBy(route);
  const index = rows.findIndex(({ task }) => task.id === route.task);
  const shown = rows.filter(isShown);
  const position = shown.indexOf(rows[index] as Row) + 1;
  const run = runs.find(({ id }) => id === route.run);
  const choice = { benchmark: benchmark.name, ...matrixChoice(route), ...(run?.judge && { judge: run.judge }) };

  const step = (row: Row | undefined, label: string) => {
    if (!row) return null;
    const hasTried = run?.attempts.some(({ task }) => task === row.task.id);
    const target = { screen: "attempt", ...choice, task: row.task.id, ...(run && hasTried && { run: run.id }) };
    return <a href={hrefOf(target)}>{label}</a>;
  };
  const terms = [
    route.filter && FILTERS.get(route.filter)?.label,
    chosenPair(runs, route)
      ?.map(({ label }) => label)
      .join(" and "),
    route.search && `“${route.search}”`,
  ].filter(Boolean);
  return (
    <nav class="pager" aria-label="Tasks">
      {step(rows.slice(0, index).findLast(isShown), "← Previous task")}
      {step(rows.slice(index + 1).find(isShown), "Next task →")}
      <span class="position">
        {position > 0 ? `${position} of ${shown.length}` : `Not among the ${shown.length}`}
        {terms.length > 0 && " in "}
        {terms.length > 0 && <a href={hrefOf({ screen: "matrix", ...choice })}>{terms.join(", ")}</a>}
      </span>
    </nav>
  );
}
