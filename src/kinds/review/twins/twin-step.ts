import { z } from "zod";
import { Fault } from "../../../domain/errors.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import { findEnvironment } from "../../../execution/validation/find-environment.ts";
import { withSections } from "../../../execution/validation/hidden-tests.ts";
import { inspectChange } from "../../../execution/validation/inspect-change.ts";
import { TestedChange } from "../../../execution/validation/tested-changes.ts";
import { prepareValidation } from "../../../execution/validation/validation-context.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Step, Tools } from "../../kind.ts";
import { CodeLocation } from "../key.ts";
import { blamedPlaces } from "../mining/defects/blamed-places.ts";
import { failureTypeOf, Probe } from "../mining/defects/probe.ts";
import { Suspect } from "../mining/trace-fixes.ts";
import { editedPlaces } from "../places.ts";
import { placesInPair } from "./fair-pair.ts";
import { foldedTrees } from "./fold.ts";

const Places = z.array(CodeLocation);

const Input = TestedChange.extend({
  original: z.object({ change: z.string(), base: z.string(), blamed: z.array(Suspect), needed: Places }),
  /** Only a test that passed before the change counts, since the fix may well be a feature. */
  mustRegress: z.boolean(),
});
export type TwinInput = z.infer<typeof Input>;

/** A later fix as a patch to the faulty change, with the tests that prove it. */
export const FoldedFix = z.object({
  patch: z.string(),
  tests: z.array(z.string()),
  places: Places,
  twinPlaces: Places,
});
export type FoldedFix = z.infer<typeof FoldedFix>;

export const NoTwin = z.enum(["no-fit", "other-size", "no-place", "undoes-edit", "no-test", "not-run", "not-proved"]);
export type NoTwin = z.infer<typeof NoTwin>;

const Result = z.union([FoldedFix, z.object({ none: NoTwin })]);
type Result = z.infer<typeof Result>;

/** Folds a fix into the change that it is traced to, and has the fix's tests prove that this repairs the change. */
export const twinStep: Step<TwinInput, Result> = {
  name: "twin",
  version: 1,
  input: Input,
  result: Result,
  isSettled: (result) => !("none" in result) || result.none !== "not-run",
  async do(input, tools) {
    try {
      return await foldAndProve(input, tools);
    } catch (error) {
      if (!(error instanceof Drop)) throw error;
      if (error.reason === "install-failed")
        throw new Fault(error.reason, error.message, { log: error.log, retry: false });
      return { none: error.cause === "environment" ? "not-run" : "no-test" };
    }
  },
};

async function foldAndProve({ original, mustRegress, ...fix }: TwinInput, tools: Tools): Promise<Result> {
  await using editor = await TreeEditor.open(tools.repository);
  const found = await inspectChange(fix, tools);
  const edited = editedPlaces(await readDiff(editor.options, original.base, original.change, { context: 0 }));
  const blamed = await blamedPlaces(editor.options, original.blamed, original.change, edited);
  const isSource = (path: string) => isCode(path) && !found.isJudging(path);
  let probe: Probe | undefined;
  let none: NoTwin = "no-fit";
  for (const folded of await foldedTrees(editor, { change: original.change, edited }, fix, isSource)) {
    // The tests that a fix writes into its source files would give the twin away.
    const twin = await withSections(editor, { submitted: folded, trusted: original.change }, found.sections);
    const pair = await placesInPair(editor.options, { ...original, blamed }, twin);
    if (typeof pair === "string") {
      if (!probe) none = pair;
      continue;
    }
    if (!probe) {
      const search = await prepareValidation(fix, found, editor, tools);
      probe = new Probe(search, await findEnvironment(search));
    }
    none = "not-proved";
    if (mustRegress && (await probe.passing(original.base)).length === 0) break;
    const tests = await provingTests(probe, { ...original, twin }, mustRegress);
    if (tests.length > 0) return { patch: `${await editor.diff(original.change, twin)}`, tests, ...pair };
  }
  return { none };
}

/**
 * The fix's tests that show the defect in the change and pass in the twin, twice each. There are none if a test still
 * shows the defect in the twin, or if the twin breaks another test of the same files.
 */
async function provingTests(
  probe: Probe,
  { base, change, twin }: Record<"base" | "change" | "twin", string>,
  mustRegress: boolean,
): Promise<string[]> {
  const passing = await probe.passing(twin);
  if (passing.length === 0) return [];
  const tests: string[] = [];
  for (const test of probe.targets) {
    const failure = await probe.failure(change, test);
    const known = probe.failureBeforeFix(test);
    if (failure === undefined || known === undefined || failureTypeOf(failure) !== failureTypeOf(known)) continue;
    // A test that fails just so before the change shows an older defect.
    if (failure === (await probe.failure(base, test))) continue;
    const isRegression = (await probe.passing(base)).includes(test);
    if (!passing.includes(test) && (isRegression || failure === known)) return [];
    if (passing.includes(test) && (isRegression || !mustRegress)) tests.push(test);
  }
  if (tests.length === 0) return [];
  const inChange = await probe.passingInFiles(change);
  const inTwin = await probe.passingInFiles(twin);
  if (inChange.some((test) => !inTwin.includes(test))) return [];
  return tests.filter((test) => inTwin.includes(test) && !inChange.includes(test));
}
