import { join } from "node:path";
import { isoDate } from "../common/dates.ts";
import { hashData } from "../common/hash.ts";
import type { Origin } from "../domain/benchmark.ts";
import { Fault, UserError } from "../domain/errors.ts";
import type { Clones } from "../repository/clones.ts";
import { withBotsMarked } from "../repository/forges/bots.ts";
import type { ChosenForge } from "../repository/forges/choose-forge.ts";
import type { ForgeClient } from "../repository/forges/forge.ts";
import { ForgeCache } from "../repository/forges/forge-cache.ts";
import type { ForgeRecords } from "../repository/forges/forge-records.ts";
import { linkPulls } from "../repository/forges/link-pulls.ts";
import { Transport } from "../repository/forges/transport.ts";
import type { History } from "../repository/history/read-history.ts";
import type { Context } from "./context.ts";

const isForgeFailure = (error: unknown) => error instanceof Fault || error instanceof UserError;

export function openClient(
  { settings, progress, signal }: Context,
  { forge, server, project, token, isWanted }: ChosenForge,
): ForgeClient {
  const retries = isWanted ? settings.retries : Math.min(2, settings.retries);
  return forge.open(server, project, new Transport({ token, help: forge.help, retries, progress, signal }));
}

/**
 * Reads a forge back to `since`, and returns the history with what the forge adds. If the forge fails, an earlier
 * reading is used. Without one, it returns undefined, or throws if the user asked for the forge.
 */
export async function readForge(
  context: Context,
  chosen: ChosenForge,
  { history, origin, clones, since }: { history: History; origin: Origin; clones: Clones; since: number },
): Promise<{ history: History; forge: ForgeRecords } | undefined> {
  const { settings, progress } = context;
  const { server, project, isWanted } = chosen;
  const note = (text: string) => progress({ type: "note", text });
  const folder = join(context.cache, "forges", hashData([server.href, project.toLowerCase()]).slice(0, 24));
  const cache = new ForgeCache(folder, openClient(context, chosen), progress);
  const from = isoDate(Math.max(0, since));

  const failure = await cache.sync(from).catch((error: unknown) => {
    if (isForgeFailure(error)) return error;
    throw error;
  });
  const stored = await cache.pulls(from);
  if (failure) {
    if (isWanted && (!stored || failure instanceof UserError)) throw failure;
    const fallback = stored ? "what was read before" : "git alone, which --forge none does at once";
    note(`${failure.message} Going on with ${fallback}.`);
  }
  if (!stored) return undefined;

  const pulls = withBotsMarked(stored, settings.forge.bots);
  const { changes, landed } = linkPulls(history.changes, pulls);
  const records: ForgeRecords = {
    pulls,
    pullOf: (change) => landed.get(change),
    async issues(numbers) {
      const issues = await cache.issues(numbers, !failure).catch((error: unknown) => {
        if (isWanted || !isForgeFailure(error)) throw error;
        note(`${error.message} Going on with the issues that were read before.`);
        return cache.issues(numbers, false);
      });
      return new Map(withBotsMarked([...issues], settings.forge.bots));
    },
    async obtain(commits) {
      const obtained = await clones.obtain(origin, commits);
      if (obtained.failure) note(`The commits of some pull requests could not be fetched: ${obtained.failure}`);
      return obtained;
    },
  };
  return { history: { ...history, changes }, forge: records };
}
