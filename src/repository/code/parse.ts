import { createRequire } from "node:module";
import type { Node, Parser } from "web-tree-sitter";
import { memo } from "../../core/memo.ts";

const GRAMMARS: [RegExp, string][] = [
  [/\.pyi?$/, "python"],
  [/\.[cm]?ts$/, "typescript"],
  [/\.tsx$/, "tsx"],
  [/\.([cm]?js|jsx)$/, "javascript"],
];
const LARGEST_SOURCE = 2 ** 20;

const parsers = new Map<string, Promise<Parser>>();
let runtime: Promise<typeof import("web-tree-sitter")> | undefined;

/** Gives `read` the file's syntax tree, which is freed afterwards. Undefined for other languages and huge files. */
export async function withSyntax<Result>(
  path: string,
  text: string,
  read: (root: Node) => Result,
): Promise<Result | undefined> {
  const grammar = GRAMMARS.find(([ending]) => ending.test(path))?.[1];
  if (!grammar || text.length > LARGEST_SOURCE) return undefined;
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
