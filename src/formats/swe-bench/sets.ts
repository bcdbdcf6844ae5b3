import { hashBytes } from "../../common/hash.ts";
import { UserError } from "../../domain/errors.ts";
import { splitName } from "../hub.ts";

/** The official sets by their short names. `ids` starts the hash of a split's sorted instance ids, one a line. */
const SETS = [
  { name: "verified", repository: "SWE-bench_Verified", ids: { test: "fad0fdea4fc2315e" } },
  { name: "lite", repository: "SWE-bench_Lite", ids: { test: "3cc742abe707ad23", dev: "33d6cfc6e8431e45" } },
  { name: "multilingual", repository: "SWE-bench_Multilingual", ids: { test: "fe7aeda85751d9dc" } },
  { name: "full", repository: "SWE-bench", ids: { dev: "6524b8e78c347c25" } },
];

export const SET_NAMES = SETS.map(({ name }) => name);

/** The official set that a short name, or a name on the Hub under either of its accounts, stands for. */
export function setNamed(source: string): { name: string; onHub: string } | undefined {
  const wanted = source.toLowerCase().replace(/^(swe-bench|princeton-nlp)\//, "");
  const name = wanted.replace(/^swe[-_]?bench[-_]?/, "") || "full";
  if (name === "multimodal") throw multimodal();
  const set = SETS.find((one) => one.name === name);
  return set && { name, onHub: source.includes("/") ? source : `SWE-bench/${set.repository}` };
}

/** The official split that has just these instances, such as `verified` or `lite-dev`. */
export function setWith(ids: string[]): string | undefined {
  const hash = hashBytes(ids.toSorted().join("\n"));
  const splits = SETS.flatMap(({ name, ids }) => Object.entries(ids).map(([split, start]) => ({ name, split, start })));
  const found = splits.find(({ start }) => hash.startsWith(start));
  return found && splitName(found.name, found.split);
}

export function isOfficialName(variant: string): boolean {
  return hubName(variant).dataset !== variant;
}

/** A variant's name as the official harness would take it. */
export function hubName(variant: string): { dataset: string; split: string } {
  const [name, split = "test"] = variant.split("-");
  const set = SETS.find(
    (one) => one.name === name && splitName(name, split) === variant && /^(test|dev|train)$/.test(split),
  );
  return set ? { dataset: `SWE-bench/${set.repository}`, split } : { dataset: variant, split: "test" };
}

export function multimodal(): UserError {
  return new UserError(
    "unsupported-set",
    "SWE-bench Multimodal is not supported: its tasks need pictures and a browser.",
    `Use the official harness for it, or import one of: ${SET_NAMES.join(", ")}.`,
  );
}
