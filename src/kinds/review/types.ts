import { z } from "zod";

/** SWR-Bench's types of problem. Those under E leave behaviour as it is, and those under F do not. */
export const TYPES = {
  "E.1.1": ["Textual Changes", "a comment, documentation or a name is wrong, unclear or missing"],
  "E.1.2": ["Language Features", "an annotation or a modifier should state the intent"],
  "E.2": ["Visual Representation", "spacing or layout"],
  "E.3.1": ["Organization", "code is dead, repeated or in the wrong place"],
  "E.3.2": ["Solution Approach", "it works, but should be done another way, or lacks a test"],
  "F.1": ["Interface", "a call, an argument or a contract is wrong"],
  "F.2": ["Logic", "a condition, a loop or a computation is wrong"],
  "F.3": ["Resource", "initialisation, a leak, the handling of data, or concurrency"],
  "F.4": ["Check", "validation is missing or wrong"],
  "F.5": ["Support", "it misuses an outside library or system, or does not work with one"],
  "F.6": ["Larger Defects", "the change is incomplete, or is wrong as a whole"],
} as const;

export const TypeCode = z.enum(Object.keys(TYPES) as (keyof typeof TYPES)[]);

export const TYPE_LIST = Object.entries(TYPES)
  .map(([code, [name, meaning]]) => `${code} ${name}: ${meaning}`)
  .join("\n");

/** `F.2 Logic`. A code that is not one of the eleven stands alone. */
export function typeLabel(code: string): string {
  return Object.hasOwn(TYPES, code) ? `${code} ${TYPES[code as keyof typeof TYPES][0]}` : code;
}

export function typeCode(label: string): string | null {
  return label.trim().split(" ", 1)[0] || null;
}

export function isFormOnly(code: string | null): boolean {
  return /^E\.[12]/.test(code ?? "");
}
