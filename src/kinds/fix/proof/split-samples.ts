import { Drop } from "../../../execution/validation/drop.ts";
import type { Inspection } from "../../../execution/validation/inspect-change.ts";
import { isLikely, type SampleCandidate } from "../../../execution/validation/samples/layout.ts";
import { confirmSamples } from "../../../execution/validation/samples/probes.ts";
import type { ValidationRun } from "../../../execution/validation/validation-run.ts";
import type { Testbed } from "../../../execution/workspace/testbed.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";

export interface ValidatedChange {
  inspection: Inspection;
  validation: ValidationRun;
}

/**
 * Validates a change whose files may be samples (test data) and not source. `validate` does that for one choice of
 * samples, or throws a `Drop`. Telling a sample takes a working environment, so one is first found under a guess.
 */
export async function validateWithSamples(
  candidates: SampleCandidate[],
  validate: (samples: SampleCandidate[]) => Promise<ValidatedChange>,
  editor: TreeEditor,
  testbed: Testbed,
): Promise<ValidatedChange> {
  const certain = candidates.filter(({ doubt }) => !doubt);
  if (certain.length === candidates.length) return validate(candidates);

  let guess = candidates.filter(isLikely);
  const validated = await validate(guess).catch((error: unknown) => {
    if (!(error instanceof Drop) || error.cause !== "change") throw error;
    // The files in doubt may be the fix itself, or all that its tests have.
    guess = guess.length > certain.length ? certain : candidates;
    return validate(guess).catch((next: unknown) => Promise.reject(next instanceof Drop ? error : next));
  });
  const { environment, plan } = validated.validation;
  const run = (tree: string) => testbed.test(editor, tree, environment, plan);
  const samples = await confirmSamples(candidates, { editor, tree: validated.inspection.treeish, run });
  const isAsGuessed = samples.length === guess.length && samples.every((sample) => guess.includes(sample));
  return isAsGuessed ? validated : validate(samples);
}
