import { Fault } from "../../../core/errors.ts";
import { hashData } from "../../../core/hash.ts";
import { firstLine } from "../../../core/words.ts";
import type { TestSetup } from "../../../execution/detect-tests.ts";
import type { Plan } from "../../../execution/ecosystems/ecosystem.ts";
import type { Repository } from "../../../repository/repository.ts";
import type { FixCandidate } from "../candidates.ts";
import { Drop } from "./drop.ts";
import { type Subject, Trial } from "./trial.ts";

export interface Search {
  candidate: FixCandidate;
  repository: Repository;
  subject: Subject;
  setup: TestSetup;
  /** The test files to run. */
  files: string[];
}

/**
 * Finds an environment in which a test fails without the fix and passes with it. Installing costs far more than
 * testing, so a neighbour's environment is tried first, then the change's own, then the ecosystem's remedies.
 */
export async function findEnvironment({ candidate, repository, subject, setup, files }: Search): Promise<Trial> {
  const { ecosystem, invocation } = setup;
  const { environment: settings, proof } = candidate.settings;
  const plansOf = async ({ change, base, date }: FixCandidate["neighbour"]) =>
    ecosystem.plans({ tree: await repository.tree(change), base: await repository.tree(base), date, settings });
  const [[neighbour], own] = [await plansOf(candidate.neighbour), await plansOf(candidate)];
  const rungs: { plan: Plan; commit: string; isOwn: boolean }[] = own.map((plan) => ({
    plan,
    commit: candidate.change,
    isOwn: true,
  }));
  if (neighbour && hashData(neighbour) !== hashData(own[0]))
    rungs.unshift({ plan: neighbour, commit: candidate.neighbour.change, isOwn: false });
  const builds =
    settings.build === undefined
      ? await ecosystem.builds(
          await repository.tree(candidate.change),
          candidate.paths.filter((path) => !subject.isJudging(path)),
        )
      : [settings.build || null];
  const plan = { invocation, files, skip: [], hangSeconds: proof.hangSeconds, timeoutSeconds: proof.timeoutSeconds };

  const trials: Trial[] = [];
  const faults: Fault[] = [];
  const tried = new Set<string>();
  for (const rung of rungs) {
    try {
      const recipe = await subject.testbed.install(ecosystem, rung.plan, rung.commit);
      const identity = hashData({ ...recipe, commit: "" });
      const trees = [await repository.tree(candidate.change), await repository.tree(candidate.base)] as const;
      if (!tried.has(identity) && (rung.isOwn || (await ecosystem.admits(recipe, ...trees)))) {
        tried.add(identity);
        for (const build of builds) {
          const trial = new Trial(subject, { recipe, build, variables: settings.variables }, plan);
          await trial.screen();
          trials.push(trial);
          if (isClean(trial)) break;
        }
      }
    } catch (error) {
      if (!(error instanceof Fault) || error.fatal || !["install-failed", "no-toolchain"].includes(error.code))
        throw error;
      if (rung.isOwn) faults.push(error);
      continue;
    }
    // A neighbour's environment must be flawless to be trusted. The change's own only has to show the fix, or to
    // leave no doubt that there is none to see: a test that is skipped here may run on another interpreter.
    const best = bestOf(trials);
    if (!best) continue;
    const isConclusive = isClean(best) && best.evidence.after[0]?.withStatus("skipped").length === 0;
    if (targetsOf(best) > 0 ? rung.isOwn || isClean(best) : rung.isOwn && isConclusive) break;
  }

  const best = bestOf(trials);
  if (best && targetsOf(best) > 0) return best;
  // What went wrong in the change's own environment says more than what did in a neighbour's.
  const inOwn = trials.filter(({ environment }) => environment.recipe.commit === candidate.change);
  throw explain(best && isClean(best) ? best : (bestOf(inOwn) ?? best), faults);
}

const targetsOf = (trial: Trial) => trial.lists().failToPass.length;
const passesOf = (trial: Trial) => trial.evidence.after[0]?.withStatus("passed").length ?? 0;
const isClean = (trial: Trial) => trial.problems.length === 0;

/** The one that shows the fix, and has the least wrong. The earlier wins a tie. */
function bestOf(trials: Trial[]): Trial | undefined {
  const shows = (trial: Trial) => Math.sign(targetsOf(trial));
  return trials.toSorted(
    (a, b) => shows(b) - shows(a) || passesOf(b) - passesOf(a) || a.problems.length - b.problems.length,
  )[0];
}

function explain(best: Trial | undefined, [fault]: Fault[]): Drop {
  const log = [best?.log, fault && `--- Install\n${fault.log}`].filter(Boolean).join("\n");
  if (best && isClean(best)) {
    const results = best.evidence.after[0]?.results.size ?? 0;
    if (results === 0)
      return new Drop("no-runnable-test", "The runner finds no test in the files that the change touched.", log);
    const outcome = passesOf(best) === 0 ? "are all skipped" : "pass without the fix too, or are skipped";
    return new Drop("no-failing-test", `The tests ${outcome}.`, log);
  }
  if (fault && (!best || fault.code === "install-failed"))
    return new Drop("install-failed", [fault.message, fault.next].filter(Boolean).join(" "), log);
  const problem = firstLine(best?.problems[0] ?? "").slice(0, 300);
  const untried = fault ? ` ${fault.message}` : "";
  return new Drop("fails-with-fix", `No test shows the fix, and some fail even with it: ${problem}${untried}`, log);
}
