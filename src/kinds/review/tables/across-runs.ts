import { hashData } from "../../../common/hash.ts";
import { groupBy } from "../../../common/memo.ts";
import { modelName } from "../../../domain/model.ts";
import type { Table } from "../../../domain/table.ts";
import type { ScoredRun } from "../../../report/document.ts";
import type { Scored } from "../../../report/estimate.ts";
import { isFound } from "../judging/verdict.ts";
import { AGENT, keyOf, number, per, share, storedVerdict, text, total } from "./columns.ts";

/** The known problems that an attempt found, each by its task and its place in the key. */
function foundIn(one: Scored): string[] {
  const verdict = storedVerdict(one);
  return verdict.findings.flatMap((finding, index) => (isFound(verdict, finding) ? `${one.task.id} ${index}` : []));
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
          overlap: per(always, times.length),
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
    tries: new Map(scored.toReversed().map((one) => [one.task, one])),
  }));
  const rows = firsts.flatMap((a, index) =>
    firsts.slice(index + 1).flatMap((b) => {
      const foundBy = (own: typeof a, other: typeof a) =>
        new Set([...own.tries].flatMap(([task, one]) => (other.tries.has(task) ? foundIn(one) : [])));
      const first = foundBy(a, b);
      const second = foundBy(b, a);
      const both = [...first].filter((name) => second.has(name)).length;
      const counts = { both, onlyFirst: first.size - both, onlySecond: second.size - both };
      return { first: a.agent, second: b.agent, ...counts, overlap: per(both, first.size + second.size - both) };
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

/** Runs that differ only in how many drafts they merge, against their first drafter's own run or else the one with the fewest. */
export function byDrafts(runs: ScoredRun[]): Table {
  const merging = runs.filter(({ run }) => run.spec.drafts);
  const series = groupBy(merging, ({ run: { spec } }) => hashData({ ...spec, drafts: spec.drafts?.from }));
  const rows = [...series.values()].flatMap((own) => {
    const drafter = hashData(own[0]?.run.spec.drafts?.from[0]);
    const draftsOf = ({ run }: ScoredRun) => run.spec.drafts?.count ?? 0;
    const all = [
      ...runs.filter(({ run }) => hashData(run.spec) === drafter).slice(0, 1),
      ...own.sort((a, b) => draftsOf(a) - draftsOf(b)),
    ];
    const start = all[0]?.report.metrics.f1?.value;
    return all.map((one, index) => {
      const { name: agent, metrics, costPerAttempt: cost } = one.report;
      const f1 = metrics.f1?.value ?? null;
      return {
        agent,
        drafts: draftsOf(one),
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
  const { tasks = 0, faulty = 0, caught, found, known, passed } = total(scored);
  return {
    faulty,
    caught: per(caught, faulty),
    recall: per(found, known),
    clean: tasks - faulty,
    passed: per(passed, tasks - faulty),
  };
}

/** A patch is a reviewer's own if the same model wrote it, or for an agent without one, the same agent. */
export function byAuthor(runs: ScoredRun[]): Table[] {
  const reviews = runs.map(({ run, report: { name: agent }, scored }) => {
    const isOwn = (author: { agent: string; model: string | null }) =>
      run.spec.model ? author.model === modelName(run.spec.model) : author.agent === run.agent;
    const written = scored.flatMap((one) => keyOf(one).authors.map((author) => ({ one, author })));
    return { agent, isOwn, written, scored: scored.filter((one) => keyOf(one).authors.length > 0) };
  });
  const relation = (isOwn: boolean) => (isOwn ? "self" : "cross");
  const pairs = reviews.flatMap(({ agent, isOwn, written }) =>
    [...groupBy(written, ({ author }) => author.agent)].map(([author, own]) => ({
      agent,
      author,
      relation: relation(own.some((one) => isOwn(one.author))),
      ...catches(own.map(({ one }) => one)),
    })),
  );
  const sides = reviews.flatMap(({ agent, isOwn, scored }) => {
    const groups = [...groupBy(scored, (one) => relation(keyOf(one).authors.some(isOwn)))].sort().reverse();
    return groups.length > 1 ? groups.map(([side, own]) => ({ agent, relation: side, ...catches(own) })) : [];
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
