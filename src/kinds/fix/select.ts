import { type Dropped, unfit } from "../../domain/dropped.ts";
import type { Task } from "../../domain/task.ts";
import { familyOf } from "../../execution/validation/evidence.ts";
import { type FixKey, ProvedKey } from "./key.ts";

/** Keeps one of each set of equal changes, and takes a test that wavered in any proof out of every task's guards. */
export function selectFixes(given: Task<FixKey>[]): { tasks: Task<ProvedKey>[]; dropped: Dropped[] } {
  const proved = given.map((task) => ({ ...task, key: ProvedKey.parse(task.key) }));
  const unstable = new Set(proved.flatMap(({ key }) => key.unstable));
  const kept = new Map<string, Task<ProvedKey>>();
  const dropped: Dropped[] = [];
  for (const task of proved) {
    const { key, change } = task;
    const twin = kept.get(key.edits);
    if (twin) {
      const message = `It makes the same edits as ${twin.id}.`;
      dropped.push({ ...unfit({ change, subject: key.subject }, "duplicate", message), log: key.patch });
    } else {
      const passToPass = key.passToPass.filter((id) => !unstable.has(familyOf(id)));
      // The grader must not take one of these for a new case of its function.
      const removed = key.passToPass.map(familyOf).filter((family) => unstable.has(family));
      const own = [...new Set([...key.unstable, ...removed])];
      kept.set(key.edits, { ...task, key: { ...key, passToPass, unstable: own } });
    }
  }
  return { tasks: [...kept.values()], dropped };
}
