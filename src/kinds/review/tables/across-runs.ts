import { groupBy } from "../../../common/grouping.ts";
import { hashData } from "../../../common/hash.ts";
import { modelName } from "../../../domain/model.ts";
import type { Table } from "../../../domain/table.ts";
import type { ScoredRun } from "../../../report/document.ts";
import type { Scored } from "../../../report/estimate.ts";
import { isFound } from "../judging/verdict.ts";
import { AGENT, keyOf, number, ratioOrNull, share, storedVerdict, sumCounts, text } from "./columns.ts";

/** The known problems that an attempt found, each by its task and its place in the key. */
function foundIn(attempt: Scored): string[] {
  const verdict = storedVerdict(attempt);
  return verdict.findings.flatMap((finding, index) => (isFound(verdict, finding) ? `${attempt.task.id} ${index}` : []));
}

export function repeats(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const byTask = [...groupBy(scored, ({ task }) => task).values()];
    const attempts = byTask.reduce((most, { length }) => Math.max(most, length), 0);
    const found = byTask.filter(({ length }) => length === attempts).flatMap((tries) => tries.flatMap(foundIn));
    const times = [...groupBy(found, String).values()].map(({ length }) => length);
    const always = times.filter((count) => count === attempts).length;
    return attempts > 1
      ? {
          agent,
          attempts,
          each: found.length / attempts,
          ever: times.length,
          always,
          overlap: ratioOrNull(always, times.length),
        }
      : [];
  });
  const columns = {
    ...AGENT,
    attempts: number("attempts"),
    each: number("found by one"),
    ever: number("by any"),
    always: number("by all"),
    overlap: share("overlap"),
  };
  return { name: "repeats", title: "Do repeated attempts find the same problems?", columns, rows };
}

export function foundInCommon(runs: ScoredRun[]): Table {
  const firsts = runs.map(({ report: { name: agent }, scored }) => ({
    agent,
    tries: new Map(scored.toReversed().map((attempt) => [attempt.task, attempt])),
  }));
  const rows = firsts.flatMap((a, index) =>
    firsts.slice(index + 1).flatMap((b) => {
      const foundBy = (side: typeof a, other: typeof a) =>
        new Set([...side.tries].flatMap(([task, attempt]) => (other.tries.has(task) ? foundIn(attempt) : [])));
      const first = foundBy(a, b);
      const second = foundBy(b, a);
      const both = [...first].filter((name) => second.has(name)).length;
      const counts = { both, onlyFirst: first.size - both, onlySecond: second.size - both };
      return {
        first: a.agent,
        second: b.agent,
        ...counts,
        overlap: ratioOrNull(both, first.size + second.size - both),
      };
    }),
  );
  const columns = {
    first: text("first"),
    second: text("second"),
    both: number("found by both"),
    onlyFirst: number("only first"),
    onlySecond: number("only second"),
    overlap: share("overlap"),
  };
  const shown = rows.filter((row) => row.overlap !== null);
  return {
    name: "overlap",
    title: "Do the agents find the same problems?",
    columns,
    rows: shown,
    note: "First attempts, on the tasks that both were graded on.",
  };
}

/** Compares runs that differ only in how many drafts they merge. The baseline is the drafter's own run, or else the run with the fewest drafts. */
export function byDrafts(runs: ScoredRun[]): Table {
  const merging = runs.filter(({ run }) => run.spec.drafts);
  const series = groupBy(merging, ({ run: { spec } }) => hashData({ ...spec, drafts: spec.drafts?.from }));
  const rows = [...series.values()].flatMap((merged) => {
    const drafter = hashData(merged[0]?.run.spec.drafts?.from[0]);
    const draftsOf = ({ run }: ScoredRun) => run.spec.drafts?.count ?? 0;
    const all = [
      ...runs.filter(({ run }) => hashData(run.spec) === drafter).slice(0, 1),
      ...merged.sort((a, b) => draftsOf(a) - draftsOf(b)),
    ];
    const start = all[0]?.report.metrics.f1?.value;
    return all.map((entry, index) => {
      const { name: agent, metrics, costPerAttempt: cost } = entry.report;
      const f1 = metrics.f1?.value ?? null;
      return {
        agent,
        drafts: draftsOf(entry),
        f1,
        gain: index > 0 && f1 !== null && start ? f1 / start - 1 : null,
        cost,
      };
    });
  });
  const columns = {
    ...AGENT,
    drafts: number("drafts"),
    f1: share("f1"),
    gain: share("relative gain"),
    cost: { label: "cost an attempt", format: "dollars" as const },
  };
  return {
    name: "drafts",
    title: "What more drafts bring",
    columns,
    rows,
    note: "The cost includes the drafts. The gain is over the first row of each series.",
  };
}

const CATCH_COLUMNS = {
  faulty: number("failed patches"),
  caught: share("objected to"),
  recall: share("fault found"),
  clean: number("resolved patches"),
  passed: share("approved"),
};

function catches(scored: Scored[]) {
  const { tasks = 0, faulty = 0, caught, found, known, passed } = sumCounts(scored);
  return {
    faulty,
    caught: ratioOrNull(caught, faulty),
    recall: ratioOrNull(found, known),
    clean: tasks - faulty,
    passed: ratioOrNull(passed, tasks - faulty),
  };
}

/** A patch is a reviewer's own if the same model wrote it, or for an agent without one, the same agent. */
export function byAuthor(runs: ScoredRun[]): Table[] {
  const reviews = runs.map(({ run, report: { name: agent }, scored }) => {
    const isOwn = (author: { agent: string; model: string | null }) =>
      run.spec.model ? author.model === modelName(run.spec.model) : author.agent === run.agent;
    const written = scored.flatMap((attempt) => keyOf(attempt).authors.map((author) => ({ attempt, author })));
    return { agent, isOwn, written, scored: scored.filter((attempt) => keyOf(attempt).authors.length > 0) };
  });
  const relation = (isOwn: boolean) => (isOwn ? "self" : "cross");
  const pairs = reviews.flatMap(({ agent, isOwn, written }) =>
    [...groupBy(written, ({ author }) => author.agent)].map(([author, patches]) => ({
      agent,
      author,
      relation: relation(patches.some((patch) => isOwn(patch.author))),
      ...catches(patches.map(({ attempt }) => attempt)),
    })),
  );
  const sides = reviews.flatMap(({ agent, isOwn, scored }) => {
    const groups = [...groupBy(scored, (attempt) => relation(keyOf(attempt).authors.some(isOwn)))].sort().reverse();
    return groups.length > 1 ? groups.map(([side, attempts]) => ({ agent, relation: side, ...catches(attempts) })) : [];
  });
  const note =
    "Authors differ in how hard their mistakes are to see, so compare reviewers on one author before you compare these rows.";
  return [
    {
      name: "authors",
      title: "Who catches whose mistakes",
      columns: { agent: text("reviewer"), author: text("author"), relation: text("review"), ...CATCH_COLUMNS },
      rows: pairs,
    },
    {
      name: "self-review",
      title: "Self-review against cross-model review",
      columns: { agent: text("reviewer"), relation: text("review"), ...CATCH_COLUMNS },
      rows: sides,
      note,
    },
  ];
}
