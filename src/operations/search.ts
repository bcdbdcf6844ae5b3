import { denseOf } from "../agents/searching.ts";
import type { Context } from "../context/context.ts";
import { checkPrice } from "../context/models.ts";
import { openSpec } from "../context/open-model.ts";
import { type RetrievalOptions, retrievalOf } from "../context/protocol.ts";
import { UserError } from "../domain/errors.ts";
import { sumCosts } from "../domain/usage.ts";
import { FUNCTIONS, WINDOWS } from "../repository/code/search/chunks.ts";
import { type Hit, search as searchIndex } from "../repository/code/search/search.ts";
import { headOf, locate } from "../repository/locate.ts";

export interface SearchOptions extends RetrievalOptions {
  /** The branch, tag or commit to search. The default is `HEAD`. */
  rev?: string | undefined;
  /** The most files for each query. The default is 10. */
  limit?: number | undefined;
  /** `functions`, which is the default, or `windows`. */
  chunks?: string | undefined;
  /** US dollars that the embedding model may cost. */
  budget?: number | undefined;
}

export interface Searched {
  commit: string;
  /** `parsed` counts the files that were not in the cache. */
  index: { files: number; parsed: number; leftOut: number };
  /** One hit for each file, best first. */
  results: { query: string; hits: Hit[] }[];
  /** With an embedding model: what this call paid it, or null if its price is unknown. */
  spent?: number | null;
}

export async function search(
  context: Context,
  target: string,
  queries: string[],
  options: SearchOptions,
): Promise<Searched> {
  const { limit = 10, chunks = "functions", budget } = options;
  const chunking = [FUNCTIONS, WINDOWS].find(({ by }) => by === chunks);
  if (!chunking)
    throw new UserError("unknown-chunks", `There are no chunks "${chunks}".`, "Choose functions or windows.");
  if (!Number.isInteger(limit) || limit < 1)
    throw new UserError("wrong-usage", `${limit} cannot be a limit.`, "Give a whole number from 1 up.");
  if (queries.length === 0 || queries.some((query) => query.trim() === ""))
    throw new UserError("empty-query", "A query is empty.", "Give some words or names to look for.");
  const retrieval = await retrievalOf(context, options, false);
  const model = retrieval && openSpec(context, retrieval.model, { budget });
  if (model && budget !== undefined) await checkPrice(context, model.spec);
  const dense = model && (await denseOf(retrieval, async () => model));

  const located = await locate(target, context.cache);
  const commit = await headOf(located, options.rev);
  const index = await context.indexes.open(located.repository.options, commit);
  const results: Searched["results"] = [];
  for (const query of queries)
    results.push({ query, hits: await searchIndex(index, { text: query, limit, chunking, perFile: 1, dense }) });
  const { files, parsed, leftOut } = index;
  return {
    commit,
    index: { files: files.size, parsed, leftOut },
    results,
    ...(model && { spent: sumCosts(model.usage()) }),
  };
}
