import { firstLine } from "../../common/lines.ts";
import { Fault } from "../../domain/errors.ts";
import { fileOf } from "../../execution/runners/test-ids.ts";
import type { Grader } from "../kind.ts";
import { fixWordsOf } from "./fix-words.ts";
import { goldMemory } from "./gold-memory.ts";
import { type FixKey, type FixSubmission, ProvedKey } from "./key.ts";
import { countsOf } from "./metrics.ts";
import { runSubmission } from "./run-submission.ts";
import { type FinalRun, judgeWithRetry } from "./second-run.ts";
import { verdictOf } from "./verdict.ts";

const STOPPED_EARLY = "Only the test files that the change affects were run, since a fail-to-pass test failed.";

/** A task is resolved if every fail-to-pass test and every pass-to-pass test was seen to pass. */
export const testsGrader: Grader<FixKey, FixSubmission> = {
  name: "tests",
  version: 5,
  runsTests: true,
  goldMemory,

  async grade(storedTask, submission, tools) {
    const provedKey = ProvedKey.parse(storedTask.key);
    const key = { ...provedKey, fixWords: await fixWordsOf(storedTask, provedKey.failToPass, tools) };
    const task = { ...storedTask, key };
    const first = await runSubmission(task, submission, tools, { stopsEarly: true });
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
      const again = { ...task, key: { ...key, planted } };
      const result = await runSubmission(again, submission, tools, { timeFactor: 2, files });
      if ("refusal" in result) throw new Fault("broken-task", "The patch applied only once.", { log: result.refusal });
      isMasked = result.isMasked;
      return result.run;
    };
    const { files } = first.run;
    const runGold = (planted: string[]) =>
      runSubmission({ ...task, key: { ...key, planted } }, { patch: key.patch }, tools, { timeFactor: 2, files });

    // A test that was not run is neither kept nor broken.
    const hasStoppedEarly = files.length < key.plan.files.length;
    const wasRun = (id: string) => first.run.results.has(id) || files.includes(fileOf(id));
    const expected = hasStoppedEarly ? { ...key, passToPass: key.passToPass.filter(wasRun) } : key;
    // Validation has shown that the tests fail without an edit, so an empty patch gets no second run.
    let settled: FinalRun =
      first.empty || hasStoppedEarly
        ? { run: first.run, verdict: verdictOf(expected, first.run), notes: [] }
        : await judgeWithRetry(key, first.run, (some) => runAgain(key.planted, some));
    const notes = [...first.notes, ...settled.notes, ...(hasStoppedEarly && !first.empty ? [STOPPED_EARLY] : [])];

    if (settled.verdict.score === 1 && isMasked) {
      // Planted tests may have hidden a failure, so run without them. The pass-to-pass tests have already passed.
      const failToPassOnly = { ...key, passToPass: [] };
      const unplanted = await judgeWithRetry(failToPassOnly, await runAgain([]), (some) => runAgain([], some));
      // They may have hidden the same failure from the proof.
      const gold = unplanted.verdict.reason === "runner-error" ? await runGold([]) : undefined;
      const isUsual = gold !== undefined && "run" in gold && gold.run.errors.length > 0;
      if (unplanted.verdict.score === 0 && !isUsual)
        settled = { ...unplanted, verdict: verdictOf(key, unplanted.run, key.passToPass) };
    }
    const { run, verdict } = settled;

    // An inconclusive run may be our failure. It counts against the submission only if the real fix passes here.
    const isInconclusive = run.cutShort || run.slow || verdict.reason.startsWith("runner-");
    if (verdict.score === 0 && isInconclusive && submission.patch !== key.patch) {
      const gold = await runGold(key.planted);
      if ("refusal" in gold || verdictOf(expected, gold.run).score === 0) {
        const log = "run" in gold ? gold.run.log : gold.refusal;
        throw new Fault("gold-fails", "The tests gave no full report, and the real fix fails here too.", { log });
      }
    }
    const reason = first.empty && verdict.score === 0 ? "empty-patch" : verdict.reason;
    return { grader: "tests", ...verdict, reason, notes, marks: first.marks, log: await tools.blobs.put(run.log) };
  },
};
