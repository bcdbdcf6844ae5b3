import { type Dropped, unfit } from "../../domain/dropped.ts";
import type { Task } from "../../domain/task.ts";
import { familyOf } from "../../execution/validation/evidence.ts";
import { type FixKey, ProvedKey } from "./key.ts";

/** Keeps one of each set of equal changes. A test that was flaky for any task is taken out of all pass-to-pass lists. */
export function selectFixes(tasks: Task<FixKey>[]): { tasks: Task<ProvedKey>[]; dropped: Dropped[] } {
  const proved = tasks.map((task) => ({ ...task, key: ProvedKey.parse(task.key) }));
  const unstable = new Set(proved.flatMap(({ key }) => key.unstable));
  const kept = new Map<string, Task<ProvedKey>>();
  const dropped: Dropped[] = [];
  const standIns = new Map<string, string>();
  for (const task of proved) {
    const { key, change } = task;
    const duplicate = kept.get(key.edits);
    if (duplicate) {
      if (!task.parts) standIns.set(change, duplicate.change);
      const message = `It makes the same edits as ${duplicate.id}.`;
      dropped.push({ ...unfit({ change, subject: key.subject }, "duplicate", message), log: key.patch });
    } else {
      const passToPass = key.passToPass.filter((id) => !unstable.has(familyOf(id)));
      // The grader must not take one of these for a new case of its function.
      const removed = key.passToPass.map(familyOf).filter((family) => unstable.has(family));
      const flaky = [...new Set([...key.unstable, ...removed])];
      kept.set(key.edits, { ...task, key: { ...key, passToPass, unstable: flaky } });
    }
  }
  return { tasks: [...kept.values()].map((task) => withStandIns(task, standIns)), dropped };
}

/** Adds to a joined task's parts the changes that were kept in their place, so that it does not count beside those. */
function withStandIns(task: Task<ProvedKey>, standIns: Map<string, string>): Task<ProvedKey> {
  if (!task.parts) return task;
  return { ...task, parts: [...new Set([...task.parts, ...task.parts.flatMap((part) => standIns.get(part) ?? [])])] };
}
