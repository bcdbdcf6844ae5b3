import type { Progress } from "../domain/progress.ts";
import type { Isolation, Limits } from "../domain/run.ts";
import type { Ledger } from "../models/ledger.ts";
import type { PrepareSettings, Settings } from "../settings/settings.ts";
import type { Store } from "../store/store.ts";
import type { Dispatcher } from "./dispatcher.ts";

/** What a command's jobs run under. It is part of the key of every proof, check and grade. */
export interface JobConditions {
  /** The strongest isolation that this machine has. Tests always run at this level. */
  isolation: Isolation;
  limits: Limits;
  /** The hash of the host folders that tests may read. */
  mounts: string;
}

/** What the execution of any plan works with. */
export interface Pipeline extends JobConditions {
  store: Store;
  dispatcher: Dispatcher;
  progress: Progress;
  ledger: Ledger;
  /** Aborted when the whole command must stop. */
  signal: AbortSignal;
  settings: PrepareSettings;
  /** As the user gave them, for a kind to take its own from. */
  allSettings: Settings;
}

/** The conditions that tests run under. They have time limits of their own, so an agent's is left out of their key. */
export function testConditions({ isolation, limits, mounts }: JobConditions) {
  return { isolation, mounts, limits: { ...limits, seconds: 0 } };
}
