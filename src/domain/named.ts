import { chooseAmong } from "../common/suggest.ts";
import { UserError } from "./errors.ts";

/** Picks a part by its name, or says which names there are. */
export function named<Part extends { name: string }>(parts: readonly Part[], name: string, noun: string): Part {
  const part = parts.find((candidate) => candidate.name === name);
  if (part) return part;
  const names = parts.map((candidate) => candidate.name);
  throw new UserError(`unknown-${noun}`, `There is no ${noun} "${name}".`, chooseAmong(name, names));
}

/** The later of two parts with one name would never be picked, and its results would be the other's. */
export function requireDistinct(parts: readonly { name: string }[], noun: string): void {
  const duplicate = parts.find(({ name }, at) => parts.findIndex((other) => other.name === name) < at);
  if (duplicate)
    throw new UserError("name-taken", `There are two ${noun}s named "${duplicate.name}".`, "Give yours another name.");
}
