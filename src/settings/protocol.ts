import { readFileSync } from "node:fs";
import { hashBytes } from "../common/hash.ts";
import type { ModelSpec, Tuning } from "../domain/model.ts";
import type { Retrieval } from "../domain/retrieval.ts";
import type { Settings } from "./settings.ts";

/** How the user wants tasks made, baselines run and judges asked. */
export interface Protocol {
  /** Keep to the parameters and the counting of the kind's paper. */
  paper: boolean;
  /** The user's own, by name, such as `review/judge`. */
  prompts: Record<string, string>;
  /** Undefined searches by terms alone. */
  retrieval?: Retrieval | undefined;
  settings: Settings;
}

export const PROMPT_FOLDER = new URL("../../assets/prompts/", import.meta.url);
const PLACE = /\{\{\s*([a-z]+)\s*\}\}/g;

export function promptOf({ prompts }: Pick<Protocol, "prompts">, name: string): string {
  return prompts[name] ?? readFileSync(new URL(`${name}.md`, PROMPT_FOLDER), "utf8");
}

export function placesIn(template: string): string[] {
  return [...new Set([...template.matchAll(PLACE)].map(([, name]) => name as string))];
}

/** Fills each `{{name}}` in one pass, so that a value which holds such a mark stays as it is. */
export function fill(template: string, values: Record<string, string>): string {
  return template.replace(PLACE, (mark, name: string) =>
    Object.hasOwn(values, name) ? (values[name] as string) : mark,
  );
}

/** Sets text from elsewhere apart in a prompt. Its tag comes from its own hash, so it cannot hold the end of its quote. */
export function quoted(label: string, text: string): string {
  const tag = `${label}-${hashBytes(text).slice(0, 8)}`;
  return `<${tag}>\n${text.replace(/\n$/, "")}\n</${tag}>`;
}

/** The model with a paper's parameters, but for those that the user set for it. */
export function pinned(model: ModelSpec, { paper }: Pick<Protocol, "paper">, tuning: Tuning): ModelSpec {
  const own = Object.entries(model).filter(([, value]) => value !== undefined);
  return paper ? ({ ...tuning, ...Object.fromEntries(own) } as ModelSpec) : model;
}
