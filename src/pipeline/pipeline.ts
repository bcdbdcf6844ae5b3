import type { Progress } from "../core/progress.ts";
import type { Isolation, Limits } from "../core/run.ts";
import type { Store } from "../store/store.ts";
import type { Dispatcher } from "./dispatcher.ts";

/** What every stage works with. */
export interface Pipeline {
  store: Store;
  dispatcher: Dispatcher;
  progress: Progress;
  /** The best that this machine has. Tests always run at this level. */
  isolation: Isolation;
  limits: Limits;
}

/** The limits as they bear on tests, which have time limits of their own: an agent's must not change a job's key. */
export function testLimits({ limits }: Pipeline): Limits {
  return { ...limits, seconds: 0 };
}
