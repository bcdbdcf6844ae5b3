import { availableParallelism, homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Scaffold } from "../agents/agent.ts";
import type { Program } from "../agents/programs/program.ts";
import { chooseAmong } from "../common/suggest.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { Progress } from "../domain/progress.ts";
import type { Ecosystem } from "../execution/ecosystems/ecosystem.ts";
import type { Runner } from "../execution/runners/runner.ts";
import type { Format } from "../formats/format.ts";
import type { Kind } from "../kinds/kind.ts";
import { parseQueueAddress, type QueueAddress } from "../pipeline/queues/remote/address.ts";
import { CodeIndexes } from "../repository/code/index/code-indexes.ts";
import type { Forge } from "../repository/forges/forge.ts";
import { Settings, type SettingsInput } from "../settings/settings.ts";
import { settingsIssue } from "../settings/settings-issue.ts";
import { Store } from "../store/store.ts";

/** More than this starves the tests of a busy machine, and makes them flaky. */
const MAX_DEFAULT_JOBS = 8;

export interface Parts {
  kinds: Kind[];
  formats: Format[];
  scaffolds: Scaffold[];
  /** The agent programs among the scaffolds. */
  programs: Program[];
  runners: Runner[];
  forges: Forge[];
  /** A program has added kinds or agents, whose code exists only in this process. */
  isExtended?: boolean;
  ecosystems(cache: string, signal: AbortSignal | undefined): Ecosystem[];
}

export interface Options {
  /** Where results live. The default is `.repotrial` in the current folder. */
  store?: string | undefined;
  /** Where clones and environments live. The default is `$REPOTRIAL_CACHE`, else the user's cache folder. */
  cache?: string | undefined;
  /** The URL of a Valkey, Redis or PostgreSQL server. Jobs then go to the workers that are on it. */
  queue?: string | undefined;
  settings?: SettingsInput | undefined;
  /** The user did not choose the forge in the settings, as when they came with a repository. It is then sent no token. */
  isForgeForeign?: boolean | undefined;
  progress?: Progress | undefined;
  /** Aborting it stops the work, cleans up, and keeps all that was finished. */
  signal?: AbortSignal | undefined;
}

/** The places, settings and parts that all of the library's operations share. */
export class Context {
  readonly storeFolder: string;
  readonly cache: string;
  readonly queue: QueueAddress | undefined;
  readonly settings: Settings;
  readonly progress: Progress;
  readonly signal: AbortSignal | undefined;
  readonly isForgeForeign: boolean;
  readonly indexes: CodeIndexes;
  private opened: Store | undefined;

  constructor(
    readonly parts: Parts,
    options: Options,
  ) {
    const settings = Settings.safeParse(options.settings ?? {});
    if (!settings.success) {
      const { problem, guess } = settingsIssue(Settings, settings.error);
      throw new UserError("bad-settings", problem, `${guess}docs/settings.md lists every setting.`);
    }
    this.settings = settings.data;
    this.storeFolder = resolve(options.store ?? ".repotrial");
    this.cache = resolve(options.cache ?? (process.env.REPOTRIAL_CACHE || userCache()));
    this.queue = options.queue ? parseQueueAddress(options.queue) : undefined;
    this.progress = options.progress ?? (() => {});
    this.signal = options.signal;
    this.indexes = new CodeIndexes(this.cache, this.signal);
    this.isForgeForeign = options.isForgeForeign ?? false;
  }

  /** The store is made on first use, so that a command that only reads, or is refused, leaves nothing behind. */
  get store(): Store {
    this.opened ??= new Store(this.storeFolder);
    return this.opened;
  }

  /** How many jobs run at once on this machine. */
  jobsAtOnce(asked: number | undefined): number {
    return asked ?? this.settings.jobs ?? Math.min(availableParallelism(), MAX_DEFAULT_JOBS);
  }

  benchmarkNames(): string[] {
    return Store.exists(this.storeFolder) ? this.store.benchmarkNames() : [];
  }

  /** `NAME@N` is an earlier version. */
  benchmark(name: string): Benchmark {
    const names = this.benchmarkNames();
    const versioned = names.includes(name) ? null : /^(.+)@(\d{1,9})$/s.exec(name);
    const bare = versioned?.[1] ?? name;
    const version = versioned?.[2];
    if (names.includes(bare)) {
      const benchmark = this.store.benchmark(bare, version ? Number(version) : undefined);
      if (benchmark) return benchmark;
      const next = `Its versions are 1 to ${this.store.benchmark(bare)?.version}.`;
      throw new UserError("unknown-benchmark", `"${bare}" has no version ${version}.`, next);
    }
    const next = names.length > 0 ? chooseAmong(bare, names) : BUILD_ONE;
    throw new UserError("unknown-benchmark", `There is no benchmark "${name}" in ${this.storeFolder}.`, next);
  }

  close(): void {
    this.opened?.close();
    this.opened = undefined;
  }
}

export const BUILD_ONE = "Make one with `repotrial build`, or name the right folder with --store.";

function userCache(): string {
  const usual = join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  return join(process.env.XDG_CACHE_HOME || usual, "repotrial");
}
