import { count } from "../../../common/words.ts";
import type { Change } from "../../../domain/change.ts";
import { runnable, sidesMatcher, type TestedChange } from "../../../execution/validation/tested-changes.ts";
import { type Footprint, readFootprints } from "../../../repository/history/footprints.ts";
import { subjectOf, taskId } from "../../../repository/history/names.ts";
import { findSeries, LONGEST_SERIES_MS } from "../../../repository/history/series.ts";
import { testFileMatcher } from "../../../repository/history/test-files.ts";
import type { Source } from "../../source.ts";
import type { FixCandidate } from "../candidate.ts";
import { isLarge } from "../hard.ts";
import { issuesOf } from "../issues.ts";
import type { Part } from "./part.ts";

/** Every change to code that is recent enough to matter, sorted into series. */
export function seriesIn({ repository, history, settings, since }: Source): Promise<Footprint[][]> {
  // Earlier changes are read too, so that the end of an older series is not taken for a series of its own.
  const changes = history.changes.filter(({ date }) => Date.parse(date) >= since - LONGEST_SERIES_MS);
  return findSeries(readFootprints(repository.options, changes), testFileMatcher(settings.tests));
}

/** Whether the changes together may be large enough for a hard task. Only their proof can tell for certain. */
export function mayBeHard(footprints: Footprint[], { settings }: Source): boolean {
  const isTest = testFileMatcher(settings.tests);
  const files = footprints.flatMap((footprint) => footprint.files);
  const source = files.filter(({ path }) => !isTest(path));
  const tests = files.filter(({ path }) => isTest(path));
  // Some languages keep their tests in the source files.
  const hasInlineTests = footprints.some(({ change }) => Object.keys(change.mixed ?? {}).length > 0);
  return isLarge(source, hasInlineTests ? files : tests);
}

/** A candidate for each series of several changes that touches both source and tests. */
export async function joinedCandidates(allSeries: Footprint[][], source: Source): Promise<FixCandidate[]> {
  const { history, settings, since, name } = source;
  const sidesOf = sidesMatcher(settings);
  const isTested = (change: Change) => sidesOf(change).tests;
  const isOfSource = (change: Change) => sidesOf(change).source;
  const wanted = allSeries
    .map((series) => series.map(({ change }) => change))
    .filter((changes) => changes.length > 1 && changes.some(isTested) && changes.some(isOfSource))
    .filter((changes) => changes.every(({ date }) => Date.parse(date) >= since));

  // A series runs as its last change does, beside the same neighbour, so that they share an environment.
  const lasts = new Set(wanted.map((changes) => changes.at(-1)));
  const alone = history.changes.filter((change) => isTested(change) && isOfSource(change));
  const withLasts = history.changes.filter((change) => lasts.has(change) || (isTested(change) && isOfSource(change)));
  const tested = new Map([...runnable(withLasts, settings), ...runnable(alone, settings)]);
  const issues = await issuesOf(wanted.flat().map(partOf), source);

  return wanted.map((changes) => {
    const first = changes[0] as Change;
    const parts = changes.map(partOf).map((part) => {
      const resolved = issues.get(part.change) ?? [];
      return resolved.length > 0 ? { ...part, issues: resolved } : part;
    });
    return {
      ...(tested.get(changes.at(-1) as Change) as TestedChange),
      base: first.base as string,
      paths: [...new Set(changes.flatMap(({ paths }) => paths))],
      id: taskId(name, `${first.commit.slice(0, 10)}-joined`),
      subject: joinedSubject(parts),
      messages: [],
      resolvesIssue: false,
      parts,
    };
  });
}

export function joinedSubject([first, ...rest]: Part[]): string {
  return `${subjectOf(first as Part)} (and ${count(rest.length, "later change")})`;
}

function partOf({ commit, base, date, paths, messages }: Change): Part {
  return { change: commit, base: base as string, date, paths, messages };
}
