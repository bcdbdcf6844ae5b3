import type { Change } from "../../domain/change.ts";
import { changesToSamples } from "../../execution/validation/samples/samples.ts";
import { type TestedChange, testedChanges } from "../../execution/validation/tested-changes.ts";
import { closedIssues } from "../../repository/history/closed-issues.ts";
import { subjectOf, taskId } from "../../repository/history/names.ts";
import { promptOf } from "../../settings/prompts.ts";
import type { HistorySource, Source } from "../source.ts";
import type { FixCandidate } from "./candidate.ts";
import { issuesOf } from "./issues.ts";
import { joinedCandidates, mayBeHard, seriesIn } from "./joined/joined-candidates.ts";
import { untestedFixes } from "./untested/untested-fixes.ts";

/** Every change to both source and tests, newest first, without anything from a forge. */
export function candidatesInGit(source: HistorySource, toSamples?: Set<Change>): FixCandidate[] {
  return newestFirst(toCandidates(testedChanges(source.history.changes, source.settings, toSamples), source));
}

function toCandidates(changes: Map<Change, TestedChange>, { name }: HistorySource): FixCandidate[] {
  return [...changes].reverse().map(([change, tested]) => ({
    ...tested,
    id: taskId(name, change.commit.slice(0, 10)),
    subject: subjectOf(change),
    messages: change.messages,
    resolvesIssue: resolvesIssue(change, name),
  }));
}

function newestFirst(candidates: FixCandidate[]): FixCandidate[] {
  return candidates.sort((a, b) => Date.parse(b.date) - Date.parse(a.date));
}

/** The source `large` takes, of the tested and the joined candidates, only those that may make hard tasks. */
export async function fixCandidates(source: Source): Promise<FixCandidate[]> {
  const wants = (name: string) => source.sources.includes(name);
  const series = wants("joined") || wants("large") ? await seriesIn(source) : [];
  const large = wants("large") ? series.flat().filter((footprint) => mayBeHard([footprint], source)) : [];
  const singles = await singleCandidates(source, new Set(large.map(({ change }) => change.commit)));
  if (source.strict) return singles;

  const wanted = series.filter((footprints) => wants("joined") || mayBeHard(footprints, source));
  const joined = newestFirst(await joinedCandidates(wanted, source));
  // Under a limit, a joined task must not take the place of an ordinary one, since it does not count beside its parts.
  if (wants("tested")) return [...singles, ...joined];
  return newestFirst([...joined, ...singles]);
}

/** The candidates of one change each. Those in `large` are taken even without the source `tested`. */
async function singleCandidates(source: Source, large: Set<string>): Promise<FixCandidate[]> {
  const { sources, model, method } = source;
  const writer = model && { writer: { model, prompt: promptOf(method, "fix/write-test") } };
  const toSamples = await changesToSamples(source.repository, source.history.changes, source.settings);
  const untested = sources.includes("untested") ? toCandidates(untestedFixes(source, toSamples), source) : [];
  const candidates = newestFirst([
    ...candidatesInGit(source, toSamples).filter(({ change }) => sources.includes("tested") || large.has(change)),
    ...untested.map((candidate) => ({ ...candidate, ...writer })),
  ]).filter(({ date }) => Date.parse(date) >= source.since);
  const issues = await issuesOf(candidates, source);
  return candidates
    .map((candidate) => {
      const resolved = issues.get(candidate.change) ?? [];
      return resolved.length > 0 ? { ...candidate, issues: resolved, resolvesIssue: true } : candidate;
    })
    .filter((candidate) => !source.strict || candidate.resolvesIssue);
}

export function resolvesIssue({ messages }: Change, repositoryName: string): boolean {
  return messages.some((message) => closedIssues(message, repositoryName).length > 0);
}
