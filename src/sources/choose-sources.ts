import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import type { BuildingKind, SourceChoice } from "../kinds/building.ts";
import type { Source } from "../kinds/source.ts";

export interface SourceChoiceOptions {
  /** The default is the first of the built-in kinds, or with `fromRun` the first that can make tasks of attempts. */
  kind?: string | undefined;
  /** Which of the kind's sources to take tasks from. */
  sources?: string[] | undefined;
  /** Make tasks of graded attempts: `BENCHMARK`, `BENCHMARK:AGENT`, or `true` for the default benchmark. */
  fromRun?: string | true | undefined;
  /** The model that helps to make the tasks. */
  model?: string | undefined;
}

export function chooseKind<Kind extends BuildingKind>(kinds: Kind[], options: SourceChoiceOptions): Kind {
  const usual = options.fromRun ? kinds.find(takesAttempts) : kinds[0];
  return named(kinds, options.kind ?? usual?.name ?? "", "kind");
}

/** The sources that the user asked for, which are none for the default. It refuses options that the kind cannot use. */
export function namedSources(kind: BuildingKind, kinds: BuildingKind[], options: SourceChoiceOptions): SourceChoice[] {
  const { sources = [], model, fromRun } = options;
  if (!kind.sources) {
    if (sources.length > 0) throw doesNotApply("--source", kind);
    if (model) throw doesNotApply("--model", kind);
    if (fromRun) throw doesNotApply("--from-run", kind);
    return [];
  }
  const choices = kind.sources;
  const chosen = sources.map((name) => named(choices, name, "source"));
  if (!fromRun && !chosen.some(needsAttempts)) return chosen;

  if (!takesAttempts(kind))
    throw doesNotApply("--from-run", kind, `Leave it out, or add --kind ${kinds.find(takesAttempts)?.name}.`);
  if (!chosen.every(needsAttempts)) {
    throw new UserError(
      "mixed-sources",
      "Tasks from a run cannot be built together with tasks from a history.",
      "Build each under a name of its own.",
    );
  }
  return choices.filter(needsAttempts);
}

/** The sources that are used when the user names none. */
export function defaultSources(
  kind: BuildingKind,
  build: Pick<Source, "model" | "settings" | "forge" | "limit">,
): SourceChoice[] {
  const isAvailable = { forge: build.forge !== undefined, model: build.model !== undefined, attempts: false };
  return (kind.sources ?? []).filter(
    (source) => source.isDefault?.(build) ?? source.needs.every((need) => isAvailable[need]),
  );
}

export function needsAttempts({ needs }: SourceChoice): boolean {
  return needs.includes("attempts");
}

function takesAttempts({ sources = [] }: BuildingKind): boolean {
  return sources.some(needsAttempts);
}

function doesNotApply(flag: string, kind: BuildingKind, next = "Leave it out."): UserError {
  return new UserError("wrong-kind", `${flag} does not apply to ${kind.name} tasks.`, next);
}
