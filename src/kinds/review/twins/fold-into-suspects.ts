import type { Change } from "../../../domain/change.ts";
import type { TestedChange } from "../../../execution/validation/tested-changes.ts";
import type { Source } from "../../kind.ts";
import type { Trace, Traces } from "../mining/trace-fixes.ts";
import { earlierSuspects, type SuspectChange } from "./earlier-suspects.ts";
import { makesTwins, twinInput } from "./find-twins.ts";
import { type FoldedFix, twinStep } from "./twin-step.ts";

/** A fix with a test, and the changes that it has yet to be folded into. */
interface OpenFix {
  trace: Trace;
  fix: TestedChange;
  untried: SuspectChange[];
}

/** The change that a twin has shown a fix's defect to come from. */
export interface ProvedFold {
  culprit: Change;
  folded: FoldedFix;
}

/**
 * Folds each fix into its suspects in turn, and returns by fix the first fold that its test proves. That takes fewer
 * runs than a bisection, and also finds a feature that was faulty from its start. `isUsable` tells the changes that can be tasks.
 */
export async function foldIntoSuspects(
  source: Source,
  fixes: Omit<OpenFix, "untried">[],
  changeOf: Traces["changeOf"],
  isUsable: (change: Change) => boolean,
): Promise<Map<string, ProvedFold>> {
  const proved = new Map<string, ProvedFold>();
  if (!makesTwins(source)) return proved;
  const usable = (suspects: SuspectChange[]) => suspects.filter(({ change }) => isUsable(change));
  const open = fixes.map((entry) => ({ ...entry, untried: usable(entry.trace.suspects.slice(0, 1)) }));
  await tryInTurn(source, open, proved);
  // A change that is not surely a fix must show a regression, and a bisection finds that wherever it is.
  for (const entry of open.filter(({ trace, fix }) => trace.isSure && !proved.has(fix.change)))
    entry.untried = usable(await earlierSuspects(source.repository.options, entry.trace, changeOf));
  await tryInTurn(source, open, proved);
  return proved;
}

async function tryInTurn(source: Source, open: OpenFix[], proved: Map<string, ProvedFold>): Promise<void> {
  while (true) {
    const round = open
      .filter(({ fix }) => !proved.has(fix.change))
      .flatMap(({ untried, ...entry }) => untried.splice(0, 1).map((suspect) => ({ ...entry, suspect })));
    if (round.length === 0) return;
    const inputs = round.map(({ fix, trace, suspect }) => ({
      ...twinInput(fix, suspect.change, { blamed: suspect.commits, proved: null }),
      mustRegress: !trace.isSure,
    }));
    const results = await source.work(twinStep, inputs, "Folding fixes into the changes that they lead to");
    for (const [index, { fix, suspect }] of round.entries()) {
      const folded = results[index];
      if (folded && "patch" in folded) proved.set(fix.change, { culprit: suspect.change, folded });
    }
  }
}
