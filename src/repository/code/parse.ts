import { createRequire } from "node:module";
import type { Node, Parser } from "web-tree-sitter";
import { memo } from "../../common/memo.ts";

const LARGEST_SOURCE = 2 ** 20;

const parsers = new Map<string, Promise<Parser>>();
let runtime: Promise<typeof import("web-tree-sitter")> | undefined;

/** Gives `read` the text's syntax tree, which is freed afterwards. Undefined for a huge text. */
export async function withGrammar<Result>(
  grammar: string,
  text: string,
  read: (root: Node) => Result,
): Promise<Result | undefined> {
  if (text.length > LARGEST_SOURCE) return undefined;
  const tree = (await memo(parsers, grammar, () => loadParser(grammar))).parse(text);
  try {
    return tree ? read(tree.rootNode) : undefined;
  } finally {
    tree?.delete();
  }
}

async function loadParser(grammar: string): Promise<Parser> {
  runtime ??= import("web-tree-sitter").then(async (module) => {
    await module.Parser.init();
    return module;
  });
  const { Language, Parser } = await runtime;
  const file = createRequire(import.meta.url).resolve(`@repomix/tree-sitter-wasms/out/tree-sitter-${grammar}.wasm`);
  return new Parser().setLanguage(await Language.load(file));
}
