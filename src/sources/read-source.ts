import type { Context } from "../context/context.ts";
import type { HistorySource } from "../kinds/source.ts";
import { readHistory } from "../repository/history/read-history.ts";
import { headOf, type LocatedRepository, locate } from "../repository/locate.ts";

export interface SourceOptions {
  /** The branch, tag or commit whose history is read. The default is `HEAD`. */
  rev?: string | undefined;
  /** Take only changes that resolve an issue, as SWE-bench does. */
  strict?: boolean | undefined;
}

export async function readSource(
  context: Context,
  target: string,
  options: SourceOptions,
): Promise<{ located: LocatedRepository; head: string; source: HistorySource }> {
  const located = await locate(target, context.cache);
  const head = await headOf(located, options.rev);
  const history = await readHistory(located.repository, head, located.name);
  return {
    located,
    head,
    source: { name: located.name, history, settings: context.settings, strict: options.strict ?? false },
  };
}
