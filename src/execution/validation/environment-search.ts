import { fromFolder, pathsIn } from "../../common/folders.ts";
import type { Environment, Install, Recipe } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import type { Ecosystem, PlanRequest } from "../ecosystems/ecosystem.ts";
import { identityOf } from "../environments/environments.ts";
import { wasTransient } from "../installs/install-log.ts";
import type { TestPlan } from "../runners/run-tests.ts";
import type { Invocation } from "../runners/runner.ts";
import { packageOf } from "../runners/select-files.ts";
import { isConclusive } from "./conclusive.ts";
import type { Drop } from "./drop.ts";
import { explainBrokenEnvironment, explainNeededOmission, explainUnsuitableChange } from "./explain.ts";
import type { TouchedProject } from "./inspect-change.ts";
import { type InstallCandidate, InstallQueue } from "./install-queue.ts";
import type { Loss } from "./known-losses.ts";
import type { TestedChange } from "./tested-changes.ts";
import type { ValidationContext } from "./validation-context.ts";
import { ValidationRun } from "./validation-run.ts";

/** A test that compiles a program may be silent for this many times the usual limit. */
const LONGER_SILENCE = 6;

/**
 * Returns the best validation run of `files` that has fail-to-pass tests, or throws a `Drop` that says why there is
 * none.
 */
export async function searchEnvironments(
  search: ValidationContext,
  project: TouchedProject,
  files: string[],
): Promise<ValidationRun> {
  const request = requestOf(search, project);
  const queue = await InstallQueue.open(search, project, request);
  search.prepared.testbed.knownLosses.refuseHopeless(queue.key, search.candidate.date);
  const builds = await buildsOf(project.ecosystem, request, pathsIn(project.root, search.inspection.source));
  return new EnvironmentSearch(search, project, request, queue, builds, files).run();
}

/** Tries the installs of its queue in turn, and runs the tests in each. */
class EnvironmentSearch {
  private readonly runs: ValidationRun[] = [];
  /** Runs whose tests may load a dependency that was left out. They can give no task. */
  private readonly runsLackingOmitted: ValidationRun[] = [];
  /** The failed installs of the change's own candidates and of their remedies. */
  private readonly failedInstalls: Fault[] = [];
  private readonly testedRecipes = new Set<string>();
  private hangSeconds: number;
  private hasTriedLongerSilence = false;

  constructor(
    private readonly search: ValidationContext,
    private readonly project: TouchedProject,
    private readonly request: PlanRequest,
    private readonly queue: InstallQueue,
    /** The build steps to try, the likeliest first. Null is no step. */
    private readonly builds: (string | null)[],
    private readonly files: string[],
  ) {
    this.hangSeconds = search.candidate.settings.proof.hangSeconds;
  }

  async run(): Promise<ValidationRun> {
    const { queue } = this;
    let isSettled = false;
    let loss = await this.repeatedLoss();
    for (let candidate = queue.next(); candidate && !loss; candidate = queue.next()) {
      if (candidate.plan.lastResort && this.runs.some(({ passCount: passes }) => passes > 0)) continue;
      const errorLog = await this.tryCandidate(candidate);
      isSettled = await this.isBestRunConclusive();
      if (this.canStopAfter(candidate)) break;
      loss = this.knownLoss();
      if (candidate.source === "neighbour") continue;
      // After a conclusive run, only a remedy for a failure can still show something new.
      if (isSettled) queue.keepOnly(({ source }) => source === "remedy");
      await queue.addRemedies(candidate, errorLog);
    }

    const best = bestOf(this.runs);
    if (best?.failToPassCount) {
      best.fuller = this.withFullerBuild(best);
      return best;
    }
    if (loss && this.failedInstalls.length === 0) this.failedInstalls.push(...loss.failedInstalls);
    const drop = await this.explainFailure(isSettled);
    if (!loss && drop.cause === "environment") await this.noteLoss(drop);
    throw drop;
  }

  /**
   * Runs the tests in the install of an earlier search that was lost, which spares an install of their own. The run is
   * kept only if it ends this search too, so that no task depends on the order of the jobs.
   */
  private async repeatedLoss(): Promise<Loss | undefined> {
    const { candidate, prepared, inspection } = this.search;
    const { knownLosses } = prepared.testbed;
    const install = knownLosses.installToTry(this.queue.key, candidate.date);
    if (!install) return undefined;
    const run = new ValidationRun(prepared, environmentOf(candidate, install), this.testPlan(this.project.invocations));
    const withFix = await run.run("after");
    const loss = knownLosses.withLacks(this.queue.key, candidate.date, run.lacks);
    if (!loss || (await isConclusive(withFix, inspection))) return undefined;
    if (run.passCount > 0 && !run.missedOmission) await run.run("before");
    if (run.failToPassCount > 0) return undefined;
    this.keep(run);
    return loss;
  }

  /** An earlier search with the same manifests that met what this one has met, and tried every plan in vain. */
  private knownLoss(): Loss | undefined {
    const { knownLosses } = this.search.prepared.testbed;
    const { date } = this.search.candidate;
    const best = bestOf(this.runs) ?? this.runsLackingOmitted.at(-1);
    if (!best || bestOf(this.runs)?.failToPassCount) return undefined;
    return knownLosses.withLacks(this.queue.key, date, best.lacks);
  }

  /** Installs a candidate and runs the tests in it. Returns the log of what failed, or "" if nothing did. */
  private async tryCandidate(candidate: InstallCandidate): Promise<string> {
    const earlierRuns = this.runs.length;
    const earlierLacking = this.runsLackingOmitted.length;
    try {
      const { testbed } = this.search.prepared;
      const recipe = await testbed.install(this.project.ecosystem, candidate.plan, candidate.origin);
      if (await this.isWorthTesting(recipe, candidate)) await this.testRecipe(recipe);
    } catch (error) {
      if (!isFailedInstall(error)) throw error;
      if (candidate.source !== "neighbour") this.failedInstalls.push(error);
      await this.queue.addOmission(candidate, error.log);
      return error.log;
    }
    const best = bestOf(this.runs.slice(earlierRuns)) ?? this.runsLackingOmitted[earlierLacking];
    return best && !best.isClean ? best.log : "";
  }

  /** Two plans may resolve to the same recipe, and a neighbour's recipe may not suit this change. */
  private async isWorthTesting(recipe: Recipe, candidate: InstallCandidate): Promise<boolean> {
    if (this.testedRecipes.has(identityOf(recipe))) return false;
    if (candidate.source !== "neighbour") return true;
    const { tree, base } = this.request;
    return (await this.project.ecosystem.admits?.(recipe, tree, base)) ?? false;
  }

  /** Tries each build step with each way to start the runner, until one run leaves nothing to improve. */
  private async testRecipe(recipe: Recipe): Promise<void> {
    this.testedRecipes.add(identityOf(recipe));
    const older = await olderRecipe(this.search, this.project, recipe);
    const { invocations, plainer, fromRoot } = this.project;
    const variants = [invocations, plainer, fromRoot].filter((variant) => variant !== undefined);
    for (const build of this.builds) {
      for (const variant of variants) {
        const environment = environmentOf(this.search.candidate, { recipe, ...(older && { older }), build });
        const run = await this.validateRetryingHangs(environment, variant);
        if (this.leavesNothingToImprove(run, variant)) return;
      }
    }
  }

  private leavesNothingToImprove(run: ValidationRun, variant: Invocation[]): boolean {
    if (run.failToPassCount > 0) return run.isCleanOffline;
    // The project's own options may leave out the very tests that would show the fix.
    const hasPlainerVariant = variant === this.project.invocations && this.project.plainer !== undefined;
    return run.isClean && !hasPlainerVariant;
  }

  /** Once in a search, a run that hung is repeated with a longer limit. The limit stays if that ends the hanging. */
  private async validateRetryingHangs(environment: Environment, invocations: Invocation[]): Promise<ValidationRun> {
    const run = await this.validate(environment, this.testPlan(invocations));
    if (!(await this.deservesLongerSilence(run))) return run;
    this.hasTriedLongerSilence = true;
    const hangSeconds = LONGER_SILENCE * this.hangSeconds;
    const retry = await this.validate(environment, { ...this.testPlan(invocations), hangSeconds });
    if (retry.evidence.after[0]?.hangs === 0) this.hangSeconds = hangSeconds;
    return retry;
  }

  private async deservesLongerSilence(run: ValidationRun): Promise<boolean> {
    if (this.hasTriedLongerSilence || bestOf(this.runs)?.failToPassCount) return false;
    const [withFix] = run.evidence.after;
    if (!withFix?.hangs) return false;
    return !(await isConclusive(withFix, this.search.inspection));
  }

  private async validate(environment: Environment, plan: TestPlan): Promise<ValidationRun> {
    const run = new ValidationRun(this.search.prepared, environment, plan);
    await run.runBothSides(bestOf(this.runs));
    this.keep(run);
    return run;
  }

  private keep(run: ValidationRun): void {
    (run.missedOmission ? this.runsLackingOmitted : this.runs).push(run);
  }

  private testPlan(invocations: Invocation[]): TestPlan {
    const { timeoutSeconds } = this.search.candidate.settings.proof;
    return { files: this.files, skip: [], hangSeconds: this.hangSeconds, timeoutSeconds, invocations };
  }

  /** A run without failures is not always conclusive: a test that is skipped here may run on another interpreter. */
  private async isBestRunConclusive(): Promise<boolean> {
    const withFix = bestOf(this.runs)?.evidence.after[0];
    return withFix !== undefined && isConclusive(withFix, this.search.inspection);
  }

  /**
   * The change's own environment only needs fail-to-pass tests. A neighbour's must also lack nothing but the network.
   */
  private canStopAfter(candidate: InstallCandidate): boolean {
    const best = bestOf(this.runs);
    if (!best || best.failToPassCount === 0) return false;
    return candidate.source !== "neighbour" || best.isCleanOffline;
  }

  /** Notes what no plan could remedy, unless a transient failure may have hidden the plan that can. */
  private async noteLoss(drop: Drop): Promise<void> {
    const { failedInstalls } = this;
    const { change, date, settings } = this.search.candidate;
    const lacking = this.runsLackingOmitted.at(-1);
    const best = bestOf(this.ownRuns) ?? lacking ?? bestOf(this.runs);
    if (!best) return;
    const { recipe, build } = best.environment;
    if (!recipe.omitted && failedInstalls.some(wasTransient)) return;
    const [first = [], ...others] = [...this.runs, ...this.runsLackingOmitted].map((run) => run.lacks);
    const isEverywhere = (lack: string) => others.every((other) => other.includes(lack));
    const lacks = [...new Set(first)].filter((lack) => lack !== undefined).filter(isEverywhere);
    const isHopeless =
      lacking !== undefined &&
      this.runs.length === 0 &&
      (await lacking.passesNothingOf(this.project.suite, settings.proof.quickSuiteSeconds));
    const loss = { change, date, drop, install: { recipe, build }, lacks, isHopeless, failedInstalls };
    this.search.prepared.testbed.knownLosses.add(this.queue.key, loss);
  }

  /** The same environment with the longest of the later build steps, in case the whole suite needs it. */
  private withFullerBuild({ environment, plan }: ValidationRun): ValidationRun | undefined {
    const laterBuilds = this.builds.slice(this.builds.indexOf(environment.build) + 1).filter((step) => step !== null);
    const [build] = laterBuilds.sort((a, b) => b.length - a.length);
    if (!build) return undefined;
    return new ValidationRun(this.search.prepared, { ...environment, build }, this.testPlan(plan.invocations));
  }

  /** What went wrong in the change's own environment says more than what went wrong in a neighbour's. */
  private get ownRuns(): ValidationRun[] {
    return this.runs.filter(({ environment }) => environment.recipe.commit === this.search.candidate.change);
  }

  private async explainFailure(isSettled: boolean): Promise<Drop> {
    const { inspection: found } = this.search;
    const best = bestOf(this.runs);
    if (best && (best.isClean || isSettled)) {
      const unsuitable = explainUnsuitableChange(best, this.failedInstalls);
      // The change's own tests may have skipped for want of a dependency that was left out.
      unsuitable.isRecoverable ||= !isSettled && best.environment.recipe.omitted !== undefined;
      return unsuitable;
    }
    const ecosystem = this.project.ecosystem.name;
    const { failedInstalls, ownRuns } = this;
    const lacking = this.runsLackingOmitted.at(-1);
    const drop =
      lacking && ownRuns.length === 0 && failedInstalls.length > 0
        ? explainNeededOmission(lacking, failedInstalls, ecosystem)
        : await explainBrokenEnvironment(bestOf(ownRuns) ?? best ?? lacking, failedInstalls, found.fixed, ecosystem);
    // The install that was interrupted may be the one that works.
    drop.isRecoverable ||= this.failedInstalls.some(wasTransient);
    return drop;
  }
}

function requestOf(
  { candidate, inspection: found }: ValidationContext,
  { root, invocations }: TouchedProject,
): PlanRequest {
  return {
    tree: found.fixed.within(root),
    base: found.base.within(root),
    date: candidate.date,
    folders: [...new Set(invocations.map(packageOf))].map((folder) => fromFolder(root, folder)).sort(),
    settings: candidate.settings.environment,
  };
}

/** The user's build step, or else those that the ecosystem finds worth trying. */
export async function buildsOf(ecosystem: Ecosystem, { tree, folders, settings }: PlanRequest, changed: string[]) {
  return settings.build === undefined ? ecosystem.builds(tree, changed, folders) : [settings.build || null];
}

export function environmentOf({ settings, tag }: TestedChange, install: Install): Environment {
  const { variables, services } = settings.environment;
  return { ...install, variables, ...(Object.keys(services).length > 0 && { services }), ...(tag && { tag }) };
}

/**
 * If the change moved to dependencies that the base commit does not allow, the base commit gets a recipe of its own.
 */
async function olderRecipe(
  search: ValidationContext,
  project: TouchedProject,
  recipe: Recipe,
): Promise<Recipe | undefined> {
  const { ecosystem, root } = project;
  const request = requestOf(search, project);
  const { tree, base } = request;
  if (!ecosystem.admits || (await ecosystem.admits(recipe, base, base))) return undefined;
  if (!(await ecosystem.admits(recipe, tree, tree))) return undefined;
  const plans = await ecosystem.plans({ ...request, tree: base });
  const plan = plans.find(({ toolchain }) => toolchain === recipe.toolchain) ?? plans[0];
  const omitted = recipe.omitted && { omitted: recipe.omitted };
  const origin = { commit: search.candidate.base, root };
  return (
    plan && search.prepared.testbed.install(ecosystem, { ...plan, details: { ...plan.details, ...omitted } }, origin)
  );
}

export function isFailedInstall(error: unknown): error is Fault {
  return error instanceof Fault && !error.fatal && ["install-failed", "no-toolchain"].includes(error.code);
}

/** Prefers a run with fail-to-pass tests, then more passes, then fewer problems. The earlier run wins a tie. */
function bestOf(runs: ValidationRun[]): ValidationRun | undefined {
  return runs.toSorted(
    (a, b) =>
      Math.sign(b.failToPassCount) - Math.sign(a.failToPassCount) ||
      b.passCount - a.passCount ||
      a.problems.length - b.problems.length,
  )[0];
}
