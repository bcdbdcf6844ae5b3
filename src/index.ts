import type { Scaffold } from "./agents/agent.ts";
import { commandScaffold } from "./agents/command.ts";
import { customEcosystem } from "./execution/ecosystems/custom.ts";
import { nodeEcosystem } from "./execution/ecosystems/node/node.ts";
import { pythonEcosystem } from "./execution/ecosystems/python/python.ts";
import { jest } from "./execution/runners/jest.ts";
import { junit } from "./execution/runners/junit.ts";
import { mocha } from "./execution/runners/mocha.ts";
import { nodeTest } from "./execution/runners/node-test.ts";
import { pytest } from "./execution/runners/pytest.ts";
import { vitest } from "./execution/runners/vitest.ts";
import { fix } from "./kinds/fix/fix.ts";
import type { Survey } from "./kinds/fix/survey.ts";
import type { Kind } from "./kinds/kind.ts";
import { Bench, type Options, type Parts } from "./library/bench.ts";
import { type BuildOptions, build } from "./library/build.ts";
import { type Exported, type ExportOptions, exportBenchmark } from "./library/export.ts";
import { type GradeOptions, grade } from "./library/grade.ts";
import type { SourceOptions } from "./library/read-source.ts";
import { report } from "./library/report.ts";
import { type RunOptions, run } from "./library/run.ts";
import { survey } from "./library/survey.ts";
import { listTasks, showTask, type TaskDetail, type TaskList } from "./library/tasks.ts";
import { type Tried, type TryOptions, tryRepository } from "./library/try.ts";
import type { Report } from "./report/report.ts";

export type { Agent, AgentContext } from "./agents/agent.ts";
export { Fault, UserError } from "./core/errors.ts";
export type { ProgressEvent } from "./core/progress.ts";
export { readSettings } from "./core/read-settings.ts";
export type { SettingsInput } from "./core/settings.ts";
export type {
  BuildOptions,
  Exported,
  ExportOptions,
  GradeOptions,
  Kind,
  Report,
  RunOptions,
  Scaffold,
  SourceOptions,
  Survey,
  TaskDetail,
  TaskList,
  Tried,
  TryOptions,
};

const builtIn: Parts = {
  kinds: [fix],
  scaffolds: [commandScaffold],
  runners: [pytest, vitest, jest, mocha, nodeTest, junit],
  ecosystems: (cache, signal) => [pythonEcosystem(cache, signal), nodeEcosystem(cache, signal), customEcosystem],
};

export interface RepotrialOptions extends Options {
  /** Kinds of task and ways to start agents, beside the built-in ones. */
  kinds?: Kind[];
  scaffolds?: Scaffold[];
}

/** The library. Each method is the command of the same name, and returns the document that `--json` prints. */
export class Repotrial implements Disposable {
  readonly #bench: Bench;

  constructor({ kinds = [], scaffolds = [], ...options }: RepotrialOptions = {}) {
    const parts = { ...builtIn, kinds: [...builtIn.kinds, ...kinds], scaffolds: [...builtIn.scaffolds, ...scaffolds] };
    this.#bench = new Bench(parts, options);
  }

  try(repository = ".", options: TryOptions = {}): Promise<Tried> {
    return tryRepository(this.#bench, repository, options);
  }

  survey(repository = ".", options: SourceOptions = {}): Promise<Survey> {
    return survey(this.#bench, repository, options);
  }

  build(repository = ".", options: BuildOptions = {}): Promise<TaskList> {
    return build(this.#bench, repository, options);
  }

  async tasks(benchmark: string): Promise<TaskList> {
    return listTasks(this.#bench.benchmark(benchmark));
  }

  /** One task or dropped candidate in full, by its id or by the start of its change's hash. */
  task(benchmark: string, id: string): Promise<TaskDetail> {
    return showTask(this.#bench, benchmark, id);
  }

  run(benchmarks: string | string[], options: RunOptions): Promise<Report> {
    return run(this.#bench, [benchmarks].flat(), options);
  }

  grade(benchmark: string, options: GradeOptions): Promise<Report> {
    return grade(this.#bench, benchmark, options);
  }

  async report(benchmarks: string | string[] = []): Promise<Report> {
    return report(this.#bench, [benchmarks].flat());
  }

  export(benchmark: string, options: ExportOptions): Promise<Exported> {
    return exportBenchmark(this.#bench, benchmark, options);
  }

  close(): void {
    this.#bench.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
