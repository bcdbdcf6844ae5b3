import type { Task } from "../../../domain/task.ts";
import { filesOfTests } from "../../../execution/runners/test-ids.ts";
import type { AuditTools } from "../../auditing.ts";
import { fixWordsOf } from "../fix-words.ts";
import { testsGrader } from "../grader.ts";
import { missedTests } from "../judge-tests.ts";
import { type FixKey, type FixSubmission, ProvedKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";

/** Whether the task's grader would pass a patch. Most patches tried here fail a fail-to-pass test, so those run first. */
export async function resolvesTask(
  task: Task<FixKey>,
  patch: string | null,
  tools: AuditTools<FixKey, FixSubmission>,
): Promise<boolean> {
  if (task.grader !== testsGrader.name) return (await tools.grade(task, { patch })).score === 1;
  const key = ProvedKey.parse(task.key);
  const plan = { ...key.plan, files: key.firstFiles ?? filesOfTests(key.failToPass, key.plan.files) };
  const result = await runSubmission({ ...task, key: { ...key, plan, planted: [] } }, { patch }, tools);
  if ("refusal" in result) return false;
  const missed = missedTests({ ...key, fixWords: await fixWordsOf(task, key.failToPass, tools) }, result.run);
  if (key.failToPass.some((id) => missed.has(id))) return false;
  return (await tools.grade({ ...task, key: { ...task.key, firstFiles: undefined } }, { patch })).score === 1;
}
