/**
 * Tells the tests in a Rust file from the code around them. It reads tokens and brackets, which is all that it takes to
 * find an item's end, and which holds for syntax that no grammar of ours knows yet.
 */

/** Comments, strings and characters come first, so that no bracket is seen inside one. */
const TOKEN =
  /\/\/[^\n]*|\/\*|\b[bc]?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\\n]|\\.[^'\n]*)'|#!?\s*\[|(?:r#)?\w+|\S/gu;
const TEST_ATTRIBUTE =
  /#!?\s*\[\s*(?:cfg\s*\(\s*(?:all\s*\((?:(?:[^()]|\([^()]*\))*,)?\s*)?test\s*[,)]|(?:\w+\s*::\s*)*(?:test|rstest|test_case|quickcheck|proptest|bench)\s*[\](])/;
const ITEM = /^(fn|mod|impl|trait|struct|enum|union|use|const|static|type|extern|macro_rules)$/;

interface Token {
  text: string;
  start: number;
  end: number;
}

interface Item {
  /** With the comments and the space before it. */
  start: number;
  end: number;
  /** Tells it from its siblings: `mod tests`, `fn adds`, or the whole head of an `impl`. */
  key: string;
  isTest: boolean;
  /** For a module or an `impl` that is not for tests: its items, and where the last of them ends. */
  body?: Body;
}

interface Body {
  items: Item[];
  end: number;
}

/** Quick, and never false for a file that has tests. Tells where the first may start. */
export function firstTestAt(text: string): number {
  return text.search(TEST_ATTRIBUTE);
}

export function splitRust(text: string): { source: string; tests: string } {
  if (firstTestAt(text) < 0) return { source: text, tests: "" };
  const tests = testItems(parse(text)).map(({ start, end }) => text.slice(start, end).trim());
  return { source: withTestsOf(text, ""), tests: tests.join("\n") };
}

/** The names of the modules in other files that are compiled only for tests. */
export function testModules(text: string): string[] {
  if (firstTestAt(text) < 0) return [];
  return parse(text).items.flatMap(({ isTest, key, end }) =>
    isTest && key.startsWith("mod ") && text[end - 1] === ";" ? key.slice(4).replace(/^r#| \d+$/g, "") : [],
  );
}

/** `text` with exactly the tests of `other`. Each takes the place of its namesake, so the code around it keeps its lines. */
export function withTestsOf(text: string, other: string): string {
  if (firstTestAt(text) < 0 && firstTestAt(other) < 0) return text;
  const edits: { start: number; end: number; text: string }[] = [];
  const merge = (ours: Body, theirs: Body | undefined) => {
    const wanted = new Map(theirs?.items.map((item) => [item.key, item]));
    const have = new Map(ours.items.map((item) => [item.key, item]));
    for (const item of ours.items) {
      const twin = wanted.get(item.key);
      if (item.isTest || twin?.isTest)
        edits.push({ ...item, text: twin?.isTest ? other.slice(twin.start, twin.end) : "" });
      else if (item.body) merge(item.body, twin?.body);
    }
    // A new test goes after the item that it follows in the other file: a macro must come before its use.
    let at = ours.items[0]?.start ?? ours.end;
    for (const item of theirs?.items ?? []) {
      const twin = have.get(item.key);
      if (twin) at = twin.end;
      else if (item.isTest) {
        const place = item === theirs?.items.at(-1) ? ours.end : at;
        const added = other.slice(item.start, item.end);
        edits.push({ start: place, end: place, text: /^\s/.test(added) || place === 0 ? added : `\n${added}` });
      }
    }
  };
  merge(parse(text), parse(other));
  let [result, done] = ["", 0];
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(done, edit.start) + edit.text;
    done = edit.end;
  }
  return result + text.slice(done);
}

function testItems({ items }: Body): Item[] {
  return items.flatMap((item) => (item.isTest ? item : item.body ? testItems(item.body) : []));
}

function parse(text: string): Body {
  const tokens = tokensOf(text);
  /** The index of the token that closes each opening one. */
  const closers = new Map<number, number>();
  const open: number[] = [];
  for (const [index, token] of tokens.entries()) {
    if (/^(#.*\[|[([{])$/s.test(token.text)) open.push(index);
    else if (/^[)\]}]$/.test(token.text)) closers.set(open.pop() ?? -1, index);
  }
  for (const index of open) closers.set(index, tokens.length - 1);
  const at = (index: number) => tokens[index] as Token;

  const bodyOf = (from: number, to: number, start: number): Body => {
    const body: Body = { items: [], end: start };
    const seen = new Map<string, number>();
    for (let index = from; index < to; index++) {
      if (/^#!|^\/[/*]!/.test(at(index).text)) {
        index = closers.get(index) ?? index;
        body.end = at(index).end;
        continue;
      }
      let isTest = false;
      for (; index < to - 1 && /^#\s*\[/.test(at(index).text); index = (closers.get(index) ?? index) + 1)
        isTest ||= firstTestAt(text.slice(at(index).start, at(closers.get(index) ?? index).end)) === 0;
      if (index >= to) break;

      const head: string[] = [];
      let block: number | undefined;
      for (; index < to && at(index).text !== ";" && block === undefined; index++) {
        const word = at(index).text;
        // The braces in the value of a constant, or in a list of imports, end nothing.
        const hasValue =
          head.includes("use") ||
          (head.includes("=") && !head.some((one) => /^(fn|impl|struct|enum|trait)$/.test(one)));
        if (word === "{" && !hasValue) block = index;
        else head.push(word === "{" || head.at(-1) === "!" ? spanOf(index) : word);
        index = closers.get(index) ?? index;
      }
      if (block !== undefined || index >= to) index--;
      const kind = head.findIndex((word, place) => ITEM.test(word) && !/^(fn|unsafe|")/.test(head[place + 1] ?? ""));
      const isNamed = kind >= 0 && !/^(impl|use|extern|macro_rules)$/.test(head[kind] as string);
      const name = (isNamed ? head.slice(kind, kind + 2) : head.slice(Math.max(kind, 0))).join(" ");
      // A function for tests and its twin for all else have one name.
      const sort = `${isTest} ${name}`;
      seen.set(sort, (seen.get(sort) ?? 0) + 1);
      const key = `${name} ${isTest ? "" : "-"}${seen.get(sort)}`;
      const item: Item = { start: body.end, end: at(index).end, key, isTest };
      if (!isTest && block !== undefined && /^(mod|impl)$/.test(head[kind] ?? ""))
        item.body = bodyOf(block + 1, index, at(block).end);
      body.items.push(item);
      body.end = item.end;
    }
    return body;
  };
  const spanOf = (index: number) => text.slice(at(index).start, at(closers.get(index) ?? index).end);
  return bodyOf(0, tokens.length, 0);
}

/** Without comments, but for those that document the file itself. */
function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  const [pattern, nesting] = [new RegExp(TOKEN), /\/\*|\*\//g];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (match[0] === "/*") {
      nesting.lastIndex = pattern.lastIndex;
      for (let depth = 1; depth > 0; ) {
        const mark = nesting.exec(text);
        depth += !mark ? -depth : mark[0] === "/*" ? 1 : -1;
        pattern.lastIndex = mark ? nesting.lastIndex : text.length;
      }
    }
    const token = { text: text.slice(match.index, pattern.lastIndex), start: match.index, end: pattern.lastIndex };
    if (!/^\/[/*](?!!)/.test(token.text)) tokens.push(token);
  }
  return tokens;
}
