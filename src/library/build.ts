import { UserError } from "../core/errors.ts";
import { named } from "../core/named.ts";
import { count } from "../core/words.ts";
import { buildBenchmark } from "../pipeline/build-benchmark.ts";
import { Clones } from "../repository/clones.ts";
import type { Bench } from "./bench.ts";
import { openPipeline, sandboxOf } from "./open-pipeline.ts";
import { parseSince, readSource, type SourceOptions } from "./read-source.ts";
import { listTasks, type TaskList } from "./tasks.ts";

export interface BuildOptions extends SourceOptions {
  /** The default is `fix`. */
  kind?: string | undefined;
  /** The default is the kind's name. */
  name?: string | undefined;
  /** Stop at this many tasks, newest first. */
  limit?: number | undefined;
  /** Look at no more than this many candidates, newest first. */
  candidates?: number | undefined;
  since?: string | undefined;
  /** Prove again the candidates that an earlier build dropped, as after installing what their tests need. */
  retry?: boolean | undefined;
  jobs?: number | undefined;
  /** A first look, which never takes the place of a benchmark that was built in full. */
  sample?: boolean | undefined;
}

export async function build(bench: Bench, target: string, options: BuildOptions): Promise<TaskList> {
  const kind = named(bench.parts.kinds, options.kind ?? "fix", "kind");
  let name = options.name ?? kind.name;
  if (!/^[\p{L}\p{N}][^\p{C}]{0,99}$/u.test(name)) {
    throw new UserError(
      "bad-name",
      `"${name}" cannot name a benchmark.`,
      "Start it with a letter or a digit, and keep it under 100 characters.",
    );
  }
  const since = options.since === undefined ? Number.NEGATIVE_INFINITY : parseSince(options.since);
  const { located, head, source } = await readSource(bench, target, options);
  const candidates = (await kind.candidates(source)).filter(({ date }) => Date.parse(date) >= since);

  const clones = new Clones(bench.cache);
  const origin = await clones.keep(located, head);
  const pipeline = openPipeline(bench, { clones, origins: [origin] }, await sandboxOf(bench, [origin]), options);
  const sample = options.sample ?? false;
  if (sample && bench.store.benchmark(name)?.sample === false) name = `${name}-sample`;
  const benchmark = await buildBenchmark(pipeline, {
    name,
    kind,
    origin,
    candidates,
    limit: options.limit,
    most: options.candidates,
    retry: options.retry ?? false,
    sample,
  });

  const earlier = bench.store.benchmark(name);
  const ids = new Set(benchmark.tasks.map(({ id }) => id));
  const lost = earlier?.sample === false ? earlier.tasks.filter(({ id }) => !ids.has(id)).length : 0;
  if (lost > 0) {
    const text = `"${name}" no longer holds ${count(lost, "task")} that it had. Their proofs and attempts are kept: the earlier command brings them back, and --name keeps both.`;
    bench.progress({ type: "note", text });
  }
  bench.store.saveBenchmark(benchmark);
  return listTasks(benchmark);
}
