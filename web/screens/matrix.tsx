import { useMemo } from "preact/hooks";
import { groupBy } from "../../src/common/grouping.ts";
import { count, percent } from "../../src/common/words.ts";
import { mean } from "../../src/domain/metric.ts";
import { knownScore, rangeText } from "../../src/report/cells.ts";
import type { AttemptReport, RunReport } from "../../src/report/document.ts";
import type { PageTask } from "../../src/report/page.ts";
import { Chips } from "../parts/chips.tsx";
import { Legend, type MarkedAttempt, MarkLink } from "../parts/mark.tsx";
import { NotFound } from "../parts/not-found.tsx";
import { hrefOf, updateRoute } from "../route.ts";
import { isControl, rankedRuns, rankingOf, type View } from "./view.ts";

interface Row {
  task: PageTask;
  /** For each run, its attempts. */
  cells: MarkedAttempt[][];
  /** The same for the agents alone, with only those that have ended. */
  agents: AttemptReport[][];
}

const scoresIn = ({ agents }: Row) =>
  agents.flatMap((attempts) => mean(attempts.flatMap(({ score }) => score ?? [])) ?? []);

const FILTERS: Record<string, [label: string, holds: (row: Row) => boolean]> = {
  "": ["All", () => true],
  disagree: ["Agents disagree", (row) => new Set(scoresIn(row).map((score) => score.toFixed(6))).size > 1],
  unsolved: ["Nobody passes", (row) => scoresIn(row).length > 0 && scoresIn(row).every((score) => score === 0)],
  errors: ["Errors", ({ cells }) => cells.flat().some((entry) => "outcome" in entry && entry.outcome !== "graded")],
  marked: ["Marked attempts", ({ agents }) => agents.flat().some(({ marks }) => marks.length > 0)],
  flagged: ["Flagged tasks", ({ task }) => task.flags.length > 0],
};

/** A page of the matrix holds about this many marks. */
const MARKS_PER_PAGE = 2000;

function rowsOf({ page, benchmark }: View, runs: RunReport[]): Row[] {
  const ended = runs.map(({ attempts }) => groupBy(attempts, ({ task }) => task));
  const started = groupBy(page.started, ({ run, task }) => `${run} ${task}`);
  const rows = (page.tasks[benchmark.name] ?? []).map((task) => ({
    task,
    cells: runs.map(({ id }, at) => [...(ended[at]?.get(task.id) ?? []), ...(started.get(`${id} ${task.id}`) ?? [])]),
    agents: runs.flatMap((run, at) => (isControl(run) ? [] : [ended[at]?.get(task.id) ?? []])),
  }));
  const isUntried = ({ cells }: Row) => Number(cells.every(({ length }) => length === 0));
  return rows.sort((a, b) => isUntried(a) - isUntried(b));
}

/** An agent's score on the tasks of the ranking, and a control's on its own. */
function scoreText({ benchmark, route }: View, run: RunReport): string {
  const ranked = rankingOf(benchmark, route.judge)?.ranked.find((entry) => entry.run === run.id);
  if (!isControl(run)) return ranked ? rangeText(ranked) : "not ranked";
  const score = knownScore(run, benchmark.metric);
  return score === null ? "-" : percent(score);
}

export function Matrix(view: View) {
  const { page, benchmark, route } = view;
  const runs = useMemo(() => rankedRuns(benchmark, route.judge), [benchmark, route.judge]);
  const all = useMemo(() => rowsOf(view, runs), [page, runs]);
  const filtered = useMemo(
    () => new Map(Object.entries(FILTERS).map(([name, [, holds]]) => [name, all.filter(holds)])),
    [all],
  );
  const kept = filtered.get(route.filter ?? "");
  if (!kept) return <NotFound what={`filter "${route.filter}"`} back={{ ...route, filter: "" }} />;
  const search = route.search?.toLowerCase() ?? "";
  const rows = kept.filter(({ task: { id, title, tags, flags } }) =>
    [id, title, ...tags, ...flags].join(" ").toLowerCase().includes(search),
  );
  const marksPerRow = Math.max(1, all[0]?.cells.flat().length ?? 1);
  const size = Math.max(10, Math.min(200, Math.floor(MARKS_PER_PAGE / marksPerRow)));
  const pages = Math.max(1, Math.ceil(rows.length / size));
  const number = Math.min(pages, Math.max(1, Math.floor(Number(route.page)) || 1));
  const judges = [...new Set(benchmark.runs.flatMap(({ judge }) => judge ?? []))];
  const here = { screen: "attempt", benchmark: benchmark.name, judge: route.judge ?? "" };
  return (
    <>
      <h1>Tasks against runs</h1>
      <div class="toolbar">
        <nav aria-label="Filters" class="pills">
          {Object.entries(FILTERS).map(([name, [label]]) => (
            <a
              key={name}
              href={hrefOf({ ...route, filter: name, page: "" })}
              aria-current={name === (route.filter ?? "") ? "true" : undefined}
            >
              {label} <span class="count">{filtered.get(name)?.length}</span>
            </a>
          ))}
        </nav>
        <input
          type="search"
          aria-label="Search the tasks"
          placeholder="Title, id, tag or flag"
          defaultValue={route.search ?? ""}
          onInput={(event) => updateRoute({ search: event.currentTarget.value, page: "" })}
        />
        {judges.length > 1 && (
          <select
            aria-label="Judge"
            value={runs[0]?.judge ?? ""}
            onChange={(event) => updateRoute({ judge: event.currentTarget.value })}
          >
            {judges.map((judge) => (
              <option key={judge}>{judge}</option>
            ))}
          </select>
        )}
      </div>
      <Legend />
      <div class="scroll">
        <table class="matrix" onKeyDown={moveByArrows}>
          <thead>
            <tr>
              <th scope="col">Task</th>
              {runs.map((run) => (
                <th key={run.id} scope="col" title={run.name} class={isControl(run) ? "control" : ""}>
                  {run.label}
                  <small>{scoreText(view, run)}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice((number - 1) * size, number * size).map(({ task, cells }) => (
              <tr key={task.id}>
                <th scope="row">
                  <a href={hrefOf({ ...here, task: task.id })}>{task.title || task.id}</a>{" "}
                  <Chips names={task.flags} isFlag />
                  {task.title && <small>{task.id}</small>}
                </th>
                {runs.map((run, at) => (
                  <td key={run.id}>
                    {cells[at]?.map((tried) => (
                      <MarkLink key={tried.attempt} benchmark={benchmark.name} run={run} tried={tried} isInGrid />
                    ))}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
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
