import type { Element } from "./element.ts";

/** What an expression is known to be. */
export type Value =
  /** `on` is the type whose subtypes may have their own. */
  | { is: "function"; among: Element[]; isSure: boolean; on?: Element }
  /** `named`: the type itself. `this`: whatever a method runs on, or a class that may be a subclass. `super`: that, less its own class. */
  | { is: "type"; of: Element; as: "named" | "instance" | "this" | "super" }
  | { is: "module"; module: string }
  | { is: "list"; item: Value }
  /** Not this repository's. What is only declared to be of such a type may be of a subtype that is. */
  | { is: "outside"; mayBeOurs?: true }
  /** A null. */
  | { is: "nothing" }
  /** `lost` is there where it may be a module or a free function, and is the name that it has there. */
  | { is: "unknown"; lost?: string };

export const OUTSIDE: Value = { is: "outside" };
export const UNKNOWN: Value = { is: "unknown" };

/** Merges the values of a name that is assigned several times. Any functions among them remain as doubtful targets. */
export function mergeValues(values: Value[]): Value {
  const real = values.filter(({ is }) => is !== "nothing");
  const [first = UNKNOWN] = real;
  if (real.every((value) => isSame(value, first)))
    return real.find((value) => value.is === "outside" && value.mayBeOurs) ?? first;
  const among = [...new Set(real.flatMap((value) => (value.is === "function" ? value.among : [])))];
  if (among.length > 0) return { is: "function", among, isSure: false };
  return real.find((value) => value.is === "unknown" && value.lost !== undefined) ?? UNKNOWN;
}

function isSame(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.is === "function" && b.is === "function") return a.isSure && b.isSure && a.among[0] === b.among[0];
  if (a.is === "type" && b.is === "type") return a.of === b.of && (a.as === "named") === (b.as === "named");
  if (a.is === "module" && b.is === "module") return a.module === b.module;
  if (a.is === "list" && b.is === "list") return isSame(a.item, b.item);
  return a.is === "outside" && b.is === "outside";
}
