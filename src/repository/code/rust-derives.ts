import { type Body, parseRust, type RustItem } from "./rust-items.ts";

export interface Derived {
  item: RustItem;
  /** The traits as they are written. */
  always: string[];
  inTests: string[];
}

const traitName = (path: string) => path.replace(/.*::/, "");

/** The types that a Rust file declares outside its tests, by name, with the traits that each derives. */
export function derivesOf(text: string): Map<string, Derived> {
  const itemsOf = ({ items }: Body): RustItem[] =>
    items.filter((item) => !item.isTest).flatMap((item) => (item.body ? itemsOf(item.body) : item));
  const types = new Map<string, Derived>();
  for (const item of itemsOf(parseRust(text))) {
    const name = /^(?:struct|enum|union) (\S+)/.exec(item.key)?.[1];
    const listed = (start: RegExp) =>
      item.attributes
        .map((attribute) => attribute.replace(/\s+/g, ""))
        .flatMap((attribute) => (start.test(attribute) && /derive\((.*?)\)/.exec(attribute)?.[1]?.split(",")) || [])
        .filter(Boolean);
    if (name) types.set(name, { item, always: listed(/^#\[derive/), inTests: listed(/^#\[cfg_attr\(test,/) });
  }
  return types;
}

/** Returns a function that lists the `traits` which the file neither derives nor implements for one of its types. */
export function lackedBy(text: string, types = derivesOf(text)): (type: string, traits: string[]) => string[] {
  return (type, traits) => {
    const derived: string[] = types.get(type)?.item.attributes.join("").match(/\w+/g) ?? [];
    const isWritten = (name: string) => new RegExp(`\\b${name}(<.*>)?\\s+for\\s+${type}\\b`).test(text);
    return traits.filter(
      (path) => /^[\w:]+$/.test(path) && !derived.includes(traitName(path)) && !isWritten(traitName(path)),
    );
  };
}
