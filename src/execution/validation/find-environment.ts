import { named } from "../../domain/named.ts";
import { Drop } from "./drop.ts";
import { climb } from "./environment-search.ts";
import type { TouchedProject } from "./inspect-change.ts";
import type { Search } from "./search.ts";
import type { ValidationRun } from "./validation-run.ts";

/** Finds an environment in which a test fails without the fix and passes with it, for as many of the projects as have one. */
export async function findEnvironment(search: Search): Promise<ValidationRun> {
  const [trials, drops]: [ValidationRun[], Drop[]] = [[], []];
  for (const project of search.found.projects) {
    try {
      trials.push(await trialOf(search, project));
    } catch (error) {
      if (!(error instanceof Drop)) throw error;
      // Without these tests, half of the fix would pass for the whole.
      if (error.cause === "environment" && project.holdsFix) throw error;
      drops.push(error);
    }
  }
  const [first, ...rest] = trials;
  if (!first) throw drops.find(({ cause }) => cause === "environment") ?? drops[0];
  if (rest.length === 0) return first;
  const joined = first.joinedWith(rest);
  await joined.screen();
  return joined.targets > 0 ? joined : first;
}

/** Where no test can be tied to what changed, any may show the fix. So may those that are compiled with the changed ones. */
async function trialOf(search: Search, project: TouchedProject): Promise<ValidationRun> {
  const { affected, suite, invocations, ecosystem } = project;
  const { found } = search;
  try {
    return await climb(search, project, affected.length > 0 ? affected : suite);
  } catch (error) {
    if (!(error instanceof Drop) || affected.length === 0) throw error;
    // Any test may read a changed fixture.
    const isOfTypes = affected.every((file) => ecosystem.typeTests?.test(file)) && found.tests.every(found.isCode);
    if (error.reason === "no-runnable-test" && isOfTypes) {
      const cure = "Set tests.command, in a fallback, to the command that checks types.";
      throw new Drop("no-runner", "Its tests are of types, which the runner does not check.", { log: error.log, cure });
    }
    if (error.reason === "no-runnable-test" && affected.length < suite.length) return climb(search, project, suite);
    const { batchOf } = named(search.subject.testbed.runners, invocations[0]?.runner ?? "", "runner");
    const batches = new Set(batchOf && affected.map(batchOf));
    const together = suite.filter((file) => batchOf && batches.has(batchOf(file)));
    if (error.reason !== "no-failing-test" || together.length <= affected.length) throw error;
    // What is wrong with the others is no loss of this change's.
    return climb(search, project, together).catch((next: unknown) =>
      Promise.reject(next instanceof Drop ? error : next),
    );
  }
}
