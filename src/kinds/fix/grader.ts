import { Fault } from "../../core/errors.ts";
import { firstLine } from "../../core/words.ts";
import type { Grader } from "../kind.ts";
import { type FixKey, type FixSubmission, ProvedKey } from "./key.ts";
import { countsOf } from "./metrics.ts";
import { runSubmission } from "./run-submission.ts";
import { secondRunNote } from "./second-run.ts";
import { verdictOf } from "./verdict.ts";

const DOUBTFUL = ["guards-fail", "runner-error", "runner-subverted"];

/** Resolved means that every fail-to-pass test and every guard test was seen to pass. */
export const testsGrader: Grader<FixKey, FixSubmission> = {
  name: "tests",
  version: 3,
  runsTests: true,

  async grade(given, submission, tools) {
    const key = ProvedKey.parse(given.key);
    const task = { ...given, key };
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

    let { run, isMasked } = first;
    let verdict = verdictOf(key, run);
    const notes = [...first.notes];
    // A busy machine looks like a hang, and one guard in thousands may be unsteady. Neither is the agent's doing.
    if (verdict.score === 0 && (run.slow || DOUBTFUL.includes(verdict.reason))) {
      const second = await runSubmission(task, submission, tools, 2);
      if ("run" in second) {
        const missed = verdict.checks.flatMap(({ label, result }) => (result === "missed" ? [label] : []));
        const excused = key.passToPass.filter((id) => first.run.passed(id));
        ({ run, isMasked } = second);
        verdict = verdictOf(key, run, excused);
        if (verdict.score === 1) notes.push(secondRunNote(missed));
      }
    }

    if (verdict.score === 1 && isMasked) {
      const plain = await runSubmission({ ...task, key: { ...key, planted: [] } }, submission, tools, 2);
      if ("run" in plain) {
        // The guards have been seen to pass.
        verdict = verdictOf(key, plain.run, key.passToPass);
        if (verdict.score === 0) run = plain.run;
      }
    }

    // A run that says little may be our failure. It is the submission's only if the real fix passes here and now.
    const saysLittle = run.cutShort || run.slow || verdict.reason.startsWith("runner-");
    if (verdict.score === 0 && saysLittle && submission.patch !== key.patch) {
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
