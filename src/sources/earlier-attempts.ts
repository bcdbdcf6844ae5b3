import { currentRuns } from "../benchmarks/stored-runs.ts";
import type { Context } from "../context/context.ts";
import { restoreCommits } from "../context/restore-commits.ts";
import type { Benchmark, Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { isControl } from "../domain/run.ts";
import { hashOfTask } from "../domain/task.ts";
import { submittedChange } from "../kinds/patches.ts";
import type { GradedChange } from "../kinds/source.ts";
import type { Clones } from "../repository/clones.ts";

/**
 * The graded attempts that `--from-run` names, on the newest task first. `wanted` is `BENCHMARK`, `BENCHMARK:AGENT`, or
 * an agent on the default benchmark, which is named after the first kind whose submissions are patches.
 */
export async function earlierAttempts(
  context: Context,
  clones: Clones,
  wanted: string | undefined,
): Promise<{ origin: Origin; attempts: GradedChange[] }> {
  const defaultName = context.parts.kinds.find(({ patchesOf }) => patchesOf)?.name ?? "";
  const { benchmark, agent } = findBenchmarkAndAgent(context, wanted ?? defaultName, defaultName);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const [origin, ...otherOrigins] = benchmark.origins;
  if (!kind.patchesOf || !origin || otherOrigins.length > 0) {
    throw new UserError(
      "wrong-kind",
      `"${benchmark.name}" is not a benchmark of patches to one repository.`,
      `Name a ${defaultName} benchmark after --from-run.`,
    );
  }

  const graded = gradedAttempts(context, benchmark, agent);
  if (graded.length === 0) {
    const whose = agent ? `"${agent}"` : "any agent other than the controls";
    throw new UserError(
      "no-attempts",
      `"${benchmark.name}" has no graded attempt of ${whose}.`,
      `Run an agent on it first. \`repotrial report ${benchmark.name}\` lists its runs.`,
    );
  }
  const tasks = graded.map(({ task }) => task);
  await restoreCommits(context, clones, origin, tasks);

  graded.sort((a, b) => Date.parse(b.task.date) - Date.parse(a.task.date));
  const tools = { repository: clones.get(origin.id), blobs: context.store.blobs };
  const attempts: GradedChange[] = [];
  for (const { task, run, grade, submission } of graded) {
    const parsedTask = { ...task, key: kind.schemas.key.parse(task.key) };
    const change = await submittedChange(kind, parsedTask, kind.schemas.submission.parse(submission), tools);
    attempts.push({ task, run, grade, change });
  }
  return { origin, attempts };
}

/** The agent is empty if `wanted` names only a benchmark. Either name may itself hold a colon. */
function findBenchmarkAndAgent(
  context: Context,
  wanted: string,
  defaultName: string,
): { benchmark: Benchmark; agent: string } {
  const names = context.benchmarkNames();
  const name = names.findLast((known) => wanted === known || wanted.startsWith(`${known}:`));
  if (name !== undefined) return { benchmark: context.benchmark(name), agent: wanted.slice(name.length + 1) };
  return { benchmark: context.benchmark(names.includes(defaultName) ? defaultName : wanted), agent: wanted };
}

function gradedAttempts(context: Context, benchmark: Benchmark, agent: string) {
  const tasks = new Map(benchmark.tasks.map((task) => [hashOfTask(task), task]));
  const runs = currentRuns(context, benchmark).filter(({ run }) =>
    agent ? run.agent === agent : !isControl(run.spec.scaffold),
  );
  return runs.flatMap(({ run, attempts }) =>
    attempts.flatMap(({ taskHash, work, grades: [grade] }) => {
      const task = tasks.get(taskHash);
      return task && work && grade ? { task, run, grade, submission: work.submission } : [];
    }),
  );
}
