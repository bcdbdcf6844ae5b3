import { existsSync } from "node:fs";
import { UserError } from "../core/errors.ts";
import { hashData } from "../core/hash.ts";
import { count, some } from "../core/words.ts";
import { readPredictions } from "../formats/swe-bench/read-predictions.ts";
import type { Kind } from "../kinds/kind.ts";
import { type Entrant, givenWork } from "../pipeline/entrants.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import type { Report } from "../report/report.ts";
import type { Bench } from "./bench.ts";
import { sandboxOf } from "./open-pipeline.ts";
import { enter, run } from "./run.ts";
import { chooseTasks } from "./tasks.ts";

export interface GradeOptions {
  /** A file of SWE-bench predictions, or the word `gold`. */
  predictions: string;
  ids?: string[] | undefined;
  jobs?: number | undefined;
}

export async function grade(
  bench: Bench,
  name: string,
  { predictions: file, ids, jobs }: GradeOptions,
): Promise<Report> {
  if (file === "gold" && !existsSync(file)) return run(bench, [name], { agents: ["gold"], ids, jobs });
  const benchmark = bench.benchmark(name);
  const tasks = chooseTasks([benchmark], ids).flatMap((chosen) => chosen.tasks);
  const read = await readPredictions(file);

  const known = new Set(benchmark.tasks.map(({ id }) => id));
  const given = [...new Set(read.flatMap(({ patches }) => [...patches.keys()]))];
  const unknown = given.filter((id) => !known.has(id));
  if (unknown.length === given.length) {
    throw new UserError(
      "bad-predictions",
      `No prediction in ${file} is for a task of "${name}": ${some(unknown)}.`,
      `\`repotrial tasks ${name}\` lists the ids.`,
    );
  }
  if (unknown.length > 0)
    bench.progress({ type: "note", text: `Left out, since "${name}" has no such task: ${some(unknown, 20)}.` });
  const models = read.filter(({ patches }) => [...patches.keys()].some((id) => known.has(id)));
  for (const { model, patches } of models) {
    const missing = tasks.filter(({ id }) => !patches.has(id)).length;
    const text = `${model} has no prediction for ${count(missing, "task")}, which count as unresolved. --ids grades a part.`;
    if (missing > 0) bench.progress({ type: "note", text });
  }

  const entrants = ({ isolation, limits, store }: Pipeline, kind: Kind) =>
    models.map(({ model, patches }): Entrant => {
      // Another file is another run, so that no score is made of two.
      const spec = { scaffold: "predictions", options: { content: hashData([...patches].sort()) } };
      return {
        run: { benchmark: name, agent: model, spec, isolation: "unknown", gradingIsolation: isolation, limits },
        lacks: ({ id }) => !patches.has(id),
        work: async ({ task: { id } }) =>
          givenWork(await kind.collect({ edits: Buffer.from(patches.get(id) ?? ""), reply: "" }, store.blobs)),
      };
    });
  const choice = await sandboxOf(bench, benchmark.origins);
  return { benchmarks: [(await enter(bench, { benchmark, tasks, choice, entrants, jobs })).report] };
}
