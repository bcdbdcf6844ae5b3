import { Dropped } from "../../domain/dropped.ts";
import type { Calls } from "../../domain/usage.ts";
import type { BuildingKind, Candidate } from "../../kinds/building.ts";
import type { Source } from "../../kinds/source.ts";
import type { Fallback } from "../../settings/settings.ts";

/** The work of a build, as plain data. */
export interface BuildPlan {
  /** The id of the repository that the candidates come from. */
  repository: string;
  /** All that the kind found, newest first: the candidates, and the changes that it dropped without a proof. */
  found: (Candidate | Dropped)[];
  /** The candidates to prove: the likely ones, newest first, and then the others. */
  candidates: Candidate[];
  /** Proving stops at this many tasks. It is infinite if the user gave no limit. */
  limit: number;
  /** Older changes have not been searched yet. */
  hasOlderChanges: boolean;
  /** The plan holds as many candidates as the user allows. */
  isFull: boolean;
  /** Other settings to try, in order, on a candidate whose environment does not work. */
  fallbacks: Fallback[];
  /** Prove again the candidates that an earlier build dropped. */
  retry: boolean;
  /** The model calls that proving and screening are expected to take, if no result is stored. */
  calls: Calls[];
}

export interface BuildPlanOptions {
  repository: string;
  mostCandidates: number | undefined;
  retry: boolean;
  /** The model calls that screening takes for each task. */
  callsToScreen: Calls[];
}

/** Has the kind find its candidates, and says which of them to prove. It proves none, but finding them may run paid steps. */
export async function planBuild(kind: BuildingKind, source: Source, options: BuildPlanOptions): Promise<BuildPlan> {
  const { repository, retry, mostCandidates = Number.POSITIVE_INFINITY } = options;
  const found = await kind.candidates(source);
  const latest = found.filter(isCandidate).slice(0, mostCandidates);
  const isUnlikely = (candidate: Candidate) => kind.isUnlikely?.(candidate) ?? false;
  const candidates = [...latest.filter((candidate) => !isUnlikely(candidate)), ...latest.filter(isUnlikely)];
  const screened = candidates.slice(0, source.limit).filter((candidate) => kind.isReadByModel?.(candidate) ?? true);
  return {
    repository,
    found,
    candidates,
    limit: source.limit,
    hasOlderChanges: source.mayWiden,
    isFull: candidates.length >= mostCandidates,
    fallbacks: source.settings.fallbacks,
    retry,
    calls: [
      ...candidates.flatMap((candidate) => kind.callsToProve?.(candidate) ?? []),
      ...screened.flatMap(() => options.callsToScreen),
    ],
  };
}

/** No single field tells the two apart: a candidate may have any further field, and a dropped one may keep its id. */
export function isDropped(item: Candidate | Dropped): item is Dropped {
  return !("id" in item) || Dropped.safeParse(item).success;
}

function isCandidate(item: Candidate | Dropped): item is Candidate {
  return !isDropped(item);
}
