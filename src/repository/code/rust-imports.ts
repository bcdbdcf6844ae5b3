import { type Body, conditionsOf, parseRust, type RustItem, wordsOf } from "./rust-items.ts";

export interface Import {
  path: string;
  /** The name that it binds. */
  name: string;
  /** Its `cfg` attributes. */
  gates: string;
}

export function isExport(text: string, { headAt, end }: RustItem): boolean {
  return /^pub\s+use\b/.test(text.slice(headAt, end));
}

/** A file's re-exports, and the public names that it has, except those that a `*` brings in. */
export function surfaceOf(text: string): { exports: Import[]; names: string[] } {
  const body = parseRust(text);
  const own = body.items.filter((item) => /^pub\s/.test(text.slice(item.headAt)) && !isExport(text, item));
  const exports = importsIn(text, { ...body, items: body.items.filter((item) => isExport(text, item)) });
  const names = [...own.flatMap(({ key }) => key.split(" ")[1] ?? []), ...exports.map(({ name }) => name)];
  return { exports, names: names.filter((name) => name !== "*") };
}

export function importsIn(text: string, { items }: Body): Import[] {
  return items.flatMap((item) => {
    const { key, headAt, end } = item;
    if (!key.startsWith("use ")) return [];
    const gates = conditionsOf(item).join("");
    return importsAmong(wordsOf(text.slice(headAt, end)), gates.replace(/\s+/g, " "));
  });
}

/** Each leaf of each `use` among these tokens. */
export function importsAmong(words: string[], gates = ""): Import[] {
  const imports: Import[] = [];
  for (let at = words.indexOf("use"); at >= 0; at = words.indexOf("use", at)) {
    const prefixes = [""];
    let leaf = "";
    let alias = "";
    for (let word = words[++at]; word !== undefined; word = words[++at]) {
      if (word === "as") alias = words[++at] ?? "";
      else if (word === "{") prefixes.push(prefixes.at(-1) + leaf);
      else if (!/^[,;}]$/.test(word)) leaf += word;
      else if (leaf) {
        const path = (prefixes.at(-1) + leaf).replace(/::self$/, "");
        imports.push({ path, name: alias || path.replace(/.*::/, ""), gates });
      }
      if (/^[{,;}]$/.test(word)) {
        leaf = "";
        alias = "";
      }
      if (word === "}") prefixes.pop();
      if (word === ";") break;
    }
  }
  return imports;
}
