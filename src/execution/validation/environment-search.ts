import { fromFolder, pathsIn } from "../../common/folders.ts";
import { hashData } from "../../common/hash.ts";
import type { Environment, Install, Recipe } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import type { Ecosystem, InstallPlan, PlanRequest } from "../ecosystems/ecosystem.ts";
import { type InstallOrigin, identityOf } from "../environments/environments.ts";
import { wasOutage } from "../installs/installer.ts";
import type { TestPlan } from "../runners/run-tests.ts";
import type { Invocation } from "../runners/runner.ts";
import { packageOf } from "../runners/select-files.ts";
import { isConclusive } from "./conclusive.ts";
import type { Drop } from "./drop.ts";
import { explainBrokenEnvironment, explainUnsuitableChange } from "./explain.ts";
import type { TouchedProject } from "./inspect-change.ts";
import type { TestedChange } from "./tested-changes.ts";
import type { ValidationContext } from "./validation-context.ts";
import { ValidationRun } from "./validation-run.ts";

/** One way to install the project, which the search may try. */
interface InstallCandidate {
  plan: InstallPlan;
  origin: InstallOrigin;
  /**
   * `own` is planned for the change itself, and `remedy` from the errors of an `own` candidate or of another remedy.
   */
  source: "neighbour" | "own" | "remedy";
}

/** No further remedies are planned once there have been this many. */
const MOST_REMEDIES = 4;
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
  const builds = await buildsOf(project.ecosystem, request, pathsIn(project.root, search.inspection.source));
  return new EnvironmentSearch(search, project, request, builds, files).run();
}

/**
 * Installing costs far more than testing, so a neighbour's environment is tried first. The change's own install plans
 * follow in turn, each with the remedies for its errors right after it.
 */
class EnvironmentSearch {
  private readonly runs: ValidationRun[] = [];
  /** The failed installs of the change's own candidates and of their remedies. */
  private readonly failedInstalls: Fault[] = [];
  private readonly testedRecipes = new Set<string>();
  private remedyCount = 0;
  private hangSeconds: number;
  private hasTriedLongerSilence = false;

  constructor(
    private readonly search: ValidationContext,
    private readonly project: TouchedProject,
    private readonly request: PlanRequest,
    /** The build steps to try, the likeliest first. Null is no step. */
    private readonly builds: (string | null)[],
    private readonly files: string[],
  ) {
    this.hangSeconds = search.candidate.settings.proof.hangSeconds;
  }

  async run(): Promise<ValidationRun> {
    let queue = await installCandidates(this.search, this.project);
    let isSettled = false;
    for (let candidate = queue.shift(); candidate; candidate = queue.shift()) {
      if (candidate.plan.lastResort && this.runs.some(({ passCount: passes }) => passes > 0)) continue;
      const errorLog = await this.tryCandidate(candidate);
      isSettled = await this.isBestRunConclusive();
      if (this.canStopAfter(candidate)) break;
      if (candidate.source === "neighbour") continue;
      // After a conclusive run, only a remedy for a failure can still show something new.
      if (isSettled) queue = queue.filter(({ source }) => source === "remedy");
      queue.unshift(...(await this.remediesFor(candidate, errorLog)));
    }

    const best = bestOf(this.runs);
    if (!best || best.failToPassCount === 0) throw await this.explainFailure(isSettled);
    best.fuller = this.withFullerBuild(best);
    return best;
  }

  /** Installs a candidate and runs the tests in it. Returns the log of what failed, or "" if nothing did. */
  private async tryCandidate(candidate: InstallCandidate): Promise<string> {
    const earlierRuns = this.runs.length;
    try {
      const { testbed } = this.search.prepared;
      const recipe = await testbed.install(this.project.ecosystem, candidate.plan, candidate.origin);
      if (await this.isWorthTesting(recipe, candidate)) await this.testRecipe(recipe);
    } catch (error) {
      if (!isFailedInstall(error)) throw error;
      if (candidate.source !== "neighbour") this.failedInstalls.push(error);
      return error.log;
    }
    const best = bestOf(this.runs.slice(earlierRuns));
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
    this.runs.push(run);
    return run;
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

  private async remediesFor({ plan, origin }: InstallCandidate, errorLog: string): Promise<InstallCandidate[]> {
    if (!errorLog || this.remedyCount >= MOST_REMEDIES) return [];
    const remedies = (await this.project.ecosystem.remedies?.(plan, errorLog, this.request)) ?? [];
    this.remedyCount += remedies.length;
    return remedies.map((remedy) => ({ plan: remedy, origin, source: "remedy" }));
  }

  /** The same environment with the longest of the later build steps, in case the whole suite needs it. */
  private withFullerBuild({ environment, plan }: ValidationRun): ValidationRun | undefined {
    const laterBuilds = this.builds.slice(this.builds.indexOf(environment.build) + 1).filter((step) => step !== null);
    const [build] = laterBuilds.sort((a, b) => b.length - a.length);
    if (!build) return undefined;
    return new ValidationRun(this.search.prepared, { ...environment, build }, this.testPlan(plan.invocations));
  }

  private async explainFailure(isSettled: boolean): Promise<Drop> {
    const { candidate, inspection: found } = this.search;
    const best = bestOf(this.runs);
    if (best && (best.isClean || isSettled)) return explainUnsuitableChange(best, this.failedInstalls);
    // What went wrong in the change's own environment says more than what went wrong in a neighbour's.
    const ownRuns = this.runs.filter(({ environment }) => environment.recipe.commit === candidate.change);
    const ecosystem = this.project.ecosystem.name;
    const drop = await explainBrokenEnvironment(bestOf(ownRuns) ?? best, this.failedInstalls, found.fixed, ecosystem);
    // The install that an outage interrupted may be the one that works.
    drop.isRecoverable ||= this.failedInstalls.some(wasOutage);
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

async function installCandidates(search: ValidationContext, project: TouchedProject): Promise<InstallCandidate[]> {
  const { candidate, repository } = search;
  const { ecosystem, root } = project;
  const { neighbour, change, base } = candidate;
  const request = requestOf(search, project);
  const plans = await ecosystem.plans(request);
  const own = plans.map((plan): InstallCandidate => ({ plan, origin: { commit: change, base, root }, source: "own" }));
  if (!ecosystem.admits) return own;

  const treeOf = async (commit: string) => (await repository.tree(commit)).within(root);
  const trees = { tree: await treeOf(neighbour.change), base: await treeOf(neighbour.base) };
  if (request.folders.some((folder) => pathsIn(folder, trees.tree.paths).length === 0)) return own;
  const [neighbourPlan] = await ecosystem.plans({ ...request, ...trees, date: neighbour.date });
  if (!neighbourPlan || hashData(neighbourPlan) === hashData(plans[0])) return own;
  return [{ plan: neighbourPlan, origin: { commit: neighbour.change, root }, source: "neighbour" }, ...own];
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
  return plan && search.prepared.testbed.install(ecosystem, plan, { commit: search.candidate.base, root });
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
