import { groupBy } from "../common/grouping.ts";
import { hashData } from "../common/hash.ts";
import { type Label, personOf, topicOf } from "../domain/label.ts";
import { mean } from "../domain/metric.ts";
import { column, type Table } from "../domain/table.ts";
import { hashOfTask } from "../domain/task.ts";
import { pairsOf } from "./compare.ts";
import type { ScoredRun } from "./document.ts";
import { cohenKappa } from "./statistics/kappa.ts";

/** Scores are compared in five steps, and a disagreement weighs as the square of its distance. */
const stepOf = (score: number) => Math.round(4 * score);
const PREFERENCES = ["first", "tie", "second"];
const KAPPA_NOTE =
  "Scores are taken in five steps, and their kappa is quadratically weighted. It is unknown where both always said the same.";

const COLUMNS = {
  items: column.number("items"),
  agreement: column.share("the same"),
  kappa: column.number("Cohen's kappa"),
};
const nonEmpty = (table: Table) => (table.rows.length > 0 ? [table] : []);

/** A judge's name, and its score for each submission, by the hashes of the task and the submission. */
type JudgeScores = [judge: string, scores: Map<string, number>];

/** Each judge's scores before any person overruled them. The controls are too easy to count. */
function scoresByJudge(agents: ScoredRun[]): JudgeScores[] {
  const judges: JudgeScores[] = [];
  for (const [judge, runs] of groupBy(agents, ({ report }) => report.judge)) {
    if (judge === null) continue;
    const scores = new Map<string, number>();
    for (const { task, submission = null, grade, judged } of runs.flatMap(({ scored }) => scored))
      scores.set(`${hashOfTask(task)} ${hashData(submission)}`, judged ?? grade.score);
    judges.push([judge, scores]);
  }
  return judges;
}

/** Scores are a scale, so their kappa is quadratically weighted. */
const kappaPower = (sort: Label["sort"]) => (sort === "score" ? 2 : 0);

/** How far the judges agree with each other and with people, and people with each other. */
export function agreementOf(agents: ScoredRun[], labels: Label[]): Table[] {
  const isAsked = labels.length > 0 || new Set(agents.map(({ report }) => report.judge)).size > 1;
  const judges = isAsked ? scoresByJudge(agents) : [];
  // A ruling is given in sight of the judge's verdict, and of any earlier ruling.
  const people = labels.filter(({ sort }) => sort !== "edit" && sort !== "ruling" && sort !== "finding");
  return [...nonEmpty(amongJudges(judges)), ...nonEmpty(amongPeople(people)), ...nonEmpty(withPeople(judges, people))];
}

function amongJudges(judges: JudgeScores[]): Table {
  const rows = pairsOf(judges).flatMap(([[first, ours], [second, theirs]]) => {
    const both = [...ours].flatMap(([work, score]) =>
      theirs.has(work) ? [[score, theirs.get(work) as number] as const] : [],
    );
    const steps = both.map(([a, b]): [number, number] => [stepOf(a), stepOf(b)]);
    return both.length > 0 ? { first, second, ...cohenKappa(steps, 2), gap: mean(both.map(([a, b]) => a - b)) } : [];
  });
  const columns = {
    first: column.text("judge"),
    second: column.text("and judge"),
    ...COLUMNS,
    gap: column.share("first gives more by"),
  };
  return { name: "judges", title: "Do the judges agree?", columns, rows, note: KAPPA_NOTE };
}

/** The first label of the first two people on each topic. A third may have seen theirs. */
function firstLabels(labels: Label[]): Label[][] {
  return [...groupBy(labels, topicOf).values()].map((group) =>
    [...groupBy(group, personOf).values()].slice(0, 2).map(([first]) => first as Label),
  );
}

function amongPeople(labels: Label[]): Table {
  const pairs = firstLabels(labels).flatMap(([a, b]): [Label, Label][] => {
    if (!a || !b) return [];
    return personOf(a) < personOf(b) ? [[a, b]] : [[b, a]];
  });
  const byPeople = groupBy(pairs, ([a, b]) => JSON.stringify([a.sort, personOf(a), personOf(b)]));
  const rows = [...byPeople.values()].map((group) => {
    const [{ sort, person: first }, { person: second }] = group[0] as [Label, Label];
    const values = [...new Set(group.flat().map(({ value }) => value))];
    const classOf = ({ value }: Label) => (sort === "score" ? stepOf(Number(value)) : values.indexOf(value));
    const classes = group.map(([a, b]): [number, number] => [classOf(a), classOf(b)]);
    return { sort, first, second, ...cohenKappa(classes, kappaPower(sort)) };
  });
  const columns = {
    sort: column.text("label"),
    first: column.text("person"),
    second: column.text("and person"),
    ...COLUMNS,
  };
  return {
    name: "people",
    title: "Do the people agree?",
    columns,
    rows,
    note: `Each one's first label counts. ${KAPPA_NOTE}`,
  };
}

function withPeople(judges: JudgeScores[], labels: Label[]): Table {
  const blind = firstLabels(labels.filter(({ sort }) => sort === "score" || sort === "preference")).flat();
  const rows = judges.flatMap(([judge, scores]) =>
    [...groupBy(blind, (label) => `${label.sort} ${personOf(label)}`).values()].flatMap((group) => {
      const { sort, person } = group[0] as Label;
      const pairs = group.flatMap(({ taskHash, subject, value }): [number, number][] => {
        const judgeScores = subject.split(" ").map((work) => scores.get(`${taskHash} ${work}`));
        const [first = 0, second = 0] = judgeScores;
        if (judgeScores.includes(undefined)) return [];
        if (sort === "score") return [[stepOf(Number(value)), stepOf(first)]];
        return [[PREFERENCES.indexOf(value), 1 + Math.sign(second - first)]];
      });
      return pairs.length > 0 ? { judge, person, sort, ...cohenKappa(pairs, kappaPower(sort)) } : [];
    }),
  );
  const columns = {
    judge: column.text("judge"),
    person: column.text("person"),
    sort: column.text("label"),
    ...COLUMNS,
  };
  const note = `On the anonymous sample. ${KAPPA_NOTE}`;
  return { name: "judges-and-people", title: "Do the judges follow the people?", columns, rows, note };
}
