import { INTERNAL_TASK_STEPS } from "../../agents/loop/internal-task.ts";
import { count } from "../../common/words.ts";
import { NO_TOKENS } from "../../domain/usage.ts";
import { isChore } from "../../repository/history/bug-fix.ts";
import { looksLikePatch } from "../../repository/patches/repair-patch.ts";
import { holdsWork } from "../../repository/trees/holds-work.ts";
import type { Kind } from "../kind.ts";
import { addTests } from "./added-tests/add-tests.ts";
import { blameCheck } from "./audit/attempts/blame.ts";
import { sharedFailureOf } from "./audit/attempts/shared-failure.ts";
import { briefCheck } from "./audit/brief.ts";
import { cleanBrief } from "./audit/cleaning/clean-brief.ts";
import { declarationsCheck, helperCheck } from "./audit/controls/controls.ts";
import { flakinessCheck } from "./audit/flakiness.ts";
import { modelCheck } from "./audit/model-check.ts";
import { stateRequirements } from "./audit/requirements/state-requirements.ts";
import { reviseBrief, rewriteBrief } from "./audit/rewrite-brief.ts";
import { unfairCheck } from "./audit/unfair.ts";
import { weakTestsCheck } from "./audit/weak.ts";
import { FixCandidate } from "./candidate.ts";
import { fixCandidates } from "./candidates.ts";
import { contentOf } from "./content.ts";
import { diagnose } from "./diagnosis/diagnose.ts";
import { extentOf } from "./extent.ts";
import { testsGrader } from "./grader.ts";
import { sizeCheck } from "./hard.ts";
import { FixKey, FixSubmission, ProvedKey } from "./key.ts";
import { acceptanceJudge, modelJudge } from "./mergeable/judge.ts";
import { mergeChecks } from "./mergeable/mergeable.ts";
import { countsOf, METRICS } from "./metrics.ts";
import { extractPatch } from "./patches/extract-patch.ts";
import { present } from "./present.ts";
import { profile } from "./profile.ts";
import { prove } from "./proof/prove.ts";
import { recovery } from "./repair/recovery.ts";
import { repairStep } from "./repair/repair.ts";
import { selectFixes } from "./select.ts";
import { fixProspect } from "./survey.ts";
import { analyse } from "./tables.ts";

/** A guess at what it takes a model to write a test, for dry runs. */
const WRITING_A_TEST = { ...NO_TOKENS, calls: INTERNAL_TASK_STEPS, input: 200_000, output: 6000 };

/** Resolve a described problem so that hidden tests pass, after SWE-bench. */
export const fix: Kind<FixCandidate, FixKey, FixSubmission> = {
  name: "fix",
  version: 7,
  metrics: METRICS,
  schemas: { candidate: FixCandidate, key: FixKey, submission: FixSubmission },
  sources: [
    { name: "tested", needs: [] },
    { name: "untested", needs: ["model"] },
    // A joined task that is not hard yields to its parts in every usual run, so its proof would be wasted.
    { name: "joined", needs: [], isDefault: () => false },
    { name: "large", needs: [], isDefault: ({ limit }) => !Number.isFinite(limit), isExtra: true },
  ],
  steps: [repairStep],
  prospect: (_source, _paths, survey) => fixProspect(survey),
  candidates: fixCandidates,
  isUnlikely: ({ subject, resolvesIssue }) => !resolvesIssue && isChore(subject),
  prove,
  provesGold: true,
  recovery,
  callsToProve: ({ writer }) => writer && WRITING_A_TEST,
  select: selectFixes,
  contentOf,
  checks: [
    briefCheck,
    sizeCheck,
    unfairCheck,
    declarationsCheck,
    helperCheck,
    flakinessCheck,
    weakTestsCheck,
    modelCheck,
    blameCheck,
  ],
  repairs: [cleanBrief, rewriteBrief, stateRequirements, reviseBrief, addTests],
  suspicionOf: sharedFailureOf,
  extentOf,
  controls: ({ patch }) => ({ gold: { patch }, none: { patch: null } }),

  instructions: {
    inWorkspace:
      "Make the change that is described below in this repository, by editing its files. Tests that you cannot see " +
      "will judge it, and what works now must go on working. The dependencies are installed, so you can run the " +
      "existing tests. Nobody can answer questions: decide for yourself, and finish the work.",
    byReply:
      "Make the change that is described below. Reply with a unified diff, as `git diff` prints it, " +
      "whose paths start at the repository's root.",
  },

  async collect({ edits, reply, shown }, blobs) {
    // An agent may answer with a patch, if it left nothing behind but a log or notes.
    const patchInReply = holdsWork(edits) ? "" : extractPatch(reply);
    const patch = looksLikePatch(patchInReply) ? patchInReply : edits;
    return { patch: patch.length > 0 ? await blobs.put(patch) : null, ...(shown && { shown }) };
  },

  patchesOf: (key, { patch }) => ({ submitted: patch, reference: key.patch }),

  graders: [testsGrader],
  assessors: [mergeChecks, acceptanceJudge],
  modelJudge,
  countsOfNothing: (key) => countsOf(key, 0, 0, 0),
  diagnose,
  analyse,
  profile,
  present,
  differences: [
    "The prompt is repotrial's own.",
    "Tokens are estimated from bytes, and not counted by a model's tokenizer.",
    "BM25 is our own, with Lucene's analysis and Pyserini's parameters. It reads the repository's main language, not only Python.",
    "A reply's patch is repaired by our rules.",
  ],

  presentKey: async (key, blobs) => ({
    "Tests that must start to pass": key.failToPass.join("\n"),
    "Pass-to-pass tests": count(key.passToPass.length, "test"),
    "Tests left out": ProvedKey.shape.leftOut
      .parse(key.leftOut)
      .map(({ id, reason }) => `${id} ${reason}`)
      .join("\n"),
    "The real fix": (await blobs.get(key.patch)).toString(),
    "The hidden tests": (await blobs.get(key.testPatch)).toString(),
  }),
  presentSubmission: async ({ patch }, blobs) => (patch ? (await blobs.get(patch)).toString() : ""),
};
