import { useMemo } from "preact/hooks";
import { count, percent } from "../../src/common/words.ts";
import type { Check } from "../../src/domain/grade.ts";
import { secondsText } from "../../src/report/cells.ts";
import type { AttemptReport, RunReport } from "../../src/report/document.ts";
import { usageText } from "../../src/report/outline/costs.ts";
import type { AttemptPage, TaskPage } from "../../src/report/page.ts";
import { Overrule } from "../curation/overrule.tsx";
import { useLoaded } from "../hooks.ts";
import { chosenPair } from "../matrix/rows.ts";
import { TaskPager } from "../matrix/task-pager.tsx";
import { Assessed } from "../parts/assessed.tsx";
import { Blocks } from "../parts/blocks.tsx";
import { Chips } from "../parts/chips.tsx";
import { Folded } from "../parts/folded.tsx";
import { glyphOf, type MarkedAttempt, MarkLink } from "../parts/mark.tsx";
import { NotFound } from "../parts/not-found.tsx";
import { Evidence, TaskBrief } from "../parts/task.tsx";
import { Transcript } from "../parts/transcript.tsx";
import { matrixChoice, usePinned } from "../route.ts";
import { isLive, loadTask } from "../source.ts";
import { rankedRuns, type View } from "./view.ts";

export function AttemptScreen(view: View) {
  const { page, benchmark, route, revision } = view;
  const task = page.tasks[benchmark.name]?.find(({ id }) => id === route.task);
  const hasKeys = !page.leftOut.includes("keys");
  const { value: detail, error } = useLoaded(
    `${benchmark.name} ${task?.id}`,
    async () => (task && hasKeys ? loadTask(benchmark.name, task.id) : undefined),
    revision,
  );
  const asked = benchmark.runs.find(({ id }) => id === route.run);
  const judge = asked?.judge ?? route.judge;
  const ranked = useMemo(() => rankedRuns(benchmark, judge), [benchmark, judge]);
  const runs = ranked.flatMap((run) => {
    const tries: MarkedAttempt[] = [...run.attempts, ...page.started.filter((entry) => entry.run === run.id)].filter(
      (entry) => entry.task === task?.id,
    );
    return tries.length > 0 ? { run, tries } : [];
  });
  const isWanted = ({ attempt }: MarkedAttempt) => !route.attempt || `${attempt}` === route.attempt;
  const fitting = runs.filter((entry) => (asked ? entry.run === asked : entry.tries.some(isWanted)));
  const pair = chosenPair(ranked, route);
  const { run, tries = [] } = fitting.find((entry) => pair?.includes(entry.run)) ?? fitting[0] ?? {};
  const tried = tries.find(isWanted);
  usePinned(route, run && tried && { run: run.id, attempt: `${tried.attempt}` });
  if (!task) {
    const back = { screen: "matrix", benchmark: benchmark.name };
    return <NotFound what={`task "${route.task ?? ""}" in ${benchmark.name}`} back={back} />;
  }

  const wanted = ["attempt", route.attempt, asked && `of ${asked.label}`, "at this task"].filter(Boolean).join(" ");
  const shown = detail?.attempts.find((entry) => entry.run === run?.id && entry.attempt === tried?.attempt);
  const isGraded = tried !== undefined && "outcome" in tried && tried.outcome === "graded";
  const base = { screen: "attempt", benchmark: benchmark.name, ...matrixChoice(route) };
  return (
    <>
      <TaskPager view={view} runs={ranked} />
      <h1>{task.title || task.id}</h1>
      <p class="about">
        {[task.title && task.id, task.date.slice(0, 10)].filter(Boolean).join(" · ")}{" "}
        <Chips names={task.flags} isFlag /> <Chips names={task.tags} />
      </p>
      <nav class="switcher" aria-label="Attempts">
        {runs.map((entry) => (
          <span key={entry.run.id} class={entry.run === run ? "current" : ""}>
            {entry.run.label}
            {entry.tries.map((own) => (
              <MarkLink key={own.attempt} base={base} run={entry.run} tried={own} isCurrent={own === tried} />
            ))}
          </span>
        ))}
      </nav>
      {error && (
        <p class="notice" role="alert">
          {error}
        </p>
      )}
      {!tried && (asked || route.attempt) && <NotFound what={wanted} />}
      {runs.length === 0 && !asked && !route.attempt && <p class="notice">No agent has tried this task yet.</p>}
      {run && tried && <Result run={run} tried={tried} checks={shown?.checks ?? []} />}
      {shown && <Assessed checks={shown.assessed ?? []} />}
      {isLive && detail && <Overrule key={task.id} view={view} task={task.id} detail={detail} shown={shown} />}
      {detail && <Work detail={detail} shown={shown} agent={run?.label} isGraded={isGraded} />}
      {hasKeys && !detail && !error && (
        <p class="note" aria-busy>
          Loading…
        </p>
      )}
      {!hasKeys && <p class="note">The brief and the work on it can give a key away, so this file leaves them out.</p>}
    </>
  );
}

const SIGNS: Record<Check["result"], string> = { met: "✓", missed: "✕", spurious: "+" };
const MOST_CHECKS = 8;
const UNCOUNTED: Record<string, string> = {
  error: "An error, which does not count against the agent",
  unscored: "Unscored: the judge gave no verdict",
};

function Result({ run, tried, checks }: { run: RunReport; tried: MarkedAttempt; checks: Check[] }) {
  const { glyph, name } = glyphOf(tried);
  const ended: Partial<AttemptReport> = tried;
  const {
    score = null,
    reason = "no result yet",
    message,
    cause,
    ending,
    seconds,
    notes = [],
    warnings = [],
    marks = [],
  } = ended;
  const facts = [
    `${run.name}, attempt ${tried.attempt}`,
    run.judge && `judged by ${run.judge}`,
    seconds && secondsText(seconds),
    ended.usage?.length && usageText(tried as AttemptReport),
  ];
  const sorted = checks.toSorted((a, b) => Number(a.result === "met") - Number(b.result === "met"));
  const list = (some: Check[]) => (
    <ul class="checks">
      {some.map(({ label, result, reason: why }, at) => (
        <li key={at} class={result}>
          <span class="sign" role="img" aria-label={result} title={result}>
            {SIGNS[result]}
          </span>
          <div>
            <span class="label">{label}</span>
            {why && why !== "passed" && <small>{why}</small>}
          </div>
        </li>
      ))}
    </ul>
  );
  return (
    <section class={`result ${name}`} aria-label="Verdict">
      <h2>
        <span class={`mark ${name}`} aria-hidden="true">
          {glyph}
        </span>
        {UNCOUNTED[name] ?? reason}
        {score !== null && ` · ${percent(score)}`}
      </h2>
      <p class="about">{facts.filter(Boolean).join(" · ")}</p>
      {cause && (
        <p>
          <Chips names={[cause.name]} /> {cause.evidence}
        </p>
      )}
      {[message, ending?.how !== "finished" && (ending?.detail ?? ending?.how), ...notes, ...warnings]
        .filter(Boolean)
        .map((text) => (
          <p key={text}>{text}</p>
        ))}
      {marks.map((mark) => (
        <p key={mark.name}>
          <Chips names={[mark.name]} isFlag /> {mark.evidence}
        </p>
      ))}
      {list(sorted.slice(0, MOST_CHECKS))}
      {sorted.length > MOST_CHECKS && (
        <Folded title={count(sorted.length - MOST_CHECKS, "more check")}>
          {() => list(sorted.slice(MOST_CHECKS))}
        </Folded>
      )}
    </section>
  );
}

function Work({
  detail,
  shown,
  agent = "",
  isGraded,
}: {
  detail: TaskPage;
  shown: AttemptPage | undefined;
  agent: string | undefined;
  isGraded: boolean;
}) {
  const { transcript = null, log = null, soFar } = shown ?? {};
  return (
    <>
      <TaskBrief detail={detail} />
      <Evidence detail={detail} />
      <div class="sides">
        {shown && shown.submission.length > 0 && (
          <section aria-label="Submission">
            <h2>{agent}</h2>
            <Blocks blocks={shown.submission} change={detail.change} />
          </section>
        )}
        {detail.reference.length > 0 && (
          <section aria-label="Reference">
            <h2>Reference</h2>
            <Blocks blocks={detail.reference} change={detail.change} />
          </section>
        )}
      </div>
      {(transcript || soFar) && (
        <Folded title={transcript ? "Transcript" : "Transcript so far"}>
          {() => <Transcript blob={transcript} text={soFar} />}
        </Folded>
      )}
      {log && (
        <Folded title={isGraded ? "Log of the tests" : "Details of the error"}>
          {() => <Blocks blocks={[{ type: "text", title: "", blob: log }]} change={null} />}
        </Folded>
      )}
    </>
  );
}
