import { z } from "zod";
import { memo } from "../../../common/memo.ts";
import type { ValidationContext } from "../../../execution/validation/validation-context.ts";
import type { ValidationRun } from "../../../execution/validation/validation-run.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { failureTypeOf, Probe } from "../mining/defects/probe.ts";
import { withFoldedTests } from "./fold.ts";

export const Unproved = z.enum([
  "not-loaded",
  "no-regression",
  "later-defect",
  "older-defect",
  "other-failure",
  "not-repaired",
  "breaks-test",
]);
export type Unproved = z.infer<typeof Unproved>;

interface Original {
  change: string;
  base: string;
}

/** Proves the twins that one fix gives. No tree is run twice in the same way, whichever change it is asked for. */
export class TwinProver {
  private readonly whole: Probe;
  private readonly folded = new Map<string, Probe>();

  constructor(
    private readonly search: ValidationContext,
    private readonly validation: ValidationRun,
    /** Only a test that passed before the change proves anything. */
    private readonly mustRegress: boolean,
  ) {
    this.whole = new Probe(search, validation);
  }

  /** Gives the fix's tests that show the defect in a change and pass in its twin, twice each, or why there are none. */
  async prove(original: Original, twin: string): Promise<string[] | Unproved> {
    const { change, base } = original;
    const probe = await this.probeFor(original);
    const regressed = await probe.passing(base);
    if (this.mustRegress && regressed.length === 0) return "no-regression";
    const showing = await testsShowingDefect(probe, original);
    if (typeof showing === "string") return showing;
    const proving = showing.filter(({ test }) => regressed.includes(test) || !this.mustRegress).map(({ test }) => test);
    if (proving.length === 0) return "no-regression";

    const required = showing.filter(({ test, isSame }) => regressed.includes(test) || isSame);
    const passing = await probe.passing(twin);
    const tests = proving.filter((test) => passing.includes(test));
    if (tests.length === 0 || required.some(({ test }) => !passing.includes(test))) return "not-repaired";
    const inChange = await probe.passingInFiles(change);
    const inTwin = await probe.passingInFiles(twin);
    if (inChange.some((test) => !inTwin.includes(test))) return "breaks-test";
    const repeated = tests.filter((test) => inTwin.includes(test) && !inChange.includes(test));
    return repeated.length > 0 ? repeated : "not-repaired";
  }

  /** The fix's test files may need code that came after the change. Then its tests are folded into the files of that time. */
  private async probeFor({ change, base }: Original): Promise<Probe> {
    if (!(await this.whole.isBroken(base))) return this.whole;
    const { candidate, inspection, prepared } = this.search;
    const isTest = (path: string) => isCode(path) && inspection.isJudging(path);
    const adapt = (tree: string) => withFoldedTests(prepared.editor, tree, change, candidate, isTest);
    const folded = memo(this.folded, change, () => new Probe(this.search, this.validation, adapt));
    return (await folded.isBroken(change)) ? this.whole : folded;
  }
}

/** The tests that fail on the change with the same class of error as before the fix. `isSame`: with the same message too. */
async function testsShowingDefect(
  probe: Probe,
  { change, base }: Original,
): Promise<{ test: string; isSame: boolean }[] | Unproved> {
  if (await probe.isBroken(change)) return "not-loaded";
  if ((await probe.passing(change)).length === probe.targets.length) return "later-defect";
  const showing: { test: string; isSame: boolean }[] = [];
  let none: Unproved = "other-failure";
  for (const test of probe.targets) {
    const failure = await probe.failure(change, test);
    const known = probe.failureBeforeFix(test);
    if (failure === undefined || known === undefined || failureTypeOf(failure) !== failureTypeOf(known)) continue;
    if (failure === (await probe.failure(base, test))) none = "older-defect";
    else showing.push({ test, isSame: failure === known });
  }
  return showing.length > 0 ? showing : none;
}
