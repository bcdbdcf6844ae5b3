import { isoDate } from "../common/dates.ts";
import type { Context } from "../context/context.ts";
import type { Origin } from "../domain/benchmark.ts";
import type { Table } from "../domain/table.ts";
import { readUserRows } from "../formats/user-rows.ts";
import type { GradedChange, HistorySource, Source } from "../kinds/source.ts";
import type { Clones } from "../repository/clones.ts";
import { type ChosenForge, chooseForge } from "../repository/forges/choose-forge.ts";
import { gitLine } from "../repository/git.ts";
import { Store } from "../store/store.ts";
import { expandHome } from "../system/host-paths.ts";
import { earlierAttempts } from "./earlier-attempts.ts";
import { readSource, type SourceOptions } from "./read-source.ts";
import { readTickets } from "./read-tickets.ts";

/** What a build starts from. */
export interface Opened {
  origin: Origin;
  past: HistorySource;
  head: Source["head"];
  attempts: GradedChange[];
  chosen: ChosenForge | undefined;
}

export async function fromHistory(
  context: Context,
  clones: Clones,
  target: string,
  options: SourceOptions & { sample?: boolean | undefined; name?: string | undefined },
  needsForge: boolean,
): Promise<Opened> {
  const { located, head: commit, source: past } = await readSource(context, target, options);
  const found = await chooseForge(context.parts.forges, context.settings.forge, located, {
    isNeeded: needsForge,
    isTrusted: !context.isForgeForeign,
  });
  // A first look does not wait for a forge that nobody asked for.
  const chosen = options.sample && !found?.isWanted ? undefined : found;
  const kept = await clones.keep(located, commit);
  // Ids, briefs and the keys of paid jobs hold the name, which must not change with that of a folder.
  const hasStoredName = !located.remote && Store.exists(context.storeFolder);
  const storedName = hasStoredName ? context.store.repositoryName(kept.id, options.name ?? "") : undefined;
  const origin = {
    ...kept,
    name: chosen?.project ?? storedName ?? past.name,
    ...(chosen && located.remote && { remote: located.remote }),
  };
  const seconds = await gitLine(["log", "-1", "--format=%ct", commit], located.repository.options);
  const head = { commit, date: isoDate(1000 * Number(seconds)) };
  return { origin, past: { ...past, name: origin.name }, head, attempts: [], chosen };
}

export async function fromRun(context: Context, clones: Clones, run: string): Promise<Opened> {
  const { origin, attempts } = await earlierAttempts(context, clones, run);
  const history = { mainLine: 0, syncMerges: 0, changes: [] };
  const { base: commit = "", date = isoDate(0) } = attempts[0]?.task ?? {};
  const past = { name: origin.name, history, settings: context.settings, strict: false };
  return { origin, past, head: { commit, date }, attempts, chosen: undefined };
}

/** The parts of a source that are the same however far back it reaches. What it is shown goes into `tables`. */
export function steadyParts(
  context: Context,
  clones: Clones,
  { origin, past, head, attempts, chosen }: Opened,
  tables: Table[],
) {
  const repository = clones.get(origin.id);
  const told = new Set<string>();
  return {
    ...past,
    head,
    attempts,
    repository,
    forge: undefined,
    code: () => context.indexes.open(repository.options, head.commit),
    tickets: (wanted) => readTickets(context, chosen, wanted),
    rows: (file, schema, next) => readUserRows(expandHome(file), schema, next),
    show: (table) => void tables.push(table),
    note(text) {
      if (!told.has(text)) context.progress({ type: "note", text });
      told.add(text);
    },
  } satisfies Partial<Source>;
}
