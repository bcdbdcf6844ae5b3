/**
 * Finds the items of a Rust file, and which of them are tests. It reads tokens and brackets, which is all that it takes to
 * find an item's end, and which holds for syntax that no grammar of ours knows yet.
 */

import { anyOf } from "../../common/patterns.ts";

const COMMENT = /\/\/[^\n]*|\/\*/u;
const RAW_STRING = /\b[bc]?r(#*)"[\s\S]*?"\1/u;
const STRING = /"(?:[^"\\]|\\[\s\S])*"/u;
const CHARACTER = /'(?:[^'\\\n]|\\.[^'\n]*)'/u;
const ATTRIBUTE_START = /#!?\s*\[/u;
const WORD_OR_SYMBOL = /(?:r#)?\w+|\S/u;
/** Comments, strings and characters come first, so that no bracket is seen inside one. */
const TOKEN = anyOf([COMMENT, RAW_STRING, STRING, CHARACTER, ATTRIBUTE_START, WORD_OR_SYMBOL], "gu");

const CFG_TEST = /cfg\s*\(\s*(?:all\s*\((?:(?:[^()]|\([^()]*\))*,)?\s*)?test\s*[,)]/;
const TEST_MACRO = /(?:\w+\s*::\s*)*(?:test|rstest|test_case|quickcheck|proptest|bench)\s*[\](]/;
const TEST_ATTRIBUTE = new RegExp(`#!?\\s*\\[\\s*(?:${CFG_TEST.source}|${TEST_MACRO.source})`);
const ITEM = /^(fn|mod|impl|trait|struct|enum|union|use|const|static|type|extern|macro_rules)$/;

interface Token {
  text: string;
  start: number;
  end: number;
}

export interface RustItem {
  /** The item starts with the comments and the space before it. */
  start: number;
  end: number;
  /** Tells it from its siblings: `mod tests`, `fn adds`, or the whole head of an `impl`. */
  key: string;
  isTest: boolean;
  attributes: string[];
  /** Where it starts after its attributes. */
  headAt: number;
  /** Where its block starts, past the brace and any attributes of the block itself. */
  insideAt?: number;
  /** For a module or an `impl`: its items, and where the last of them ends. */
  body?: Body;
}

export interface Body {
  items: RustItem[];
  end: number;
}

/** Quickly finds where the first test may start. It never returns -1 for a file that has tests. */
export function firstTestAt(text: string): number {
  return text.search(TEST_ATTRIBUTE);
}

export function parseRust(text: string): Body {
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
      const attributes: string[] = [];
      for (; index < to - 1 && /^#\s*\[/.test(at(index).text); index = (closers.get(index) ?? index) + 1)
        attributes.push(spanOf(index));
      if (index >= to) break;
      const headAt = at(index).start;

      const head: string[] = [];
      let block: number | undefined;
      for (; index < to && at(index).text !== ";" && block === undefined; index++) {
        const word = at(index).text;
        // The braces in the value of a constant, or in a list of imports, end nothing.
        const hasValue =
          head.includes("use") ||
          (head.includes("=") && !head.some((word) => /^(fn|impl|struct|enum|trait)$/.test(word)));
        if (word === "{" && !hasValue) block = index;
        else head.push(word === "{" || head.at(-1) === "!" ? spanOf(index) : word);
        index = closers.get(index) ?? index;
      }
      if (block !== undefined || index >= to) index--;
      const kind = head.findIndex((word, place) => ITEM.test(word) && !/^(fn|unsafe|")/.test(head[place + 1] ?? ""));
      const isNamed = kind >= 0 && !/^(impl|use|extern|macro_rules)$/.test(head[kind] as string);
      const name = (isNamed ? head.slice(kind, kind + 2) : head.slice(Math.max(kind, 0))).join(" ");
      const opening = block === undefined ? undefined : at(block).end;
      const inner =
        block !== undefined && /^(mod|impl)$/.test(head[kind] ?? "") && bodyOf(block + 1, index, at(block).end);
      const isTest = attributes.some((attribute) => firstTestAt(attribute) === 0) || (inner && isForTests(name, inner));
      // A function can have one version for tests and another for all other builds.
      const identity = `${isTest} ${name}`;
      seen.set(identity, (seen.get(identity) ?? 0) + 1);
      const key = `${name} ${isTest ? "" : "-"}${seen.get(identity)}`;
      const item: RustItem = { start: body.end, end: at(index).end, key, isTest, attributes, headAt };
      if (inner) item.body = inner;
      if (opening !== undefined) item.insideAt = inner ? (inner.items[0]?.start ?? inner.end) : opening;
      body.items.push(item);
      body.end = item.end;
    }
    return body;
  };
  const spanOf = (index: number) => text.slice(at(index).start, at(closers.get(index) ?? index).end);
  return bodyOf(0, tokens.length, 0);
}

/** A module of tests need not be marked as one. */
function isForTests(name: string, { items }: Body): boolean {
  const isImport = ({ key }: RustItem) => key.startsWith("use ");
  const isNamedSo = /^mod tests?$/.test(name);
  const hasTest = items.some((item) => item.isTest && item.key.startsWith("fn "));
  return name.startsWith("mod ") && hasTest && (isNamedSo || items.every((item) => item.isTest || isImport(item)));
}

/** Comments are dropped, except those that document the file itself. */
function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  const pattern = new RegExp(TOKEN);
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (match[0] === "/*") pattern.lastIndex = endOfBlockComment(text, pattern.lastIndex);
    const token = { text: text.slice(match.index, pattern.lastIndex), start: match.index, end: pattern.lastIndex };
    if (!/^\/[/*](?!!)/.test(token.text)) tokens.push(token);
  }
  return tokens;
}

/** Block comments nest in Rust. `start` is just after the opening mark. */
function endOfBlockComment(text: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 1;
  while (depth > 0) {
    const mark = marks.exec(text);
    if (!mark) return text.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

/** The attributes that say when an item is compiled. */
export function conditionsOf({ attributes }: RustItem): string[] {
  return attributes.filter((attribute) => /^#\s*\[\s*cfg\s*\(/.test(attribute));
}

/** A text's tokens, for which comments do not count. */
export function wordsOf(text: string): string[] {
  return tokensOf(text).map((token) => token.text);
}

export interface RustEdit {
  start: number;
  end: number;
  text: string;
}

export function edited(text: string, edits: RustEdit[]): string {
  let result = "";
  let done = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(done, edit.start) + edit.text;
    done = edit.end;
  }
  return result + text.slice(done);
}
