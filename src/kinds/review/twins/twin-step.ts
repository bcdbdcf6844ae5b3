import { z } from "zod";
import { Fault } from "../../../domain/errors.ts";
import { Drop } from "../../../execution/validation/drop.ts";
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
import { Suspect } from "../mining/trace-fixes.ts";
import { editedPlaces } from "../places.ts";
import { placesInPair } from "./fair-pair.ts";
import { foldedTrees } from "./fold.ts";
import { type Prover, proverFor } from "./prove-twin.ts";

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
  let prove: Prover | undefined;
  let none: NoTwin = "no-fit";
  for (const folded of await foldedTrees(editor, { change: original.change, edited }, fix, isSource)) {
    // The tests that a fix writes into its source files would give the twin away.
    const twin = await withSections(editor, { submitted: folded, trusted: original.change }, found.sections);
    const pair = await placesInPair(editor.options, { ...original, blamed }, twin);
    if (typeof pair === "string") {
      if (!prove) none = pair;
      continue;
    }
    prove ??= await proverFor(await prepareValidation(fix, found, editor, tools), original, mustRegress);
    none = "not-proved";
    const tests = await prove(twin);
    if (tests.length > 0) return { patch: `${await editor.diff(original.change, twin)}`, tests, ...pair };
  }
  return { none };
}
