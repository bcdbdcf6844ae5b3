import type { Task } from "../domain/task.ts";

/** How far a run has come with what it set out to do, which decides how its scores may be tested. */
export interface RunProgress {
  /** The tasks that it set out to try and has not finished. */
  openTasks: Set<Task>;
  isUntilDecided: boolean;
  /** Its `setupId`, or those of the runs that it is made of. */
  setups: string[];
  /** The `setupId` of each run whose results chose the order of its tasks. */
  orderedBy: string[];
}

export const FINISHED: RunProgress = { openTasks: new Set(), isUntilDecided: false, setups: [], orderedBy: [] };

/** `unfinished`: it is under way or was cut short. `until-decided`: it was meant to stop once the answer is known. */
export type Stage = "finished" | "unfinished" | "until-decided";

export function joinProgress(parts: RunProgress[]): RunProgress {
  return {
    openTasks: new Set(parts.flatMap(({ openTasks }) => [...openTasks])),
    isUntilDecided: parts.some(({ isUntilDecided }) => isUntilDecided),
    setups: parts.flatMap(({ setups }) => setups),
    orderedBy: parts.flatMap(({ openTasks, orderedBy }) => (openTasks.size > 0 ? orderedBy : [])),
  };
}

export function stageOfRun({ isUntilDecided, openTasks }: RunProgress): Stage {
  if (isUntilDecided) return "until-decided";
  return openTasks.size > 0 ? "unfinished" : "finished";
}

export function isRepresentative({ openTasks, orderedBy }: RunProgress): boolean {
  return openTasks.size === 0 || orderedBy.length === 0;
}

export interface PairProgress {
  stage: Stage;
  /** They share fewer tasks than they set out to. */
  isPartial: boolean;
  /** False if their shared tasks were picked for telling agents apart. Scores and gaps are then not those of all tasks. */
  isRepresentative: boolean;
  /** The results of one picked the tasks of the other. No test holds on such tasks. */
  isCircular: boolean;
}

interface Side {
  progress: RunProgress;
  /** By the tasks that it has a score on. */
  counts: Map<Task, unknown>;
}

export function progressOfPair(one: Side, other: Side): PairProgress {
  const directions = [
    { own: one, rival: other },
    { own: other, rival: one },
  ];
  const partial = directions.filter(({ own, rival }) =>
    [...own.progress.openTasks].some((task) => rival.counts.has(task) || rival.progress.openTasks.has(task)),
  );
  const isUntilDecided = one.progress.isUntilDecided || other.progress.isUntilDecided;
  const stageIfFixed = partial.length > 0 ? "unfinished" : "finished";
  return {
    stage: isUntilDecided ? "until-decided" : stageIfFixed,
    isPartial: partial.length > 0,
    isRepresentative: isRepresentative(one.progress) && isRepresentative(other.progress),
    isCircular: partial.some(({ own, rival }) =>
      rival.progress.setups.some((id) => own.progress.orderedBy.includes(id)),
    ),
  };
}
