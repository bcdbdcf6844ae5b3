import { hashData } from "../../../core/hash.ts";
import { some } from "../../../core/words.ts";
import type { Proved, Tools } from "../../kind.ts";
import { FixKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";
import { verdictOf } from "../verdict.ts";
import { Drop } from "./drop.ts";
import type { Trial } from "./trial.ts";

const MOST_ROUNDS = 4;

type Draft = Omit<Proved<unknown>, "key"> & {
  key: Pick<FixKey, "patch" | "testPatch" | "edits" | "subject" | "testFiles">;
};

/**
 * Grades `gold` and `none` on the task as it will be saved. Those two runs are evidence like any other,
 * and if they change the lists of tests, the changed task is graded again.
 */
export async function confirm(draft: Draft, trial: Trial, tools: Tools): Promise<Proved<FixKey>> {
  const { evidence } = trial;
  const shown = trial.lists().failToPass;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const lists = trial.lists();
    if (lists.failToPass.length === 0) break;
    const toleratesErrors = evidence.after.some(({ errors }) => errors.length > 0);
    const key = FixKey.parse(JSON.parse(JSON.stringify({ ...draft.key, ...lists, plan: trial.plan, toleratesErrors })));
    const task = { ...draft, key };

    const gold = await runSubmission(task, { patch: key.patch }, tools);
    const none = await runSubmission(task, { patch: null }, tools);
    if ("refusal" in gold || "refusal" in none) break;
    evidence.after.push(gold.run);
    evidence.before.push(none.run);
    const { failToPass, passToPass } = trial.lists();
    const isSettled = hashData([failToPass, passToPass]) === hashData([key.failToPass, key.passToPass]);
    if (isSettled && verdictOf(key, gold.run).score === 1 && verdictOf(key, none.run).score === 0) return task;
  }
  const log = [
    trial.log,
    "--- The last run with the fix",
    evidence.after.at(-1)?.log,
    ...(evidence.after.at(-1)?.problems() ?? []),
  ];
  throw new Drop(
    "unstable",
    `The tests did not give the same results on every run${shown.length > 0 ? `: ${some(shown)}` : ""}.`,
    log.join("\n"),
  );
}
