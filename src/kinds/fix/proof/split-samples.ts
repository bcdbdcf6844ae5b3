import { Drop } from "../../../execution/validation/drop.ts";
import type { Inspection } from "../../../execution/validation/inspect-change.ts";
import { isLikely, type SampleCandidate } from "../../../execution/validation/samples/layout.ts";
import { confirmSamples } from "../../../execution/validation/samples/probes.ts";
import type { ValidationRun } from "../../../execution/validation/validation-run.ts";
import type { Testbed } from "../../../execution/workspace/testbed.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";

export interface Shown {
  found: Inspection;
  trial: ValidationRun;
}

/**
 * Shows a fix with the right files among the tests. `show` does that for one choice of samples, or throws a `Drop`.
 * A doubt can be settled only in an environment that works, so one is first found under a guess.
 */
export async function showWithSamples(
  suspects: SampleCandidate[],
  show: (samples: SampleCandidate[]) => Promise<Shown>,
  editor: TreeEditor,
  testbed: Testbed,
): Promise<Shown> {
  const certain = suspects.filter(({ doubt }) => !doubt);
  if (certain.length === suspects.length) return show(suspects);

  let guess = suspects.filter(isLikely);
  const shown = await show(guess).catch((error: unknown) => {
    if (!(error instanceof Drop) || error.cause !== "change") throw error;
    // The files in doubt may be the fix itself, or all that its tests have.
    guess = guess.length > certain.length ? certain : suspects;
    return show(guess).catch((next: unknown) => Promise.reject(next instanceof Drop ? error : next));
  });
  const { environment, plan } = shown.trial;
  const run = (tree: string) => testbed.test(editor, tree, environment, plan);
  const samples = await confirmSamples(suspects, { editor, tree: shown.found.treeish, run });
  const isAsGuessed = samples.length === guess.length && samples.every((one) => guess.includes(one));
  return isAsGuessed ? shown : show(samples);
}
