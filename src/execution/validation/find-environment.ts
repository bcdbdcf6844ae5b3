import { named } from "../../domain/named.ts";
import { Drop } from "./drop.ts";
import { searchEnvironments } from "./environment-search.ts";
import type { TouchedProject } from "./inspect-change.ts";
import type { ValidationContext } from "./validation-context.ts";
import type { ValidationRun } from "./validation-run.ts";

/** Finds an environment in which a test fails without the fix and passes with it, for each project that has one. */
export async function findEnvironment(search: ValidationContext): Promise<ValidationRun> {
  const runs: ValidationRun[] = [];
  const drops: Drop[] = [];
  for (const project of search.inspection.projects) {
    try {
      runs.push(await validateProject(search, project));
    } catch (error) {
      if (!(error instanceof Drop)) throw error;
      // Without this project's tests, half of the fix would pass for the whole.
      if (error.cause === "environment" && project.holdsFix) throw error;
      drops.push(error);
    }
  }
  const [first, ...rest] = runs;
  if (!first) throw drops.find(({ cause }) => cause === "environment") ?? drops[0];
  if (rest.length === 0) return first;
  const joined = first.joinedWith(rest);
  await joined.runBothSides();
  return joined.failToPassCount > 0 ? joined : first;
}

/** Starts with the test files that the change affects. If it affects none, any file of the suite may show the fix. */
async function validateProject(search: ValidationContext, project: TouchedProject): Promise<ValidationRun> {
  const { affected, suite } = project;
  if (affected.length === 0) return searchEnvironments(search, project, suite);
  try {
    return await searchEnvironments(search, project, affected);
  } catch (error) {
    if (!(error instanceof Drop)) throw error;
    if (error.reason === "no-runnable-test") return retryWithWholeSuite(search, project, error);
    if (error.reason === "no-failing-test") return retryWithTestsCompiledTogether(search, project, error);
    throw error;
  }
}

async function retryWithWholeSuite(
  search: ValidationContext,
  project: TouchedProject,
  drop: Drop,
): Promise<ValidationRun> {
  const { affected, suite, ecosystem } = project;
  const { tests, isCode } = search.inspection;
  // A changed fixture rules this out, since any test may read it.
  const hasOnlyTypeTests = affected.every((file) => ecosystem.typeTests?.test(file)) && tests.every(isCode);
  if (hasOnlyTypeTests) {
    const cure = "Set tests.command, in a fallback, to the command that checks types.";
    throw new Drop("no-runner", "Its tests are of types, which the runner does not check.", { log: drop.log, cure });
  }
  if (affected.length >= suite.length) throw drop;
  return searchEnvironments(search, project, suite);
}

/** The tests that are compiled together with the affected ones may show the fix too. */
async function retryWithTestsCompiledTogether(
  search: ValidationContext,
  project: TouchedProject,
  drop: Drop,
): Promise<ValidationRun> {
  const { affected, suite, invocations } = project;
  const { batchOf } = named(search.prepared.testbed.runners, invocations[0]?.runner ?? "", "runner");
  if (!batchOf) throw drop;
  const batches = new Set(affected.map(batchOf));
  const together = suite.filter((file) => batches.has(batchOf(file)));
  if (together.length <= affected.length) throw drop;
  try {
    return await searchEnvironments(search, project, together);
  } catch (error) {
    // A problem with those other tests is not the reason why this change gives no task.
    throw error instanceof Drop ? drop : error;
  }
}
