import { z } from "zod";
import { Fault } from "../../../domain/errors.ts";
import { Drop } from "../../../execution/validation/drop.ts";
import { findEnvironment } from "../../../execution/validation/find-environment.ts";
import { withSections } from "../../../execution/validation/hidden-tests.ts";
import { type Inspection, inspectChange } from "../../../execution/validation/inspect-change.ts";
import { TestedChange } from "../../../execution/validation/tested-changes.ts";
import { prepareValidation } from "../../../execution/validation/validation-context.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Step } from "../../kind.ts";
import { CodeLocation } from "../key.ts";
import { blamedPlaces } from "../mining/defects/blamed-places.ts";
import { Suspect } from "../mining/trace-fixes.ts";
import { editedPlaces } from "../places.ts";
import { placesInPair } from "./fair-pair.ts";
import { foldedTrees } from "./fold.ts";
import { TwinProver, Unproved } from "./prove-twin.ts";

const Places = z.array(CodeLocation);

const Original = z.object({ change: z.string(), base: z.string(), blamed: z.array(Suspect), needed: Places });
export type Original = z.infer<typeof Original>;

const Input = TestedChange.extend({
  /** The changes that the defect may come from, in the order in which they are tried. */
  originals: z.array(Original),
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

const NoTwin = z.enum(["no-fit", "other-size", "no-place", "undoes-edit", "no-test", "not-run", ...Unproved.options]);
export type NoTwin = z.infer<typeof NoTwin>;

/** What came of each change that was tried. Only the last can have a twin. */
const Folds = z.array(z.object({ change: z.string(), outcome: z.union([FoldedFix, NoTwin]) }));
export type Folds = z.infer<typeof Folds>;

/** After these, no earlier change can give a twin. */
const FINAL: NoTwin[] = ["no-test", "not-run", "later-defect"];

/** Folds a fix into the changes that it is traced to, until the fix's tests prove that this repairs one. */
export const twinStep: Step<TwinInput, Folds> = {
  name: "twin",
  version: 2,
  input: Input,
  result: Folds,
  isSettled: (folds) => folds.every(({ outcome }) => outcome !== "not-run"),
  async do({ originals, mustRegress, ...fix }, tools) {
    await using editor = await TreeEditor.open(tools.repository);
    let inspection: Inspection | undefined;
    let prover: TwinProver | undefined;
    // The fix's environment is looked for only once there is a twin to prove.
    const proverFor = async (found: Inspection) => {
      const search = await prepareValidation(fix, found, editor, tools);
      return new TwinProver(search, await findEnvironment(search), mustRegress);
    };
    const attempt = async (original: Original) => {
      inspection ??= await inspectChange(fix, tools);
      const found = inspection;
      return foldAndProve(editor, original, fix, found, async (twin) => {
        prover ??= await proverFor(found);
        return prover.prove(original, twin);
      });
    };

    const folds: Folds = [];
    for (const original of originals) {
      const outcome = await attempt(original).catch(whyDropped);
      folds.push({ change: original.change, outcome });
      if (typeof outcome !== "string" || FINAL.includes(outcome)) break;
    }
    return folds;
  },
};

function whyDropped(error: unknown): NoTwin {
  if (!(error instanceof Drop)) throw error;
  if (error.reason === "install-failed") throw new Fault(error.reason, error.message, { log: error.log, retry: false });
  return error.cause === "environment" ? "not-run" : "no-test";
}

async function foldAndProve(
  editor: TreeEditor,
  original: Original,
  fix: TestedChange,
  found: Inspection,
  prove: (twin: string) => Promise<string[] | Unproved>,
): Promise<FoldedFix | NoTwin> {
  const edited = editedPlaces(await readDiff(editor.options, original.base, original.change, { context: 0 }));
  const blamed = await blamedPlaces(editor.options, original.blamed, original.change, edited);
  const isSource = (path: string) => isCode(path) && !found.isJudging(path);
  let unfair: NoTwin = "no-fit";
  let unproved: Unproved | undefined;
  for (const folded of await foldedTrees(editor, { change: original.change, edited }, fix, isSource)) {
    // The tests that a fix writes into its source files would give the twin away.
    const twin = await withSections(editor, { submitted: folded, trusted: original.change }, found.sections);
    const pair = await placesInPair(editor.options, { ...original, blamed }, twin);
    if (typeof pair === "string") {
      unfair = pair;
      continue;
    }
    const tests = await prove(twin);
    if (Array.isArray(tests)) return { patch: `${await editor.diff(original.change, twin)}`, tests, ...pair };
    unproved = tests;
  }
  return unproved ?? unfair;
}
