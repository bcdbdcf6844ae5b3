import { groupBy } from "../../../../common/grouping.ts";
import { hashData } from "../../../../common/hash.ts";
import { memo } from "../../../../common/memo.ts";
import type { Change } from "../../../../domain/change.ts";
import { type Dropped, unfit } from "../../../../domain/dropped.ts";
import { sum } from "../../../../domain/metric.ts";
import { isCode, isGeneratedOrVendored } from "../../../../repository/code/normalize.ts";
import { isPerson } from "../../../../repository/forges/records.ts";
import { subjectOf, taskId } from "../../../../repository/history/names.ts";
import { readSizes } from "../../../../repository/history/sizes.ts";
import { testFileMatcher } from "../../../../repository/history/test-files.ts";
import { promptOf } from "../../../../settings/prompts.ts";
import type { Source } from "../../../kind.ts";
import { findTwins, type Twin } from "../../twins/find-twins.ts";
import { briefTemplate } from "../make-task.ts";
import { type ChangeSize, FEW_PAIRS, NO_PARTNER, pairUp } from "../pair-up.ts";
import { touches } from "../scope.ts";
import { changesBehaviour, shownDiff, sizeProblem, tooManyLines } from "../shown-diff.ts";
import type { Traces } from "../trace-fixes.ts";
import { type Defect, type DefectCandidate, findingsOf, type LocatedDefect } from "./defect-task.ts";
import { findDefects } from "./find-defects.ts";

type SizedChange = ChangeSize & { change: Change };
type FaultyChange = SizedChange & { defects: Defect[]; twin: Twin | undefined; group: "proved" | "traced" };

const TOO_RECENT = "It has no twin, and no change as recent can count as clean yet, so its date would give it away.";

/** Each change that a later fix is traced to, with its repaired twin and a clean change of about its size and date. */
export async function defectCandidates(
  source: Source,
  traces: Traces,
): Promise<{ groups: DefectCandidate[][]; dropped: Dropped[] }> {
  const { repository, settings, limit } = source;
  const { maxLines } = settings.review;
  const isTest = testFileMatcher(settings.tests);
  const isSource = (path: string) => isCode(path) && !isTest(path);
  const recent = source.history.changes.filter(({ base, date }) => base && Date.parse(date) >= source.since);
  const sizes = await readSizes(repository.options, recent);
  const withSize = (change: Change): SizedChange => {
    const files = (sizes.get(change.commit) ?? []).filter(({ path }) => !isGeneratedOrVendored(path));
    const linesOf = (list: typeof files) => sum(list.map(({ lines }) => lines));
    return {
      change,
      date: change.date,
      files: files.length,
      lines: linesOf(files),
      codeLines: linesOf(files.filter(({ path }) => isSource(path))),
    };
  };
  const diffOf = ({ base, commit }: Change) => shownDiff(repository.options, base as string, commit);

  const isReviewable = (change: Change) => sizes.has(change.commit) && withSize(change).lines <= maxLines;
  const { found, folded, dropped } = await findDefects(source, traces, isReviewable, (list) => {
    const counting = list.filter(({ culprit, defect }) => isReviewable(culprit) && (defect.proved || source.model));
    return new Set(counting.map(({ culprit }) => culprit)).size > limit / 2;
  });
  const culprits = groupBy(found, ({ culprit }) => culprit);
  const located = new Map<Change, LocatedDefect[]>();
  const drop = (change: Change, reason: string, message: string) =>
    dropped.push(unfit({ change: change.commit, subject: subjectOf(change) }, reason, message));
  for (const [change, ofChange] of culprits) {
    const { lines } = withSize(change);
    const problem = lines > maxLines ? tooManyLines(lines, maxLines) : sizeProblem(await diffOf(change), maxLines);
    const all = ofChange.map(({ defect }) => defect).sort((a, b) => Date.parse(a.date) - Date.parse(b.date));
    const defects = problem ? [] : await findingsOf(repository.options, change.base as string, change.commit, all);
    if (problem) drop(change, "too-large", problem);
    else if (defects.length === 0)
      drop(change, "lines-lost", "The lines that a fix leads to are not among those that it changed.");
    else located.set(change, defects);
  }
  const twins = await findTwins(source, located, folded);
  const faulty = [...located].map(([change, all]): FaultyChange => {
    const twin = twins.get(change);
    const defects = all.map(({ defect }) => (twin?.fix === defect.fix ? provedBy(twin, defect) : defect));
    return { ...withSize(change), defects, twin, group: defects.some(({ proved }) => proved) ? "proved" : "traced" };
  });
  faulty.sort((a, b) => a.group.localeCompare(b.group) || b.lines - a.lines);
  // No change of that age can count as clean, so a partner would always be the older of the two.
  const oldEnough = faulty.filter(({ change }) => !traces.isTooRecent(change));

  let pool = recent
    .filter((change) => touches(change, settings.paths) && !culprits.has(change) && !traces.whyNotClean(change))
    .map(withSize)
    .filter(({ lines, codeLines }) => codeLines && lines <= maxLines);
  const usability = new Map<Change, Promise<boolean>>();
  const isUsable = (change: Change) =>
    memo(usability, change, async () => {
      const diff = await diffOf(change);
      return (
        !sizeProblem(diff, maxLines) &&
        changesBehaviour(repository.options, [change.base as string, change.commit], diff, isSource)
      );
    });
  // Only the chosen clean changes are read. If one of them is unusable, the pairs are made again without it.
  let pairs = new Map<FaultyChange, SizedChange>();
  let poolSize: number;
  do {
    poolSize = pool.length;
    pairs = pairUp(oldEnough, pool);
    for (const { change } of pairs.values())
      if (!(await isUsable(change))) pool = pool.filter((clean) => clean.change !== change);
  } while (pool.length !== poolSize);

  const keepsUnpaired = pairs.size < FEW_PAIRS && !source.mayWiden;
  const candidateOf = candidateMaker(source);
  const groups = faulty.flatMap((entry) => {
    const { change, group, defects, twin } = entry;
    const alone = candidateOf(change, group, defects);
    const own = twin ? membersOfPair(source.name, alone, twin) : [alone];
    const partner = pairs.get(entry);
    if (partner) return [[...own, { ...candidateOf(partner.change, group, []), partnerOf: change.commit }]];
    if (twin) return [own];
    const standsOut = pairs.size > 0 && !oldEnough.includes(entry);
    if (keepsUnpaired && !standsOut) return [[{ ...alone, flags: ["unpaired"] }]];
    drop(change, "no-partner", oldEnough.includes(entry) ? NO_PARTNER : TOO_RECENT);
    return [];
  });
  const kept = new Set(groups.flat().map(({ change }) => change));
  const withPosts = groups
    .flat()
    .flatMap(({ pull }) => (pull?.threads.some(({ notes }) => !isPerson(notes[0]?.author ?? null)) ? pull.head : []));
  await source.forge?.obtain(withPosts);
  return {
    groups,
    dropped: [...new Map(dropped.map((reason) => [reason.change, reason])).values()].filter(
      ({ change }) => !kept.has(change),
    ),
  };
}

/** A twin that passes the fix's test proves the defect, and shows where it is. */
function provedBy({ folded: { tests, places } }: Twin, defect: Defect): Defect {
  return { ...defect, blamed: [], proved: { tests, places, isWide: false } };
}

/** Both get an id that is no commit's, and they stand in the order of those ids, so neither tells which is the twin. */
function membersOfPair(name: string, faulty: DefectCandidate, twin: Twin): DefectCandidate[] {
  const members = [false, true].map((isThis) => {
    const id = taskId(name, hashData([faulty.change, twin.fix, isThis]).slice(0, 10));
    return { ...faulty, id, twin: { ...twin, isThis }, classifier: isThis ? null : faulty.classifier };
  });
  return members.sort((a, b) => (a.id < b.id ? -1 : 1));
}

function candidateMaker({ name, method, model, forge }: Source) {
  const template = briefTemplate(method);
  const classifier = model ? { model, prompt: promptOf(method, "review/classify") } : null;
  return (change: Change, group: FaultyChange["group"], defects: Defect[]): DefectCandidate => ({
    from: "defects",
    id: taskId(name, change.commit.slice(0, 10)),
    change: change.commit,
    base: change.base as string,
    date: change.date,
    subject: subjectOf(change),
    messages: change.messages,
    template,
    group,
    defects,
    flags: [],
    pull: forge?.pullOf(change.commit) ?? null,
    classifier: defects.length > 0 ? classifier : null,
  });
}
