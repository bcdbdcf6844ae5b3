import { hostname } from "node:os";
import { z } from "zod";
import type { Grade } from "../../domain/grade.ts";
import { named } from "../../domain/named.ts";
import { Isolation, Limits } from "../../domain/run.ts";
import { Task } from "../../domain/task.ts";
import type { GoldMemory } from "../../kinds/grading.ts";
import type { Kind } from "../../kinds/kind.ts";
import { CacheNotes } from "../../system/cache-notes.ts";

const TRUSTED_MS = 60 * 60 * 1000;

export const GoldConditions = z.object({ task: Task, isolation: Isolation, limits: Limits });
export type GoldConditions = z.infer<typeof GoldConditions>;

/** `at` is in milliseconds since 1970. */
const Pass = z.object({ at: z.number(), tests: z.array(z.string()) });

/** Remembers the tasks whose reference solution (gold) has passed on this machine. */
export class GoldPasses {
  /** The hashes of the tasks whose gold has passed in this command. */
  readonly inThisCommand = new Set<string>();
  private readonly notes: CacheNotes<z.infer<typeof Pass>>;

  constructor(
    cache: string,
    private readonly kinds: Kind[],
    /** What the tests see of the machine, beside the task's environment. */
    private readonly system: { mounts: string[]; imageId: string | undefined },
  ) {
    this.notes = new CacheNotes(cache, "gold", Pass);
  }

  async note(conditions: GoldConditions, hasPassed: boolean): Promise<void> {
    const subject = this.subjectOf(conditions);
    if (!subject) return;
    const { key, tests } = subject;
    await (hasPassed ? this.notes.write(key, { at: Date.now(), tests }) : this.notes.remove(key));
  }

  /** Whether gold has passed within the last hour, in any command, with nothing that the user can have changed since. */
  async isRecent(conditions: GoldConditions): Promise<boolean> {
    const subject = this.subjectOf(conditions);
    const pass = subject && (await this.notes.read(subject.key));
    if (!pass || Math.abs(Date.now() - pass.at) >= TRUSTED_MS) return false;
    const passed = new Set(pass.tests);
    return subject.tests.every((id) => passed.has(id));
  }

  /** Whether a failed grade can be laid to the submission without grading gold again. */
  async vouchFor(grade: Grade, conditions: GoldConditions): Promise<boolean> {
    return (this.memoryOf(conditions.task)?.isPlainFailure(grade) ?? false) && this.isRecent(conditions);
  }

  private memoryOf({ kind, grader }: Task): GoldMemory | undefined {
    return named(this.kinds, kind, "kind").graders.find(({ name }) => name === grader)?.goldMemory;
  }

  /** Undefined where no pass is remembered. That includes tests which can reach the user's files or servers. */
  private subjectOf({ task, isolation, limits }: GoldConditions): { key: unknown; tests: string[] } | undefined {
    const memory = this.memoryOf(task);
    const { mounts, imageId = "" } = this.system;
    if (!memory || isolation !== "sandbox" || mounts.length > 0) return undefined;
    const { setup, tests } = memory.demandsOf(task.key);
    return { key: [hostname(), imageId, task.grader, task.base, task.environment, setup, limits], tests };
  }
}
