import { type Environment, installsOf } from "../../domain/environment.ts";
import { sum } from "../../domain/metric.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { TestPlan } from "../runners/run-tests.ts";
import { filesByRunner } from "../runners/select-files.ts";
import type { TestRun } from "../runners/test-run.ts";
import type { Testbed } from "../workspace/testbed.ts";
import { type Evidence, sortTests, type TestLists } from "./evidence.ts";
import { lacksFile, lacksOf, missingModuleIn, missingPackageIn, needOf } from "./needs.ts";
import { canOverrideExitStatus, plantTests, takeOutPlanted } from "./planted-tests.ts";

/** A change that is ready to be run with its fix and without it. */
export interface PreparedChange {
  testbed: Testbed;
  editor: TreeEditor;
  trees: { before: string; after: string };
  isJudging: (file: string, id: string) => boolean;
}

/** Limits are this many times what the real fix took, so that a slower fix or a busier machine still fits. */
const MARGIN = 6;
const MOST_EXTRA_RUNS = 4;
const LEAST_HANG_SECONDS = 8;
const LEAST_TIMEOUT_SECONDS = 60;

/** The runs of one change in one environment, and what they show so far. */
export class ValidationRun {
  readonly evidence: Evidence = { after: [], before: [] };
  /** The same environment with a build step that builds more. It has not been run. */
  fuller: ValidationRun | undefined;
  /** The run of the whole suite with the fix, if the plan that was fitted to it would run just the same. */
  wholeRun: { run: TestRun; tree: string; planted: string[] } | undefined;

  constructor(
    private readonly subject: PreparedChange,
    readonly environment: Environment,
    /** Starts with the limits of the settings, and is fitted to the first run. */
    public plan: TestPlan,
  ) {}

  lists(evidence = this.evidence, fixWords: string[] = []): TestLists {
    return sortTests(evidence, this.subject.isJudging, fixWords);
  }

  get log(): string {
    const { after, before } = this.evidence;
    const show = (title: string, run: TestRun | undefined) =>
      run ? `--- ${title}\n${run.log}\n${run.problems().join("\n")}\n` : "";
    return show("Tests with the fix", after[0]) + show("Tests without the fix", before[0]);
  }

  /** What went wrong with the fix in place. */
  get problems(): string[] {
    return this.evidence.after[0]?.problems() ?? [];
  }

  /** Those problems in words that other changes can share, as `lacksOf` gives them. */
  get lacks(): (string | undefined)[] {
    return this.evidence.after.slice(0, 1).flatMap(lacksOf);
  }

  /** The sign that its tests may load a dependency that the install left out, if there is one. */
  get missedOmission(): string | undefined {
    const [withFix] = this.evidence.after;
    const [withoutFix] = this.evidence.before;
    if (!withFix || !this.environment.recipe.omitted) return undefined;
    const missing = this.isClean ? undefined : missingModuleIn(withFix);
    // If only the old code loads it, the tests would fail any fix that goes on loading it.
    return missing ?? (withoutFix && missingPackageIn(withoutFix));
  }

  get isClean(): boolean {
    return this.problems.length === 0;
  }

  /** No other environment could do better, since none has the network. */
  get isCleanOffline(): boolean {
    return this.problems.every((problem) => needOf(problem) === "network");
  }

  /** How many tests fail without the fix and pass with it. */
  get failToPassCount(): number {
    return this.lists().failToPass.length;
  }

  /** Whether the fix brings tests that cannot grade a submission, since they are inside its own source files. */
  get bringsOwnTests(): boolean {
    const [after] = this.evidence.after;
    const [before] = this.evidence.before;
    return [...(after?.results ?? [])].some(
      ([id, { file }]) => file !== "" && !this.subject.isJudging(file, id) && after?.passed(id) && !before?.passed(id),
    );
  }

  get passCount(): number {
    return this.evidence.after[0]?.withStatus("passed").length ?? 0;
  }

  /** A new validation run of this project and those of the others, in one workspace. */
  joinedWith(others: ValidationRun[]): ValidationRun {
    const plans = [this, ...others].map(({ plan }) => plan);
    const environment = { ...this.environment, others: others.flatMap((other) => installsOf(other.environment)) };
    return new ValidationRun(this.subject, environment, {
      invocations: plans.flatMap(({ invocations }) => invocations),
      files: plans.flatMap(({ files }) => files),
      skip: plans.flatMap(({ skip }) => skip),
      hangSeconds: Math.max(...plans.map(({ hangSeconds }) => hangSeconds)),
      timeoutSeconds: sum(plans.map(({ timeoutSeconds }) => timeoutSeconds)),
    });
  }

  /**
   * Runs the tests with the fix and, if any passed, without it. Skips the run without the fix if `rival` already has
   * fail-to-pass tests and results at least as good.
   */
  async runBothSides(rival?: ValidationRun): Promise<void> {
    // The limits are fitted to this run, so it must compile everything, as a grade will.
    await this.subject.testbed.forgetBuilds();
    const run = await this.run("after");
    this.plan = fitted(this.plan, run);
    const isBeaten =
      rival?.failToPassCount && rival.passCount >= this.passCount && rival.problems.length <= this.problems.length;
    if (this.passCount > 0 && !isBeaten) await this.run("before");
  }

  async run(side: keyof Evidence): Promise<TestRun> {
    const run = await this.runPlan(side, this.plan);
    this.evidence[side].push(run);
    return run;
  }

  /**
   * Adds the whole suite to the plan, if it ends within `seconds` and a fail-to-pass test remains. With tests planted in
   * the files `toPlant`, as in a grade, the run can stand for the grade of the real fix.
   */
  async addWholeSuite(suite: string[], seconds: number, toPlant: string[] = []): Promise<void> {
    const { plan, evidence } = this;
    const files = this.filesAmong(suite);
    const rest = files.filter((file) => !evidence.after[0]?.files.includes(file));
    const secondsEach = (evidence.after[0]?.seconds ?? 0) / Math.max(1, plan.files.length);
    // Starting up is most of a small run, so this overestimates. It only keeps very large suites from being tried.
    if (rest.length === 0 || secondsEach * rest.length > 20 * seconds) return;
    const { slowSuites } = this.subject.testbed;
    const name = JSON.stringify([seconds, plan.invocations.map(({ runner, folder }) => [runner, folder])]);
    if (slowSuites.isHopeless(name, files.length)) return;

    const hangSeconds = Math.max(plan.hangSeconds, seconds / 3);
    const wide = { ...plan, files: [...plan.files, ...rest].sort(), hangSeconds, timeoutSeconds: seconds };
    const plantedRun = await this.runPlanted(wide, toPlant);
    const run = plantedRun ?? (await this.runPlan("after", wide));
    slowSuites.note(name, files.length, run.seconds >= seconds);
    if (run.cutShort || this.lists({ ...evidence, after: [...evidence.after, run] }).failToPass.length === 0) return;
    evidence.after.push(run);
    const losesNothing = run.fatal.tests.length + run.fatal.files.length + run.silentCommands.length === 0;
    if (losesNothing) this.wholeRun = { run, tree: this.subject.trees.after, planted: plantedRun ? toPlant : [] };
    this.plan = fitted(
      { ...wide, hangSeconds: Number.POSITIVE_INFINITY, timeoutSeconds: Number.POSITIVE_INFINITY },
      run,
    );
    this.plan.hangSeconds = Math.max(this.plan.hangSeconds, plan.hangSeconds);
    // Only the first run had to compile everything, as a grade will.
    this.plan.timeoutSeconds = Math.max(
      this.plan.timeoutSeconds,
      Math.ceil(plan.timeoutSeconds + MARGIN * run.seconds),
    );
  }

  /** Returns `fuller` after running it, if the whole suite needs files that its build step creates. */
  async tryFullerBuild(): Promise<ValidationRun | undefined> {
    const { fuller, evidence, plan } = this;
    const wide = evidence.after.at(-1);
    if (!fuller || !wide || wide.files.length <= fuller.plan.files.length || !wide.problems().some(lacksFile))
      return undefined;
    const run = await fuller.runPlan("after", {
      ...plan,
      hangSeconds: Math.max(plan.hangSeconds, fuller.plan.hangSeconds),
    });
    if (run.withStatus("passed").length <= wide.withStatus("passed").length) return undefined;
    await fuller.runBothSides();
    return fuller.failToPassCount >= this.failToPassCount ? fuller : undefined;
  }

  /** Whether no test of the suite passes with the fix. False if that takes more than `seconds` to find out. */
  async passesNothingOf(suite: string[], seconds: number): Promise<boolean> {
    if (this.passCount > 0) return false;
    const files = this.filesAmong(suite);
    if (files.every((file) => this.evidence.after[0]?.files.includes(file))) return true;
    if (seconds === 0) return false;
    const run = await this.runPlan("after", { ...this.plan, files, timeoutSeconds: seconds });
    return !run.slow && run.withStatus("passed").length === 0;
  }

  /** Repeats the run with the fix as often as fits in `seconds`. A flaky pass-to-pass test shows in no other way. */
  async repeatWithin(seconds: number): Promise<void> {
    const secondsEach = this.evidence.after.at(-1)?.seconds ?? seconds;
    const count = Math.min(MOST_EXTRA_RUNS, Math.floor(seconds / secondsEach));
    for (let done = 0; done < count; done++) await this.run("after");
  }

  /** A run with the fix and with planted tests. Undefined if they may have hidden or caused any failure but their own. */
  private async runPlanted(plan: TestPlan, files: string[]): Promise<TestRun | undefined> {
    const { testbed, editor, trees } = this.subject;
    const { after, before } = this.evidence;
    if (files.length === 0 || after.some(({ errors }) => errors.length > 0)) return undefined;
    if (await canOverrideExitStatus(editor, trees.after, Buffer.alloc(0))) return undefined;
    const places = files.map((file) => [file]);
    const { tree, planted } = await plantTests(editor, trees.after, places, 1);
    const run = takeOutPlanted(await testbed.test(editor, tree, this.environment, plan, "after"), planted);
    if (run.cutShort) return run.seconds >= plan.timeoutSeconds ? run : undefined;
    const keepsFailToPass = this.lists({ before, after: [...after, run] }).failToPass.length >= this.failToPassCount;
    return keepsFailToPass && run.errors.length + run.plantedNotFailed.length === 0 ? run : undefined;
  }

  private filesAmong(suite: string[]): string[] {
    return [...new Set(filesByRunner(this.plan.invocations, suite).flatMap(([, files]) => files))];
  }

  private runPlan(side: keyof Evidence, plan: TestPlan): Promise<TestRun> {
    const { testbed, editor, trees } = this.subject;
    return testbed.test(editor, trees[side], this.environment, plan, side);
  }
}

/** Leaves out what hangs or does not start even with the fix, and sets the limits by how long the rest took. */
function fitted(plan: TestPlan, run: TestRun): TestPlan {
  const limit = (least: number, taken: number) => Math.ceil(Math.max(least, MARGIN * taken));
  return {
    ...plan,
    invocations: plan.invocations.filter((invocation) => !run.silentCommands.includes(invocation)),
    files: plan.files.filter((file) => !run.fatal.files.includes(file)),
    skip: [...plan.skip, ...run.fatal.tests],
    hangSeconds: limit(Math.min(LEAST_HANG_SECONDS, plan.hangSeconds), run.longestSilence),
    timeoutSeconds: limit(Math.min(LEAST_TIMEOUT_SECONDS, plan.timeoutSeconds), run.seconds),
  };
}
