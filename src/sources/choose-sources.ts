import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import type { Kind, Source } from "../kinds/kind.ts";

type Need = NonNullable<Kind["sources"]>[number]["needs"][number];

/** The sources that the user named, or undefined for the default. It refuses what the kind cannot do. */
export function namedSources(
  kind: Kind,
  { sources = [], model, fromRun }: { sources?: string[] | undefined; model?: string | undefined; fromRun?: unknown },
) {
  const given = [sources.length > 0 && "--source", model && "--model", fromRun && "--from-run"].find(Boolean);
  if (!kind.sources && given)
    throw new UserError("wrong-kind", `${given} does not apply to ${kind.name} tasks.`, "Leave it out.");
  const all = kind.sources ?? [];
  const chosen = sources.map((name) => named(all, name, "source"));
  const earlier = all.filter(({ needs }) => needs.includes("attempts"));
  if (!fromRun && !chosen.some((one) => earlier.includes(one))) return chosen.length > 0 ? chosen : undefined;
  if (earlier.length === 0)
    throw new UserError(
      "wrong-kind",
      `--from-run does not apply to ${kind.name} tasks.`,
      "Leave it out, or add --kind review.",
    );
  if (chosen.some((one) => !earlier.includes(one))) {
    throw new UserError(
      "mixed-sources",
      "Tasks from a run cannot be built together with tasks from a history.",
      "Build each under a name of its own.",
    );
  }
  return earlier;
}

export function sourcesWith(kind: Kind, has: Need[], build: Pick<Source, "model" | "settings">): string[] {
  return (kind.sources ?? [])
    .filter(({ needs, isDefault }) => isDefault?.(build) ?? needs.every((need) => has.includes(need)))
    .map(({ name }) => name);
}
