import { useMemo } from "preact/hooks";
import { count, percent } from "../../src/common/words.ts";
import { knownScore, rangeText } from "../../src/report/cells.ts";
import type { RunReport } from "../../src/report/document.ts";
import { PairPicker, PairTally } from "../matrix/pair.tsx";
import { chosenPair, FILTERS, isShownBy, isUntried, type Row, rowsOf } from "../matrix/rows.ts";
import { Chips } from "../parts/chips.tsx";
import { Legend, MarkLink, NotTried } from "../parts/mark.tsx";
import { NotFound } from "../parts/not-found.tsx";
import { hrefOf, matrixChoice, type PageRoute, updateRoute } from "../route.ts";
import { isControl, rankedRuns, rankingOf, type View } from "./view.ts";

/** A page of the matrix holds about this many marks. */
const MARKS_PER_PAGE = 2000;

/** An agent's score on the tasks of the ranking, and a control's on its own. */
function scoreText({ benchmark, route }: View, run: RunReport): string {
  const ranked = rankingOf(benchmark, route.judge)?.ranked.find((entry) => entry.run === run.id);
  if (!isControl(run)) return ranked ? rangeText(ranked) : "not ranked";
  const score = knownScore(run, benchmark.metric);
  return score === null ? "-" : percent(score);
}

export function Matrix(view: View) {
  const { page, benchmark, route } = view;
  const ranked = useMemo(() => rankedRuns(benchmark, route.judge), [benchmark, route.judge]);
  const all = useMemo(() => rowsOf(view, ranked), [page, ranked, route.first, route.second]);
  if (!FILTERS.has(route.filter ?? ""))
    return <NotFound what={`filter "${route.filter}"`} back={{ ...route, filter: "" }} />;
  const pair = chosenPair(ranked, route);
  const rows = all.filter(isShownBy(route));
  const marksPerRow = Math.max(1, all[0]?.cells.flat().length ?? 1);
  const size = Math.max(10, Math.min(200, Math.floor(MARKS_PER_PAGE / marksPerRow)));
  const pages = Math.max(1, Math.ceil(rows.length / size));
  const number = Math.min(pages, Math.max(1, Math.floor(Number(route.page)) || 1));
  const judges = [...new Set(benchmark.runs.flatMap(({ judge }) => judge ?? []))];
  const agents = ranked.filter((run) => !isControl(run));
  return (
    <>
      <h1>Tasks against runs</h1>
      <div class="toolbar">
        <input
          type="search"
          aria-label="Search the tasks"
          placeholder="Title, id, tag or flag"
          value={route.search ?? ""}
          onInput={(event) => updateRoute({ search: event.currentTarget.value, page: "" })}
        />
        {judges.length > 1 && (
          <select
            aria-label="Judge"
            value={ranked[0]?.judge ?? ""}
            onChange={(event) => updateRoute({ judge: event.currentTarget.value, first: "", second: "" })}
          >
            {judges.map((judge) => (
              <option key={judge}>{judge}</option>
            ))}
          </select>
        )}
        {agents.length > 1 && <PairPicker agents={agents} route={route} />}
      </div>
      <Filters route={route} rows={all.filter(isShownBy({ search: route.search ?? "" }))} />
      {pair && <PairTally pair={pair} rows={all} />}
      <Legend />
      <Grid
        key={hrefOf(route)}
        view={view}
        runs={pair ?? ranked}
        rows={rows.slice((number - 1) * size, number * size)}
      />
      <nav class="pager" aria-label="Pages">
        {number > 1 && <a href={hrefOf({ ...route, page: `${number - 1}` })}>← Previous</a>}
        <span role="status">
          {count(rows.length, "task")}
          {pages > 1 && `, page ${number} of ${pages}`}
        </span>
        {number < pages && <a href={hrefOf({ ...route, page: `${number + 1}` })}>Next →</a>}
      </nav>
    </>
  );
}

function Filters({ route, rows }: { route: PageRoute; rows: Row[] }) {
  return (
    <nav aria-label="Filters" class="pills">
      {[...FILTERS].map(([name, { label, holds }]) => (
        <a
          key={name}
          href={hrefOf({ ...route, filter: name, page: "" })}
          aria-current={name === (route.filter ?? "") ? "true" : undefined}
        >
          {label} <span class="count">{rows.filter(holds).length}</span>
        </a>
      ))}
    </nav>
  );
}

function Grid({ view, runs, rows }: { view: View; runs: RunReport[]; rows: Row[] }) {
  const base = { screen: "attempt", benchmark: view.benchmark.name, ...matrixChoice(view.route) };
  const cellsOf = (row: Row) =>
    runs.map((run, at) => (
      <td key={run.id}>
        {row.cells[at]?.length === 0 && <NotTried />}
        {row.cells[at]?.map((tried) => (
          <MarkLink key={tried.attempt} base={base} run={run} tried={tried} isInGrid />
        ))}
      </td>
    ));
  return (
    <div class="scroll grid" data-scrolls>
      <table class="matrix" onKeyDown={moveByArrows}>
        <thead>
          <tr>
            <th scope="col">Task</th>
            {runs.map((run) => (
              <th key={run.id} scope="col" title={run.name} class={isControl(run) ? "control" : ""}>
                <span class="name">{run.label}</span>
                <small>{scoreText(view, run)}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.task.id}>
              <th scope="row">
                <a class="title" title={row.task.title} href={hrefOf({ ...base, task: row.task.id })}>
                  {row.task.title || row.task.id}
                </a>
                <Chips names={row.task.flags} isFlag />
                {row.task.title && <small>{row.task.id}</small>}
              </th>
              {isUntried(row) ? (
                <td class="untried" colSpan={Math.max(1, runs.length)}>
                  Not tried
                </td>
              ) : (
                cellsOf(row)
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Tab goes from task to task, and the arrows from mark to mark. */
function moveByArrows(event: KeyboardEvent): void {
  const link = (event.target as HTMLElement).closest("a");
  const cell = link?.closest<HTMLTableCellElement>("td, th");
  const row = link?.closest("tr");
  if (!link || !cell || !row || event.altKey || event.metaKey) return;
  const links = [...row.querySelectorAll("a")];
  const inRow = (other: Element | null) =>
    other?.children[cell.cellIndex]?.querySelector("a") ?? other?.querySelector("a");
  const target = {
    ArrowRight: links[links.indexOf(link) + 1],
    ArrowLeft: links[links.indexOf(link) - 1],
    ArrowDown: inRow(row.nextElementSibling),
    ArrowUp: inRow(row.previousElementSibling),
  }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
}
