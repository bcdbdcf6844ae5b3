import { isoDate } from "../common/dates.ts";
import type { Context } from "../context/context.ts";
import type { Origin } from "../domain/benchmark.ts";
import type { GradedChange, HistorySource, Source } from "../kinds/source.ts";
import { Clones } from "../repository/clones.ts";
import { type ChosenForge, chooseForge } from "../repository/forges/choose-forge.ts";
import { gitLine } from "../repository/git.ts";
import { Store } from "../store/store.ts";
import type { BuildRequest } from "./build-request.ts";
import { needsAttempts } from "./choose-sources.ts";
import { earlierAttempts } from "./earlier-attempts.ts";
import { readSource } from "./read-source.ts";

/** What a build starts from: a repository's history, or the graded attempts on another benchmark. */
export interface OpenedSource {
  clones: Clones;
  origin: Origin;
  historySource: HistorySource;
  head: Source["head"];
  branches(): Promise<string[]>;
  attempts: GradedChange[];
  forge: ChosenForge | undefined;
}

export function openSource(context: Context, target: string, request: BuildRequest): Promise<OpenedSource> {
  const clones = new Clones(context.cache, context.progress);
  if (!request.sources.some(needsAttempts)) return openHistory(context, clones, target, request);
  const { fromRun } = request.options;
  return openAttempts(context, clones, fromRun === true ? undefined : fromRun);
}

async function openHistory(
  context: Context,
  clones: Clones,
  target: string,
  { options, name, sources }: BuildRequest,
): Promise<OpenedSource> {
  const { located, head: commit, source } = await readSource(context, target, options);
  const foundForge = await chooseForge(context.parts.forges, context.settings.forge, located, {
    isNeeded: sources.some(({ needs }) => needs.includes("forge")),
    isTrusted: !context.isForgeForeign,
  });
  // A first look does not wait for a forge that nobody asked for.
  const forge = options.sample && !foundForge?.isWanted ? undefined : foundForge;
  const kept = await clones.keep(located, commit);
  // Ids, briefs and the keys of paid jobs hold the repository's name, so renaming its folder must not change that.
  const mayHaveStoredName = !located.remote && Store.exists(context.storeFolder);
  const storedName = mayHaveStoredName ? context.store.repositoryName(kept.id, name) : undefined;
  const origin = {
    ...kept,
    name: forge?.project ?? storedName ?? source.name,
    ...(forge && located.remote && { remote: located.remote }),
  };
  const seconds = await gitLine(["log", "-1", "--format=%ct", commit], located.repository.options);
  const head = { commit, date: isoDate(1000 * Number(seconds)) };
  const branches = () => clones.keepBranches(located, origin);
  return { clones, origin, historySource: { ...source, name: origin.name }, head, branches, attempts: [], forge };
}

async function openAttempts(context: Context, clones: Clones, wanted: string | undefined): Promise<OpenedSource> {
  const { origin, attempts } = await earlierAttempts(context, clones, wanted);
  const history = { mainLine: 0, syncMerges: 0, changes: [] };
  const historySource = { name: origin.name, history, settings: context.settings, strict: false };
  const newest = attempts[0]?.task;
  const head = { commit: newest?.base ?? "", date: newest?.date ?? isoDate(0) };
  return { clones, origin, historySource, head, branches: async () => [], attempts, forge: undefined };
}
