import { findEnvironment } from "../../../execution/validation/find-environment.ts";
import type { ValidationContext } from "../../../execution/validation/validation-context.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { failureTypeOf, Probe } from "../mining/defects/probe.ts";
import { withFoldedTests } from "./fold.ts";

/**
 * Gives the fix's tests that show the defect in a change and pass in its twin, twice each. There are none if a test
 * still shows the defect in the twin, or if the twin breaks another test of the same files.
 */
export type Prover = (twin: string) => Promise<string[]>;

interface Original {
  change: string;
  base: string;
}

/** With `mustRegress`, only a test that passed before the change proves anything. */
export async function proverFor(search: ValidationContext, original: Original, mustRegress: boolean): Promise<Prover> {
  const probe = await probeFor(search, original);
  const regressed = await probe.passing(original.base);
  if (mustRegress && regressed.length === 0) return async () => [];
  const showing = await testsShowingDefect(probe, original);
  const proving = showing.filter(({ test }) => regressed.includes(test) || !mustRegress).map(({ test }) => test);
  const required = showing.filter(({ test, isSame }) => regressed.includes(test) || isSame).map(({ test }) => test);
  return async (twin) => {
    if (proving.length === 0) return [];
    const passing = await probe.passing(twin);
    const tests = proving.filter((test) => passing.includes(test));
    if (tests.length === 0 || required.some((test) => !passing.includes(test))) return [];
    const inChange = await probe.passingInFiles(original.change);
    const inTwin = await probe.passingInFiles(twin);
    if (inChange.some((test) => !inTwin.includes(test))) return [];
    return tests.filter((test) => inTwin.includes(test) && !inChange.includes(test));
  };
}

/** The fix's test files may need code that came after the change. Then its tests are folded into the files of that time. */
async function probeFor(search: ValidationContext, { change, base }: Original): Promise<Probe> {
  const { candidate, inspection, prepared } = search;
  const validation = await findEnvironment(search);
  const whole = new Probe(search, validation);
  if (!(await whole.isBroken(base))) return whole;
  const isTest = (path: string) => isCode(path) && inspection.isJudging(path);
  const folded = new Probe(search, validation, (tree) =>
    withFoldedTests(prepared.editor, tree, change, candidate, isTest),
  );
  return (await folded.isBroken(change)) ? whole : folded;
}

/** The tests that fail on the change with the same class of error as before the fix. `isSame`: with the same message too. */
async function testsShowingDefect(probe: Probe, { change, base }: Original) {
  const showing: { test: string; isSame: boolean }[] = [];
  for (const test of probe.targets) {
    const failure = await probe.failure(change, test);
    const known = probe.failureBeforeFix(test);
    if (failure === undefined || known === undefined || failureTypeOf(failure) !== failureTypeOf(known)) continue;
    // A test that fails just so before the change shows an older defect.
    if (failure !== (await probe.failure(base, test))) showing.push({ test, isSame: failure === known });
  }
  return showing;
}
