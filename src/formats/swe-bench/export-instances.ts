import type { Benchmark } from "../../core/benchmark.ts";
import type { Blobs } from "../../core/blobs.ts";
import { hashData } from "../../core/hash.ts";
import { FixKey } from "../../kinds/fix/key.ts";

/** The twelve classic fields. The two lists are JSON text, as in the official Python sets. */
export interface Instance {
  instance_id: string;
  repo: string;
  base_commit: string;
  patch: string;
  test_patch: string;
  problem_statement: string;
  hints_text: string;
  created_at: string;
  version: string;
  FAIL_TO_PASS: string;
  PASS_TO_PASS: string;
  environment_setup_commit: string;
}

export async function* exportInstances({ tasks, origins }: Benchmark, blobs: Blobs): AsyncIterable<Instance> {
  for (const task of tasks) {
    const key = FixKey.parse(task.key);
    const { commit = task.base, ...recipe } = task.environment?.recipe ?? {};
    yield {
      instance_id: task.id,
      repo: origins.find(({ id }) => id === task.repository)?.name ?? task.repository,
      base_commit: task.base,
      patch: (await blobs.get(key.patch)).toString(),
      test_patch: (await blobs.get(key.testPatch)).toString(),
      problem_statement: task.brief.prompt,
      hints_text: key.hints ?? "",
      created_at: task.date,
      // Officially the key of an environment: instances with the same version share one.
      version: `env-${hashData(recipe).slice(0, 10)}`,
      FAIL_TO_PASS: JSON.stringify(key.failToPass),
      PASS_TO_PASS: JSON.stringify(key.passToPass),
      environment_setup_commit: commit,
    };
  }
}
