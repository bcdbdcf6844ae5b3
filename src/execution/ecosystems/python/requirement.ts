import { satisfies, validRange } from "@renovatebot/pep440";
import { withoutUserInfo } from "../../../system/redact.ts";

/** A distribution's name in the one spelling that compares equal. */
export function normalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** The distribution that a requirement line asks for. */
export function requiredName(requirement: string): string {
  return normalName(/^[\w.-]+/.exec(requirement)?.[0] ?? "");
}

/** The names in the brackets of `name[a,b]`. */
export function requiredExtras(requirement: string): string[] {
  const list = /^[^[;]*\[([^\]]*)\]/.exec(requirement)?.[1] ?? "";
  return list
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(normalName);
}

/** Whether installed `name==version` pins meet a requirement. One with a marker may not apply, and so need not be there. */
export function isMet(requirement: string, pins: string[]): boolean {
  if (requirement.includes(";")) return true;
  const pin = pins.find((line) => requiredName(line) === requiredName(requirement));
  if (!pin) return false;
  const range = requirement.replace(/^[\w.-]+\s*(\[[^\]]*\])?|[()\s]/g, "");
  const version = pin.split("==")[1];
  return !version || !range || !validRange(range) || satisfies(version, range, { prereleases: true });
}

/** The line without its versions, for when they cannot all be met. */
export function loosened(requirement: string): string {
  if (requirement.includes("://")) return requirement;
  return requirement.replace(/^([\w.-]+\s*(?:\[[^\]]*\])?)[^;]*/, "$1");
}

/** Replaces a line that has an address, which may be gone or have changed, by its package's name, if it has one. */
export function fromIndex(requirement: string): string[] {
  if (!requirement.includes("://")) return [requirement];
  const name = /^[\w.-]+(\[[^\]]*\])?(?=\s*@)/.exec(requirement)?.[0] ?? /#egg=([\w.-]+)/.exec(requirement)?.[1];
  return name ? [name] : [];
}

/** The name of a line's distribution, or else its address without credentials. */
export function nameOrAddress(requirement: string): string {
  const [named] = fromIndex(requirement);
  return named === undefined ? withoutUserInfo(requirement) : requiredName(named);
}

/** Poetry's `^1.2` and `~1.2` as standard specifiers. */
export function poetrySpecifier(constraint: string): string {
  if (constraint.includes("|")) return "";
  const parts = constraint.replace(/([<>=!~^])\s+/g, "$1").split(/[,\s]+/);
  const specifiers = parts.flatMap((part) => {
    const [, operator, version = ""] = /^([\^~])(\d.*)/.exec(part) ?? [];
    if (part === "*" || part === "") return [];
    if (!operator) return /^\d/.test(part) ? `==${part}` : part;
    const numbers = version.split(".").map((number) => Number.parseInt(number, 10) || 0);
    const firstNonZero = numbers.findIndex((number) => number > 0);
    const caret = firstNonZero < 0 ? numbers.length - 1 : firstNonZero;
    const raised = operator === "^" ? caret : Math.min(1, numbers.length - 1);
    return [`>=${version}`, `<${[...numbers.slice(0, raised), (numbers[raised] ?? 0) + 1].join(".")}`];
  });
  return specifiers.join(",");
}
