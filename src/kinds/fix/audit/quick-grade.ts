import type { Task } from "../../../core/task.ts";
import type { AuditTools } from "../../audit.ts";
import { testsGrader } from "../grader.ts";
import { type FixKey, type FixSubmission, ProvedKey } from "../key.ts";
import { runSubmission } from "../run-submission.ts";

/** Whether the task's grader would pass a patch. Most that are tried fail the fix's own tests, so those run first, alone. */
export async function resolves(
  task: Task<FixKey>,
  patch: string | null,
  tools: AuditTools<FixKey, FixSubmission>,
): Promise<boolean> {
  if (task.grader === testsGrader.name) {
    const key = ProvedKey.parse(task.key);
    const files = key.plan.files.filter((file) => key.failToPass.some((id) => id.startsWith(file)));
    const isNamed = key.failToPass.every((id) => files.some((file) => id.startsWith(file)));
    const plan = isNamed ? { ...key.plan, files } : key.plan;
    const ran = await runSubmission({ ...task, key: { ...key, plan, planted: [] } }, { patch }, tools);
    if ("refusal" in ran || !key.failToPass.every((id) => ran.run.passed(id))) return false;
  }
  return (await tools.grade(task, { patch })).score === 1;
}
