import type { Scaffold } from "./agents/agent.ts";
import { bareModelScaffold } from "./agents/bare-model.ts";
import { commandScaffold } from "./agents/command.ts";
import { loopScaffold } from "./agents/loop/loop.ts";
import { programScaffold } from "./agents/program-scaffold.ts";
import { aider } from "./agents/programs/aider.ts";
import { claudeCode } from "./agents/programs/claude-code.ts";
import { codex } from "./agents/programs/codex.ts";
import { cursor } from "./agents/programs/cursor.ts";
import { geminiCli } from "./agents/programs/gemini-cli.ts";
import { miniSweAgent } from "./agents/programs/mini-swe-agent.ts";
import { opencode } from "./agents/programs/opencode.ts";
import { openhands } from "./agents/programs/openhands.ts";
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
import { type Diagnosis, doctor } from "./library/doctor.ts";
import { type Exported, type ExportOptions, exportBenchmark } from "./library/export.ts";
import { type GradeOptions, grade } from "./library/grade.ts";
import { type ModelOptions, type OpenedModel, openModel } from "./library/open-model.ts";
import { type Plan, plan } from "./library/plan.ts";
import type { SourceOptions } from "./library/read-source.ts";
import { report } from "./library/report.ts";
import { type RunOptions, type RunResult, run } from "./library/run.ts";
import { survey } from "./library/survey.ts";
import { listTasks, showTask, type TaskDetail, type TaskList } from "./library/tasks.ts";
import { type Tried, type TryOptions, tryRepository } from "./library/try.ts";
import type { Report } from "./report/report.ts";

export type { Agent, AgentContext } from "./agents/agent.ts";
export { Fault, UserError } from "./core/errors.ts";
export type { ProgressEvent } from "./core/progress.ts";
export { readSettings } from "./core/read-settings.ts";
export type { SettingsInput } from "./core/settings.ts";
export type { TimedEvent, TranscriptEvent } from "./core/transcript.ts";
export type { Usage } from "./core/usage.ts";
export type {
  BuildOptions,
  Diagnosis,
  Exported,
  ExportOptions,
  GradeOptions,
  Kind,
  ModelOptions,
  OpenedModel,
  Plan,
  Report,
  RunOptions,
  RunResult,
  Scaffold,
  SourceOptions,
  Survey,
  TaskDetail,
  TaskList,
  Tried,
  TryOptions,
};

const programs = [claudeCode, codex, geminiCli, opencode, aider, miniSweAgent, openhands, cursor];

const builtIn: Parts = {
  kinds: [fix],
  scaffolds: [...programs.map(programScaffold), loopScaffold, bareModelScaffold, commandScaffold],
  programs,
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

  run(benchmarks: string | string[], options: RunOptions): Promise<RunResult> {
    return run(this.#bench, [benchmarks].flat(), options);
  }

  /** What `run` would do and cost: the command's `--dry-run`. */
  plan(benchmarks: string | string[], options: RunOptions): Promise<Plan> {
    return plan(this.#bench, [benchmarks].flat(), options);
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

  doctor(): Promise<Diagnosis> {
    return doctor(this.#bench);
  }

  /** A model to call directly, by any name that `--model` takes. */
  model(name: string, options: ModelOptions = {}): Promise<OpenedModel> {
    return openModel(this.#bench, name, options);
  }

  close(): void {
    this.#bench.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
