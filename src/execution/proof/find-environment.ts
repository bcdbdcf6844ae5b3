import { Fault } from "../../core/errors.ts";
import { hashData } from "../../core/hash.ts";
import { firstLine } from "../../core/words.ts";
import type { Repository } from "../../repository/repository.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { Plan } from "../ecosystems/ecosystem.ts";
import { Drop } from "./drop.ts";
import { withHiddenTests } from "./hidden-tests.ts";
import type { Inspection, Place } from "./inspect-change.ts";
import type { TestedChange } from "./tested-changes.ts";
import { type Subject, Trial } from "./trial.ts";

export interface Search {
  candidate: TestedChange;
  repository: Repository;
  found: Inspection;
  subject: Subject;
}

/** Sets a change up to be run on either side: with its own tests, before it and after it. */
export async function searchFor(
  candidate: TestedChange,
  found: Inspection,
  editor: TreeEditor,
  place: Place,
): Promise<Search> {
  const { repository, testbed } = place;
  const { base, change } = candidate;
  const trees = { after: change, before: await withHiddenTests(editor, { submitted: base, trusted: change }, found) };
  return { candidate, repository, found, subject: { testbed, editor, trees, isJudging: found.isJudging } };
}

/**
 * Finds an environment in which a test fails without the fix and passes with it. Installing costs far more than
 * testing, so a neighbour's environment is tried first, then the change's own, then the ecosystem's remedies.
 */
export async function findEnvironment(search: Search, files: string[]): Promise<Trial> {
  const { candidate, subject } = search;
  const { ecosystem, invocation, base, fixed, source } = search.found;
  const { environment: settings, proof } = candidate.settings;
  const builds = settings.build === undefined ? await ecosystem.builds(fixed, source) : [settings.build || null];
  const plan = { invocation, files, skip: [], hangSeconds: proof.hangSeconds, timeoutSeconds: proof.timeoutSeconds };

  const trials: Trial[] = [];
  const faults: Fault[] = [];
  const tried = new Set<string>();
  for (const rung of await rungsOf(search)) {
    if (rung.plan.lastResort && trials.some((trial) => passesOf(trial) > 0)) break;
    try {
      const recipe = await subject.testbed.install(ecosystem, rung.plan, rung.commit);
      const identity = hashData({ ...recipe, commit: "" });
      if (!tried.has(identity) && (rung.isOwn || (await ecosystem.admits(recipe, fixed, base)))) {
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

async function rungsOf({
  candidate,
  repository,
  found,
}: Search): Promise<{ plan: Plan; commit: string; isOwn: boolean }[]> {
  const { ecosystem, base, fixed } = found;
  const { neighbour, change, date } = candidate;
  const settings = candidate.settings.environment;
  const own = await ecosystem.plans({ tree: fixed, base, date, settings });
  const trees = { tree: await repository.tree(neighbour.change), base: await repository.tree(neighbour.base) };
  const [borrowed] = await ecosystem.plans({ ...trees, date: neighbour.date, settings });
  return [
    ...(borrowed && hashData(borrowed) !== hashData(own[0])
      ? [{ plan: borrowed, commit: neighbour.change, isOwn: false }]
      : []),
    ...own.map((plan) => ({ plan, commit: change, isOwn: true })),
  ];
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
  return new Drop("fails-with-fix", `With the real fix: ${problem}${untried}`, log);
}
