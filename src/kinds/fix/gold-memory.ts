import { showsInterruption, showsTimeout } from "../../execution/runners/machine-trouble.ts";
import type { GoldMemory } from "../grading.ts";
import { type FixKey, ProvedKey } from "./key.ts";

export const goldMemory: GoldMemory<FixKey> = {
  isPlainFailure({ reason, counts: { fixed = 0, kept = 0, passToPass }, checks }) {
    if (reason === "empty-patch" || reason === "patch-did-not-apply") return true;
    const isRunnerSound = kept === passToPass && fixed + kept > 0;
    const mayBeMachine = checks.some((check) => showsTimeout(check.reason) || showsInterruption(check.reason));
    return reason === "tests-fail" && isRunnerSound && !mayBeMachine;
  },

  // A build takes tests off the lists after the proof. No failure of a pass-to-pass test is plain, so those need no note.
  demandsOf(key) {
    const { failToPass, passToPass: _kept, unstable: _flaky, leftOut: _others, ...setup } = ProvedKey.parse(key);
    return { setup, tests: failToPass };
  },
};
