import { firstLine } from "../../common/lines.ts";
import { Fault } from "../../domain/errors.ts";
import type { Grader } from "../kind.ts";
import { fixWordsOf } from "./fix-words.ts";
import { type FixKey, type FixSubmission, ProvedKey } from "./key.ts";
import { countsOf } from "./metrics.ts";
import { runSubmission } from "./run-submission.ts";
import { type FinalRun, judgeWithRetry } from "./second-run.ts";
import { verdictOf } from "./verdict.ts";

/** A task is resolved if every fail-to-pass test and every pass-to-pass test was seen to pass. */
export const testsGrader: Grader<FixKey, FixSubmission> = {
  name: "tests",
  version: 5,
  runsTests: true,

  async grade(storedTask, submission, tools) {
    const provedKey = ProvedKey.parse(storedTask.key);
    const key = { ...provedKey, fixWords: await fixWordsOf(storedTask, provedKey.failToPass, tools) };
    const task = { ...storedTask, key };
    const first = await runSubmission(task, submission, tools);
    if ("refusal" in first) {
      const checks = [{ label: "the patch", result: "missed" as const, reason: firstLine(first.refusal) }];
      const log = await tools.blobs.put(first.refusal);
      return {
        grader: "tests",
        score: 0,
        reason: "patch-did-not-apply",
        counts: countsOf(key, 0, 0, 0),
        checks,
        notes: [],
        log,
      };
    }

    let { isMasked } = first;
    const runAgain = async (planted: string[], files?: string[]) => {
      const plan = { ...key.plan, files: files ?? key.plan.files };
      const again = { ...key, plan, planted: planted.filter((file) => !files || files.includes(file)) };
      const result = await runSubmission({ ...task, key: again }, submission, tools, 2);
      if ("refusal" in result) throw new Fault("broken-task", "The patch applied only once.", { log: result.refusal });
      isMasked = result.isMasked;
      return result.run;
    };
    // Validation has shown that the tests fail without an edit, so an empty patch gets no second run.
    let settled: FinalRun = first.empty
      ? { run: first.run, verdict: verdictOf(key, first.run), notes: [] }
      : await judgeWithRetry(key, first.run, (files) => runAgain(key.planted, files));
    const notes = [...first.notes, ...settled.notes];

    if (settled.verdict.score === 1 && isMasked) {
      // Planted tests may have hidden a failure, so run without them. The pass-to-pass tests have already passed.
      const failToPassOnly = { ...key, passToPass: [] };
      const unplanted = await judgeWithRetry(failToPassOnly, await runAgain([]), (files) => runAgain([], files));
      if (unplanted.verdict.score === 0)
        settled = { ...unplanted, verdict: verdictOf(key, unplanted.run, key.passToPass) };
    }
    const { run, verdict } = settled;

    // An inconclusive run may be our failure. It counts against the submission only if the real fix passes here.
    const isInconclusive = run.cutShort || run.slow || verdict.reason.startsWith("runner-");
    if (verdict.score === 0 && isInconclusive && submission.patch !== key.patch) {
      const gold = await runSubmission(task, { patch: key.patch }, tools, 2);
      if ("refusal" in gold || verdictOf(key, gold.run).score === 0) {
        const log = "run" in gold ? gold.run.log : gold.refusal;
        throw new Fault("gold-fails", "The tests gave no full report, and the real fix fails here too.", { log });
      }
    }
    const reason = first.empty && verdict.score === 0 ? "empty-patch" : verdict.reason;
    return { grader: "tests", ...verdict, reason, notes, marks: first.marks, log: await tools.blobs.put(run.log) };
  },
};
