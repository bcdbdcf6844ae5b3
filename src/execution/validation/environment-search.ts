import { fromFolder, pathsIn } from "../../common/folders.ts";
import { hashData } from "../../common/hash.ts";
import type { Environment, Install, Recipe } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import type { Ecosystem, InstallPlan, PlanRequest } from "../ecosystems/ecosystem.ts";
import { type InstallOrigin, identityOf } from "../environments/environments.ts";
import { wasCutOff } from "../installs/installer.ts";
import type { TestPlan } from "../runners/run-tests.ts";
import type { Invocation } from "../runners/runner.ts";
import { packageOf } from "../runners/select-files.ts";
import { isConclusive } from "./conclusive.ts";
import { explainLoss, explainUnfit } from "./explain.ts";
import type { TouchedProject } from "./inspect-change.ts";
import type { Search } from "./search.ts";
import type { TestedChange } from "./tested-changes.ts";
import { ValidationRun } from "./validation-run.ts";

interface Rung {
  plan: InstallPlan;
  origin: InstallOrigin;
  isOwn: boolean;
  isCure?: boolean;
}

const MOST_CURES = 4;
/** A test that compiles a program is silent for this many times as long as most. */
const PATIENCE = 6;

/**
 * Installing costs far more than testing, so a neighbour's environment is tried first, then the change's own, then what
 * cures the errors of that, and then the ecosystem's other remedies.
 */
export async function climb(search: Search, project: TouchedProject, files: string[]): Promise<ValidationRun> {
  const { candidate, subject, found } = search;
  const { ecosystem, root, invocations, plainer, fromRoot } = project;
  const { proof } = candidate.settings;
  const request = requestOf(search, project);
  const builds = await buildsOf(ecosystem, request, pathsIn(root, found.source));
  const limits = { files, skip: [], hangSeconds: proof.hangSeconds, timeoutSeconds: proof.timeoutSeconds };

  const trials: ValidationRun[] = [];
  const faults: Fault[] = [];
  const tried = new Set<string>();
  const screen = async (environment: Environment, plan: TestPlan) => {
    const trial = new ValidationRun(subject, environment, plan);
    await trial.screen(bestOf(trials));
    trials.push(trial);
    return trial;
  };
  let hasWaited = false;
  /** Silence is given more time once, where nothing else would show the fix. */
  const screenPatiently = async (environment: Environment, variant: Invocation[]) => {
    const trial = await screen(environment, { ...limits, invocations: variant });
    const [run] = trial.evidence.after;
    if (hasWaited || bestOf(trials)?.targets || !run?.hangs || (await isConclusive(run, found))) return trial;
    hasWaited = true;
    const hangSeconds = PATIENCE * proof.hangSeconds;
    const patient = await screen(environment, { ...limits, hangSeconds, invocations: variant });
    if (patient.evidence.after[0]?.hangs === 0) limits.hangSeconds = hangSeconds;
    return patient;
  };
  const tryOut = async (recipe: Recipe) => {
    const older = await olderRecipe(search, project, recipe);
    for (const build of builds) {
      for (const variant of [invocations, plainer, fromRoot].filter((one) => one !== undefined)) {
        const environment = environmentOf(candidate, { recipe, ...(older && { older }), build });
        const trial = await screenPatiently(environment, variant);
        if (trial.targets > 0 ? trial.isCleanOffline : trial.isClean && (variant !== invocations || !plainer)) return;
      }
    }
  };

  const rungs = await rungsOf(search, project);
  let cures = 0;
  let isSettled = false;
  for (let rung = rungs.shift(); rung; rung = rungs.shift()) {
    if (rung.plan.lastResort && trials.some(({ passes }) => passes > 0)) continue;
    const earlier = trials.length;
    let output = "";
    try {
      const recipe = await subject.testbed.install(ecosystem, rung.plan, rung.origin);
      if (
        !tried.has(identityOf(recipe)) &&
        (rung.isOwn || (await ecosystem.admits?.(recipe, request.tree, request.base)))
      ) {
        tried.add(identityOf(recipe));
        await tryOut(recipe);
      }
      const own = bestOf(trials.slice(earlier));
      if (own && !own.isClean) output = own.log;
    } catch (error) {
      if (!isFailedInstall(error)) throw error;
      if (rung.isOwn) faults.push(error);
      output = error.log;
    }
    const best = bestOf(trials);
    const { origin, isOwn, plan } = rung;
    // A neighbour's environment may lack nothing but the network. The change's own only has to show the fix, or
    // to leave no doubt that there is none to see: a test that is skipped here may run on another interpreter.
    const [first] = best?.evidence.after ?? [];
    isSettled = first !== undefined && (await isConclusive(first, found));
    if (best && best.targets > 0 && (isOwn || best.isCleanOffline)) break;
    // Only what cures a failure can still show something.
    if (isOwn && isSettled) rungs.splice(0, rungs.length, ...rungs.filter(({ isCure }) => isCure));
    const next = isOwn && output && cures < MOST_CURES ? ((await ecosystem.cures?.(plan, output, request)) ?? []) : [];
    cures += next.length;
    rungs.unshift(...next.map((cure) => ({ plan: cure, origin, isOwn, isCure: true })));
  }

  const best = bestOf(trials);
  if (best && best.targets > 0) {
    const { environment, plan } = best;
    const later = builds.slice(builds.indexOf(environment.build) + 1).filter((step) => step !== null);
    const [build] = later.sort((a, b) => b.length - a.length);
    if (build)
      best.fuller = new ValidationRun(subject, { ...environment, build }, { ...limits, invocations: plan.invocations });
    return best;
  }
  // What went wrong in the change's own environment says more than what did in a neighbour's.
  const inOwn = trials.filter(({ environment }) => environment.recipe.commit === candidate.change);
  const drop =
    best && (best.isClean || isSettled)
      ? explainUnfit(best, faults)
      : await explainLoss(bestOf(inOwn) ?? best, faults, found.fixed, ecosystem.name);
  // The environment that an outage kept from us may be the one that works.
  drop.mayPass ||= drop.cause === "environment" && faults.some(wasCutOff);
  throw drop;
}

function requestOf({ candidate, found }: Search, { root, invocations }: TouchedProject): PlanRequest {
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

async function rungsOf(search: Search, project: TouchedProject): Promise<Rung[]> {
  const { candidate, repository } = search;
  const { ecosystem, root } = project;
  const { neighbour, change, base } = candidate;
  const request = requestOf(search, project);
  const plans = await ecosystem.plans(request);
  const own = plans.map((plan) => ({ plan, origin: { commit: change, base, root }, isOwn: true }));
  if (!ecosystem.admits) return own;

  const treeOf = async (commit: string) => (await repository.tree(commit)).within(root);
  const trees = { tree: await treeOf(neighbour.change), base: await treeOf(neighbour.base) };
  if (request.folders.some((folder) => pathsIn(folder, trees.tree.paths).length === 0)) return own;
  const [borrowed] = await ecosystem.plans({ ...request, ...trees, date: neighbour.date });
  if (!borrowed || hashData(borrowed) === hashData(plans[0])) return own;
  return [{ plan: borrowed, origin: { commit: neighbour.change, root }, isOwn: false }, ...own];
}

/** Where the change moved the project to dependencies that the code before it does not allow, that code keeps its own. */
async function olderRecipe(search: Search, project: TouchedProject, recipe: Recipe): Promise<Recipe | undefined> {
  const { ecosystem, root } = project;
  const request = requestOf(search, project);
  const { tree, base } = request;
  if (!ecosystem.admits || (await ecosystem.admits(recipe, base, base))) return undefined;
  if (!(await ecosystem.admits(recipe, tree, tree))) return undefined;
  const plans = await ecosystem.plans({ ...request, tree: base });
  const plan = plans.find(({ toolchain }) => toolchain === recipe.toolchain) ?? plans[0];
  return plan && search.subject.testbed.install(ecosystem, plan, { commit: search.candidate.base, root });
}

export function isFailedInstall(error: unknown): error is Fault {
  return error instanceof Fault && !error.fatal && ["install-failed", "no-toolchain"].includes(error.code);
}

/** The one that shows the fix, and has the least wrong. The earlier wins a tie. */
function bestOf(trials: ValidationRun[]): ValidationRun | undefined {
  return trials.toSorted(
    (a, b) =>
      Math.sign(b.targets) - Math.sign(a.targets) || b.passes - a.passes || a.problems.length - b.problems.length,
  )[0];
}
