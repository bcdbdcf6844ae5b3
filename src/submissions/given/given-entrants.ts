import { currentRuns, withoutJudges } from "../../benchmarks/stored-runs.ts";
import { hashData } from "../../common/hash.ts";
import { count, some } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import { UserError } from "../../domain/errors.ts";
import type { Run } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import { nameOfFile, type PredictionFormat } from "../../formats/predictions.ts";
import { sweBenchPredictions } from "../../formats/swe-bench/predictions.ts";
import { sweQaAnswers } from "../../formats/swe-qa/answers.ts";
import { readEvaluation, verdictIn } from "../../formats/swr-bench/evaluation.ts";
import { generation } from "../../formats/swr-bench/generation.ts";
import type { Kind } from "../../kinds/kind.ts";
import { gradeOf } from "../../kinds/review/judging/verdict.ts";
import { ReviewKey } from "../../kinds/review/key.ts";
import { type Entrant, givenWork } from "../../pipeline/run/entrants.ts";

const FORMATS: PredictionFormat[] = [sweBenchPredictions, generation, sweQaAnswers];

/** What is graded, and the part of a run that all its entrants share. */
export interface Given {
  context: Context;
  benchmark: Benchmark;
  kind: Kind;
  tasks: Task[];
  /** What the user calls the run of a file. */
  name: string | undefined;
  shared: Omit<Run, "agent" | "spec">;
}

export async function predictionEntrants(given: Given, file: string): Promise<Entrant[]> {
  const { context, benchmark, kind, tasks, shared } = given;
  const format = FORMATS.find((one) => one.kind === kind.name);
  if (!format)
    throw new UserError(
      "wrong-kind",
      `No file of predictions is known for ${kind.name} tasks.`,
      "Run an agent instead.",
    );
  const read = await format.read(file, benchmark.tasks);
  if (read.length === 0) throw new UserError("bad-predictions", `${file} holds no predictions.`, "Check the file.");
  if (given.name && read.length > 1)
    throw new UserError("wrong-usage", `${file} holds several models' predictions.`, "Leave out --name.");
  const known = knownIds(
    given,
    file,
    read.flatMap(({ answers }) => [...answers.keys()]),
  );
  return read
    .filter(({ answers }) => [...answers.keys()].some((id) => known.has(id)))
    .map(({ model, answers, parts: filed = [], warning }): Entrant => {
      if (warning) context.progress({ type: "note", text: warning });
      const answered = benchmark.tasks.filter(({ id }) => answers.has(id));
      const parts = new Set([...filed, ...answered.map((task) => format.partOf?.(task))]);
      const passesOver = (task: Task) => !parts.has(format.partOf?.(task));
      const absent = [...new Set(tasks.filter(passesOver).flatMap((task) => format.partOf?.(task) ?? []))];
      if (absent.length > 0)
        context.progress({
          type: "note",
          text: `${model} has nothing for ${some(absent)}, which are left out of its score.`,
        });
      const missing = tasks.filter((task) => !answers.has(task.id) && !passesOver(task)).length;
      const text = `${model} has no prediction for ${count(missing, "task")}, which ${format.missing}. --ids grades a part.`;
      if (missing > 0) context.progress({ type: "note", text });
      return {
        // Another file is another run, so that no score is made of two.
        run: {
          ...shared,
          agent: given.name ?? model,
          spec: { scaffold: "predictions", options: { content: hashData([...answers].sort()) } },
        },
        passesOver,
        lacks: ({ id }) => kind.countsOfNothing !== undefined && !answers.has(id),
        async work({ task: { id } }) {
          const answer = answers.get(id) ?? null;
          const [edits, reply] = format.holds === "edits" ? [answer ?? "", ""] : ["", answer ?? ""];
          return givenWork(
            await kind.collect(
              { edits: Buffer.from(edits), reply, ending: { how: answer === null ? "failed" : "finished" } },
              context.store.blobs,
            ),
          );
        },
      };
    });
}

/** Verdicts that SWR-Bench's own judge gave. A task that it left out is passed over, since the file does not say why. */
export async function evaluationEntrant(given: Given, file: string, paper: boolean): Promise<Entrant> {
  const { context, kind, tasks, shared } = given;
  if (kind.name !== generation.kind)
    throw new UserError("wrong-kind", "An evaluation file is for review tasks.", "Name a review benchmark.");
  const read = await readEvaluation(file);
  const details = new Map(read.details.map((detail) => [detail.instance_id, detail]));
  knownIds(given, file, [...details.keys()]);
  const misfit = tasks.find(
    ({ id, key }) =>
      details.has(id) && (details.get(id)?.gt_points?.length ?? 0) !== ReviewKey.parse(key).findings.length,
  );
  if (misfit)
    throw new UserError(
      "bad-evaluation",
      `${file} has other known problems for ${misfit.id} than the benchmark has.`,
      "Import the dataset that it was judged on.",
    );
  const missing = tasks.filter(({ id }) => !details.has(id)).length;
  if (missing > 0)
    context.progress({
      type: "note",
      text: `${file} has no verdict on ${count(missing, "task")}, which are left out of its score.`,
    });
  const judge = {
    name: `${read.judge ?? /evaluation__(.+)\.json$/.exec(file)?.[1] ?? "unknown"} (from a file${paper ? ", paper" : ""})`,
    grader: "model",
    options: { paper },
  };
  const detailOf = ({ id }: Task) => details.get(id) as NonNullable<ReturnType<typeof details.get>>;
  return {
    run: {
      ...shared,
      judge,
      agent: given.name ?? nameOfFile(file),
      spec: { scaffold: "evaluation", options: { content: hashData([...details]) } },
    },
    passesOver: ({ id }) => !details.has(id),
    work: async ({ task }) => givenWork({ review: detailOf(task).review ?? "" }),
    gradeOf: async (task) => gradeOf(judge.grader, ReviewKey.parse(task.key), verdictIn(detailOf(task)), paper),
  };
}

/** The stored work of the report's runs, to put before another judge. */
export function storedEntrants(
  { context, benchmark, shared }: Given,
  agents: string[] | undefined,
): { entrants: Entrant[]; attempts: number } {
  const hasWork = ({ run, attempts }: ReturnType<typeof currentRuns>[number]) =>
    // An evaluation file need not hold the reviews themselves.
    run.spec.scaffold !== "evaluation" && attempts.some(({ work }) => work);
  const all = withoutJudges(currentRuns(context, benchmark)).filter(hasWork);
  const unknown = agents?.find((agent) => !all.some(({ run }) => run.agent === agent));
  if (all.length === 0 || unknown) {
    const next =
      all.length > 0
        ? `Choose from: ${[...new Set(all.map(({ run }) => run.agent))].join(", ")}.`
        : "Run an agent first, or give --predictions.";
    throw new UserError(
      "no-attempts",
      `"${benchmark.name}" has no attempts${unknown ? ` of "${unknown}"` : ""} to judge.`,
      next,
    );
  }
  const runs = all.filter(({ run }) => agents?.includes(run.agent) ?? true);
  const hashes = new Map(benchmark.tasks.map((task) => [task.id, hashOfTask(task)]));
  const entrants = runs.map(({ run, attempts }): Entrant => {
    const works = new Map(attempts.map(({ taskHash, number, work }) => [`${taskHash} ${number}`, work]));
    const workOn = ({ id }: Task, number: number) => works.get(`${hashes.get(id)} ${number}`);
    return {
      run: { ...run, judge: shared.judge },
      passesOver: (task, number) => !workOn(task, number),
      work: async ({ task, number }) => ({
        result: workOn(task, number) as NonNullable<ReturnType<typeof workOn>>,
        cached: true,
      }),
    };
  });
  return {
    entrants,
    attempts: Math.max(...new Set(runs.flatMap(({ attempts }) => attempts.map(({ number }) => number)))),
  };
}

export function knownIds({ context, benchmark: { name, tasks } }: Given, file: string, ids: string[]): Set<string> {
  const known = new Set(tasks.map(({ id }) => id));
  const unknown = [...new Set(ids)].filter((id) => !known.has(id));
  if (!ids.some((id) => known.has(id))) {
    throw new UserError(
      "bad-predictions",
      `No prediction in ${file} is for a task of "${name}": ${some(unknown)}.`,
      `\`repotrial tasks ${name}\` lists the ids.`,
    );
  }
  if (unknown.length > 0)
    context.progress({ type: "note", text: `Left out, since "${name}" has no such task: ${some(unknown, 20)}.` });
  return known;
}
