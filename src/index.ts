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
import { prAgent } from "./agents/programs/pr-agent.ts";
import { narrow, type TaskChoice } from "./benchmarks/choose-tasks.ts";
import { listTasks, type TaskList } from "./benchmarks/task-list.ts";
import { usingCache } from "./context/cache-lock.ts";
import { Context, type Options, type Parts } from "./context/context.ts";
import type { ModelOptions, OpenedModel } from "./context/open-model.ts";
import type { CommandLineDeclarations, KindCommandLine } from "./domain/command-line.ts";
import type { Label } from "./domain/label.ts";
import type { Merged } from "./domain/merged-labels.ts";
import { requireDistinct } from "./domain/named.ts";
import { CONTROLS } from "./domain/run.ts";
import { ecosystems, RUNNERS } from "./execution/built-in.ts";
import { atifFormat } from "./formats/atif/format.ts";
import { declareFormat, type Format, withGradersOf } from "./formats/format.ts";
import { harborFormat } from "./formats/harbor/format.ts";
import { sweBenchFormat } from "./formats/swe-bench/format.ts";
import { sweQaFormat } from "./formats/swe-qa/format.ts";
import { swrBenchFormat } from "./formats/swr-bench/format.ts";
import { baselines as fixBaselines } from "./kinds/fix/baselines/baselines.ts";
import { commandLine as fixCommandLine } from "./kinds/fix/command-line.ts";
import { fix } from "./kinds/fix/fix.ts";
import { surveyFixes } from "./kinds/fix/survey.ts";
import type { Kind } from "./kinds/kind.ts";
import { baselines as qaBaselines } from "./kinds/qa/baselines.ts";
import { commandLine as qaCommandLine } from "./kinds/qa/command-line.ts";
import { qa } from "./kinds/qa/qa.ts";
import { commandLine as reviewCommandLine } from "./kinds/review/command-line.ts";
import { review, baselines as reviewBaselines } from "./kinds/review/review.ts";
import type { Survey } from "./kinds/surveyor.ts";
import { type Audited, type AuditOptions, audit } from "./operations/audit.ts";
import { type BuildOptions, type Built, build } from "./operations/build.ts";
import { type Cleaned, type CleanOptions, clean } from "./operations/clean.ts";
import { type Diagnosis, doctor } from "./operations/doctor.ts";
import { type Exported, type ExportOptions, exportBenchmark } from "./operations/export.ts";
import { type GradeOptions, grade, planGrade } from "./operations/grade.ts";
import { type ImportOptions, importBenchmark } from "./operations/import.ts";
import { importLabels } from "./operations/import-labels.ts";
import { type InitChoice, type Initialized, type InitOptions, init } from "./operations/init.ts";
import { addLabel, type NewLabel, type Undo, undoLabel } from "./operations/label.ts";
import { openModel } from "./operations/model.ts";
import { type RenderOptions, render } from "./operations/render.ts";
import { report } from "./operations/report.ts";
import { plan, type RunOptions, run } from "./operations/run.ts";
import { changeRun, type RunChange, removeRun, runs } from "./operations/runs.ts";
import { type Searched, type SearchOptions, search } from "./operations/search.ts";
import { serveContainer } from "./operations/serve-container.ts";
import { survey } from "./operations/survey.ts";
import { showTask, type TaskDetail } from "./operations/tasks.ts";
import { type Tried, type TryOptions, tryRepository } from "./operations/try.ts";
import { type Viewer, viewerOf } from "./operations/view.ts";
import { type WorkerOptions, worker } from "./operations/worker.ts";
import type { Report } from "./report/document.ts";
import type { JudgePlan, Plan } from "./reporting/dry-run.ts";
import type { ReportOptions } from "./reporting/options.ts";
import type { RunList } from "./reporting/run-list.ts";
import type { RunResult } from "./reporting/run-result.ts";
import { github } from "./repository/forges/github/github.ts";
import { gitlab } from "./repository/forges/gitlab/gitlab.ts";
import type { SourceOptions } from "./sources/read-source.ts";

export type { Agent, AgentContext, ReplyContext } from "./agents/agent.ts";
export type { Block } from "./domain/block.ts";
export type { Dropped } from "./domain/dropped.ts";
export { Fault, UserError } from "./domain/errors.ts";
export type { Check, Grade } from "./domain/grade.ts";
export { type Metric, share } from "./domain/metric.ts";
export type { ProgressEvent } from "./domain/progress.ts";
export type { Table } from "./domain/table.ts";
export type { Task } from "./domain/task.ts";
export type { TimedEvent, TranscriptEvent } from "./domain/transcript.ts";
export type { Usage } from "./domain/usage.ts";
export { type Evaluation, readEvaluation } from "./formats/swr-bench/evaluation.ts";
export type { Candidate, Grader, Source, Tools } from "./kinds/kind.ts";
export { readSettings } from "./settings/read-settings.ts";
export { saveFallbacks } from "./settings/save-fallbacks.ts";
export type { SettingsInput } from "./settings/settings.ts";
export type {
  Audited,
  AuditOptions,
  BuildOptions,
  Built,
  Cleaned,
  CleanOptions,
  Diagnosis,
  Exported,
  ExportOptions,
  GradeOptions,
  ImportOptions,
  InitChoice,
  Initialized,
  InitOptions,
  JudgePlan,
  Kind,
  Label,
  Merged,
  ModelOptions,
  NewLabel,
  OpenedModel,
  Plan,
  RenderOptions,
  Report,
  ReportOptions,
  RunChange,
  RunList,
  RunOptions,
  RunResult,
  Scaffold,
  Searched,
  SearchOptions,
  SourceOptions,
  Survey,
  TaskChoice,
  TaskDetail,
  TaskList,
  Tried,
  TryOptions,
  Undo,
  Viewer,
  WorkerOptions,
};

/** The first kind is the default. */
const builtInKinds: { kind: Kind; baselines: Scaffold[]; commandLine: KindCommandLine }[] = [
  { kind: fix, baselines: fixBaselines, commandLine: fixCommandLine },
  { kind: review, baselines: reviewBaselines, commandLine: reviewCommandLine },
  { kind: qa, baselines: qaBaselines, commandLine: qaCommandLine },
];
const formats: Format[] = [sweBenchFormat, swrBenchFormat, sweQaFormat, harborFormat, atifFormat];
const programs = [claudeCode, codex, geminiCli, opencode, aider, miniSweAgent, openhands, cursor, prAgent];

const builtIn: Parts = {
  kinds: builtInKinds.map(({ kind }) => withGradersOf(formats, kind)),
  formats,
  forges: [github, gitlab],
  scaffolds: [
    ...programs.map(programScaffold),
    loopScaffold,
    bareModelScaffold,
    commandScaffold,
    ...new Set(builtInKinds.flatMap(({ baselines }) => baselines)),
  ],
  programs,
  runners: RUNNERS,
  ecosystems,
};

const commandLineDeclarations: CommandLineDeclarations = {
  kinds: builtInKinds.map(({ kind, commandLine }) => ({
    ...commandLine,
    name: kind.name,
    sources: kind.sources?.map(({ name }) => name) ?? [],
  })),
  formats: formats.map(declareFormat),
  forges: builtIn.forges.map(({ name }) => name),
};

export interface RepotrialOptions extends Options {
  /** Kinds of task and ways to start agents, beside the built-in ones. */
  kinds?: Kind[];
  scaffolds?: Scaffold[];
}

/** The library. Each method is the command of the same name, and returns the document that `--json` prints. */
export class Repotrial implements Disposable {
  /** @internal All that the command line knows of kinds, formats and forges. */
  static readonly commandLineDeclarations = commandLineDeclarations;

  /** @internal What runs inside our own container. */
  static serveContainer(): Promise<void> {
    return serveContainer(builtIn);
  }

  readonly #context: Context;

  constructor({ kinds = [], scaffolds = [], ...options }: RepotrialOptions = {}) {
    const parts = {
      ...builtIn,
      kinds: [...builtIn.kinds, ...kinds],
      scaffolds: [...builtIn.scaffolds, ...scaffolds],
      isExtended: kinds.length + scaffolds.length > 0,
    };
    requireDistinct(parts.kinds, "kind");
    requireDistinct([...CONTROLS.map((name) => ({ name })), ...parts.scaffolds], "agent");
    this.#context = new Context(parts, options);
  }

  try(repository = ".", options: TryOptions = {}): Promise<Tried> {
    return usingCache(this.#context, () => tryRepository(this.#context, repository, options, surveyFixes));
  }

  init(repository = ".", options: InitOptions = {}): Promise<Initialized> {
    return usingCache(this.#context, () => init(this.#context, repository, options, surveyFixes));
  }

  survey(repository = ".", options: SourceOptions = {}): Promise<Survey> {
    return usingCache(this.#context, () => survey(this.#context, repository, options, surveyFixes));
  }

  build(repository = ".", options: BuildOptions = {}): Promise<Built> {
    return usingCache(this.#context, () => build(this.#context, repository, options));
  }

  /** `source` is a file or a folder, a dataset on the Hugging Face Hub, or a set's name such as `verified`. */
  import(source: string, options: ImportOptions = {}): Promise<TaskList> {
    return usingCache(this.#context, () => importBenchmark(this.#context, source, options));
  }

  async tasks(name: string, choice: TaskChoice = {}): Promise<TaskList> {
    const benchmark = this.#context.benchmark(name);
    const [chosen] = await narrow(this.#context, [benchmark], {
      ...choice,
      only: choice.only ?? "all",
      withOverlap: true,
    });
    return listTasks(this.#context, benchmark, chosen?.tasks);
  }

  audit(benchmark: string, options: AuditOptions = {}): Promise<Audited> {
    return usingCache(this.#context, () => audit(this.#context, benchmark, options));
  }

  /** One task or dropped candidate in full, by its id or by the start of its change's hash. */
  task(benchmark: string, id: string): Promise<TaskDetail> {
    return showTask(this.#context, benchmark, id);
  }

  run(benchmarks: string | string[], options: RunOptions): Promise<RunResult> {
    return usingCache(this.#context, () => run(this.#context, [benchmarks].flat(), options));
  }

  /** What `run` would do and cost: the command's `--dry-run`. */
  plan(benchmarks: string | string[], options: RunOptions): Promise<Plan> {
    return plan(this.#context, [benchmarks].flat(), options);
  }

  grade(benchmark: string, options: GradeOptions): Promise<RunResult> {
    return usingCache(this.#context, () => grade(this.#context, benchmark, options));
  }

  /** What `grade` would ask of a judge, and at what cost: the command's `--dry-run`. */
  planGrade(benchmark: string, options: GradeOptions): Promise<{ dryRun: true; judge: JudgePlan | null }> {
    return planGrade(this.#context, benchmark, options);
  }

  report(benchmarks: string | string[] = [], options: ReportOptions = {}): Promise<Report> {
    return report(this.#context, [benchmarks].flat(), options);
  }

  /** The report, and its `content` as text, Markdown, CSV, JSON or a page. */
  render(
    benchmarks: string | string[] = [],
    options: RenderOptions = {},
  ): Promise<{ report: Report; content: string }> {
    return render(this.#context, [benchmarks].flat(), options);
  }

  runs(benchmarks: string | string[] = []): Promise<RunList> {
    return runs(this.#context, [benchmarks].flat());
  }

  /** Names, hides or shows a run. */
  changeRun(run: string, change: RunChange): Promise<RunList> {
    return changeRun(this.#context, run, change);
  }

  /** Work that was paid for is removed only if that `isConfirmed`. */
  removeRun(run: string, options: { isConfirmed?: boolean } = {}): Promise<RunList> {
    return removeRun(this.#context, run, options);
  }

  /** What `view` serves. */
  viewer(benchmarks: string | string[] = [], options: ReportOptions = {}): Viewer {
    return viewerOf(this.#context, [benchmarks].flat(), options);
  }

  async label(benchmark: string, label: NewLabel): Promise<Label> {
    return addLabel(this.#context, benchmark, label).label;
  }

  /** Takes back a label or an edit, and returns it: the command's `--undo`. */
  async undoLabel(benchmark: string, undo: Undo): Promise<Label> {
    return undoLabel(this.#context, benchmark, undo);
  }

  importLabels(benchmark: string, file: string): Promise<Merged> {
    return importLabels(this.#context, benchmark, file);
  }

  export(benchmark: string, options: ExportOptions): Promise<Exported> {
    return usingCache(this.#context, () => exportBenchmark(this.#context, benchmark, options));
  }

  search(repository: string, queries: string | string[], options: SearchOptions = {}): Promise<Searched> {
    return usingCache(this.#context, () => search(this.#context, repository, [queries].flat(), options));
  }

  /** Does the jobs of the `queue` until the `signal` is aborted, and returns how many it did. */
  worker(options: WorkerOptions = {}): Promise<{ jobs: number }> {
    return worker(this.#context, options);
  }

  doctor(): Promise<Diagnosis> {
    return usingCache(this.#context, () => doctor(this.#context));
  }

  clean(options: CleanOptions = {}): Promise<Cleaned> {
    return clean(this.#context, options);
  }

  /** A model to call directly, by any name that `--model` takes. */
  model(name: string, options: ModelOptions = {}): Promise<OpenedModel> {
    return openModel(this.#context, name, options);
  }

  close(): void {
    this.#context.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
