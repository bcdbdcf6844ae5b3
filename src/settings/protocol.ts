import type { ModelSpec, Tuning } from "../domain/model.ts";
import type { Retrieval } from "../domain/retrieval.ts";
import type { Settings } from "./settings.ts";

/** How the user wants tasks made, baselines run and judges asked. */
export interface Protocol {
  /** Whether to use the parameters and the scoring of the kind's paper. */
  paper: boolean;
  /** The user's own prompts, by name, such as `review/judge`. */
  prompts: Record<string, string>;
  /** Without this, code is searched by terms alone. */
  retrieval?: Retrieval | undefined;
  settings: Settings;
}

/** Applies a paper's parameters to the model, except those that the user set. */
export function withPaperTuning(model: ModelSpec, { paper }: Pick<Protocol, "paper">, tuning: Tuning): ModelSpec {
  const userValues = Object.entries(model).filter(([, value]) => value !== undefined);
  return paper ? ({ ...tuning, ...Object.fromEntries(userValues) } as ModelSpec) : model;
}
