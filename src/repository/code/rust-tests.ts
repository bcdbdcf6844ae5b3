import { type Body, edited, firstTestAt, parseRust, type RustEdit, type RustItem } from "./rust-items.ts";

export function splitRust(text: string): { source: string; tests: string } {
  if (firstTestAt(text) < 0) return { source: text, tests: "" };
  const tests = testItems(parseRust(text)).map(({ start, end }) => text.slice(start, end).trim());
  return { source: withTestsOf(text, ""), tests: tests.join("\n") };
}

/** The names of the modules in other files that are compiled only for tests. */
export function testModules(text: string): string[] {
  if (firstTestAt(text) < 0) return [];
  return parseRust(text).items.flatMap(({ isTest, key, end }) =>
    isTest && key.startsWith("mod ") && text[end - 1] === ";" ? key.slice(4).replace(/^r#| \d+$/g, "") : [],
  );
}

/** `text` with exactly the tests of `other`. Each replaces the test of the same name, so the code around it keeps its lines. */
export function withTestsOf(text: string, other: string): string {
  if (firstTestAt(text) < 0 && firstTestAt(other) < 0) return text;
  const edits: RustEdit[] = [];
  const merge = (ours: Body, theirs: Body | undefined) => {
    const wanted = new Map(theirs?.items.map((item) => [item.key, item]));
    const have = new Map(ours.items.map((item) => [item.key, item]));
    for (const item of ours.items) {
      const counterpart = wanted.get(item.key);
      if (item.isTest || counterpart?.isTest)
        edits.push({ ...item, text: counterpart?.isTest ? other.slice(counterpart.start, counterpart.end) : "" });
      else if (item.body) merge(item.body, counterpart?.body);
    }
    // A new test goes after the item that it follows in the other file: a macro must come before its use.
    let at = ours.items[0]?.start ?? ours.end;
    for (const item of theirs?.items ?? []) {
      const counterpart = have.get(item.key);
      if (counterpart) at = counterpart.end;
      else if (item.isTest) {
        const place = item === theirs?.items.at(-1) ? ours.end : at;
        const added = other.slice(item.start, item.end);
        edits.push({ start: place, end: place, text: /^\s/.test(added) || place === 0 ? added : `\n${added}` });
      }
    }
  };
  merge(parseRust(text), parseRust(other));
  return edited(text, edits);
}

function testItems({ items }: Body): RustItem[] {
  return items.flatMap((item) => {
    if (item.isTest) return item;
    return item.body ? testItems(item.body) : [];
  });
}
