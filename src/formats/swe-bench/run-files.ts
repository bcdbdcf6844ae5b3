import type { Attempt } from "../../domain/attempt.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { Grade } from "../../domain/grade.ts";
import type { Task } from "../../domain/task.ts";
import { FixKey, FixSubmission } from "../../kinds/fix/key.ts";
import { OFFICIAL, OfficialKey } from "./key.ts";
import { failureHintIn } from "./logs/failure-hints.ts";
import { MARKERS, TIMED_OUT } from "./logs/read-log.ts";
import type { Sorted } from "./logs/rules.ts";
import { LOG_FILES } from "./saved-logs.ts";
import { withExitCode } from "./script.ts";
import { verdictOn } from "./verdict.ts";

type Outcome = "incomplete" | "empty_patch" | "error" | "resolved" | "unresolved";

export interface InstanceFiles {
  id: string;
  outcome: Outcome;
  trouble?: ReturnType<typeof failureHintIn>;
  /** By their names in the instance's folder. */
  files: Record<string, string | Buffer>;
}

export const asJson = (value: unknown) => `${JSON.stringify(value, null, 4)}\n`;

/** What the official harness would have written for an attempt. Beside that, `status_map.json` has what the parser read. */
export async function instanceFiles(task: Task, attempt: Attempt | undefined, blobs: Blobs): Promise<InstanceFiles> {
  const { id } = task;
  const [grade] = attempt?.grades ?? [];
  if (!attempt || grade?.reason === "not-submitted") return { id, outcome: "incomplete", files: {} };
  if (grade?.reason === "empty-patch") return { id, outcome: "empty_patch", files: {} };
  const text = async (blob: string | null | undefined) => (blob ? `${await blobs.get(blob)}` : "");
  const log = await text(grade?.log ?? attempt.error?.log);
  const patch = attempt.work && FixSubmission.parse(attempt.work.submission).patch;
  const files: InstanceFiles["files"] = patch ? { [LOG_FILES.patch]: await blobs.get(patch) } : {};
  const trouble = failureHintIn(log);
  const isUnapplied = grade?.reason === "patch-did-not-apply" && !log.includes(MARKERS.start);
  if (!grade || isUnapplied) {
    files[LOG_FILES.harness] = `${attempt.error?.message ?? `${MARKERS.notApplied}:`}\n${log}`;
    return { id, outcome: "error", trouble, files };
  }

  files[LOG_FILES.output] = log;
  files[LOG_FILES.harness] = [MARKERS.applied, ...grade.notes, `Result for ${id}: ${grade.reason}\n`].join("\n");
  const key = task.grader === OFFICIAL ? OfficialKey.parse(task.key) : undefined;
  const verdict = key && verdictOn(log, id, key);
  if (key?.script) files["eval.sh"] = withExitCode(await text(key.script));
  if (verdict) files["status_map.json"] = asJson(Object.fromEntries(verdict.statuses));
  if (verdict?.invalid && TIMED_OUT.test(log)) return { id, outcome: "error", trouble, files };

  const { failToPass, passToPass } = verdict ?? listsIn(grade, FixKey.parse(task.key));
  const nothing = { success: [], failure: [] };
  const report = {
    patch_is_None: false,
    patch_exists: true,
    patch_successfully_applied: !verdict?.invalid,
    resolved: grade.score === 1,
    infra_failure: Boolean(verdict?.invalid && trouble?.isOfEnvironment),
    ...(verdict?.invalid
      ? { infra_failure_reason: trouble?.reason }
      : {
          tests_status: {
            FAIL_TO_PASS: failToPass,
            PASS_TO_PASS: passToPass,
            FAIL_TO_FAIL: nothing,
            PASS_TO_FAIL: nothing,
          },
        }),
  };
  files["report.json"] = asJson({ [id]: report });
  return report.resolved ? { id, outcome: "resolved", files } : { id, outcome: "unresolved", trouble, files };
}

/** The grade of a mined task lists every test that ran and did not pass. One that stopped early names none that did. */
function listsIn({ checks, counts }: Grade, key: FixKey): { failToPass: Sorted; passToPass: Sorted } {
  const missed = new Set(checks.flatMap(({ label, result }) => (result === "missed" ? label : [])));
  const sorted = (ids: string[]) => ({
    success: ids.filter((id) => !missed.has(id)),
    failure: ids.filter((id) => missed.has(id)),
  });
  const hasStoppedEarly = (counts.passToPass ?? key.passToPass.length) < key.passToPass.length;
  const passToPass = key.passToPass.filter((id) => !hasStoppedEarly || missed.has(id));
  return { failToPass: sorted(key.failToPass), passToPass: sorted(passToPass) };
}

/** The official summary of a run. */
export function runReport(instances: Omit<InstanceFiles, "files">[]): object {
  const sorted = instances.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const ids = (...outcomes: Outcome[]) => sorted.flatMap(({ id, outcome }) => (outcomes.includes(outcome) ? id : []));
  const withTrouble = (isOfEnvironment: boolean) =>
    sorted.flatMap(({ id, trouble }) => (trouble?.isOfEnvironment === isOfEnvironment ? id : []));
  const lists = Object.entries({
    submitted: ids("empty_patch", "error", "resolved", "unresolved"),
    completed: ids("resolved", "unresolved"),
    resolved: ids("resolved"),
    unresolved: ids("unresolved"),
    infra_failure: withTrouble(true),
    ambiguous_failure: withTrouble(false),
    empty_patch: ids("empty_patch"),
    error: ids("error"),
  });
  return {
    total_instances: instances.length,
    ...Object.fromEntries(lists.map(([name, list]) => [`${name}_instances`, list.length])),
    incomplete_ids: ids("incomplete"),
    ...Object.fromEntries(lists.map(([name, list]) => [`${name}_ids`, list])),
    failure_reasons: Object.fromEntries(sorted.flatMap(({ id, trouble }) => (trouble ? [[id, trouble.reason]] : []))),
    schema_version: 2,
  };
}
