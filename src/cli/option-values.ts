import { InvalidArgumentError } from "commander";

export function list(value: string, earlier: string[] = []): string[] {
  const items = value.split(/[\s,]+/).filter(Boolean);
  if (items.length === 0) throw new InvalidArgumentError("It names nothing.");
  return [...earlier, ...items];
}

export function pairs(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, rest] = /^([^=]+)=(.+)$/s.exec(value) ?? [];
  if (!name || !rest) throw new InvalidArgumentError("It must be a name, an equals sign and a path.");
  return { ...earlier, [name]: rest };
}

export function numbers(value: string, earlier: number[] = []): number[] {
  return [...earlier, ...list(value).map(wholeNumber)];
}

export function wholeNumber(value: string): number {
  if (!/^\d{1,6}$/.test(value) || Number(value) === 0)
    throw new InvalidArgumentError("It must be a whole number from 1 to 999999.");
  return Number(value);
}

export function seedNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError("It must be a whole number, 0 or more.");
  return Number(value);
}

export function amount(value: string): number {
  if (!/^\$?(\d{1,9}\.?\d*|\.\d+)$/.test(value))
    throw new InvalidArgumentError("It must be an amount in US dollars, such as 50 or 2.50.");
  return Number(value.replace("$", ""));
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** From 0 to 1, or in per cent. */
export function score(value: string): number {
  const number = Number.parseFloat(value) / (value.endsWith("%") ? 100 : 1);
  if (!/^(\d+\.?\d*|\.\d+)%?$/.test(value) || number > 1)
    throw new InvalidArgumentError("It must be from 0 to 1, such as 0.4, or in per cent, such as 40%.");
  return number;
}

export function port(value: string): number {
  if (!/^\d{1,5}$/.test(value) || Number(value) > 65_535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(value);
}
