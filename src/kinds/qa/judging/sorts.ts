import type { ListedItem } from "./read-list.ts";

/** What the reader of an answer knows of its question. */
export interface Asked {
  sort: string;
  /** Whether a name is that of a function of the repository, or of a type where types are asked for. */
  isAnswerable(name: string[]): boolean;
  /** Whether the question itself names it, or lets an answer name it at no cost. */
  isGiven(claim: ListedItem): boolean;
  /** Whether a function of that name holds the place. */
  isDefinedAt(word: string, place: ListedItem): boolean;
  /** Whether it is outside the key, and one call away from a function in it. */
  isNeighbour(claim: ListedItem): boolean;
  /** The key's function that a short name means, with its path and its whole name. */
  resolve(claim: ListedItem): ListedItem | undefined;
}

/** Whether the key is a chain of calls. `path` is no longer made, but is in stored benchmarks. */
export const isOrdered = (sort: string) => sort === "flow" || sort === "path";

export const asksForTypes = (sort: string) => sort === "implementations";

/** Whether a function that only stores a value or hands it on is no part of the answer. */
export const setsAsideHandingOn = (sort: string) => ["setting", "variable", "outcome", "history"].includes(sort);

const TAKING_EFFECT = /\b(effects?|act(s|ed|ing)? on|use[sd]?)\b/i;
const PASSING_THROUGH = /\b((pass|go)(es)? through|(chain|path) is)\b|→|->/i;

/** The words with which a sentence answers the question of each sort outright. */
export const ANSWERING: Record<string, RegExp> = {
  flow: PASSING_THROUGH,
  path: PASSING_THROUGH,
  setting: TAKING_EFFECT,
  variable: TAKING_EFFECT,
  route: /\b(handle[sdr]?|serve[sd])\b/i,
  history: /\b(logic|edit|change|(is|lives|lies)( all)? in)\b/i,
  breaks: /\b(call(s|ed|ers?)?|change)\b/i,
  implementations: /\b(extend|implement|subclass|inherit)/i,
};
