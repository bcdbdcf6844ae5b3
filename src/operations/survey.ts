import type { Context } from "../context/context.ts";
import type { Survey, Surveyor } from "../kinds/surveyor.ts";
import { readSource, type SourceOptions } from "../sources/read-source.ts";

export async function survey(
  context: Context,
  target: string,
  options: SourceOptions,
  surveyor: Surveyor,
): Promise<Survey> {
  const { located, head, source } = await readSource(context, target, options);
  const { repository } = located;
  const ecosystems = context.parts.ecosystems(context.cache, context.signal);
  const tree = await repository.tree(head);
  const surveyed = await surveyor({ ...source, repository }, tree, { ecosystems, runners: context.parts.runners });
  const kinds = context.parts.kinds.flatMap((kind) =>
    kind.prospect ? { kind: kind.name, ...kind.prospect(source, tree.paths, surveyed) } : [],
  );
  return { ...surveyed, kinds };
}
