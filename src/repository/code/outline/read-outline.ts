import type { Node } from "web-tree-sitter";
import type { Rule, Syntax } from "../languages/language.ts";
import { dialectOf } from "../languages/languages.ts";
import { withGrammar } from "../parse.ts";
import { emptyOutline, type Outline } from "./outline.ts";
import { Outliner } from "./outliner.ts";

const rulesByGrammar = new Map<string, (Rule | undefined)[]>();

/** Empty for a file in no language that we know. A file with syntax errors gives what can be read of it. */
export async function readOutline(path: string, written: string): Promise<Outline> {
  const dialect = dialectOf(path);
  if (!dialect) return emptyOutline();
  const { grammar, language } = dialect;
  const text = language.syntax.tidy?.(written) ?? written;
  const read = (root: Node) => {
    const rules = rulesOf(grammar, root, language.syntax);
    const out = new Outliner(text, language.syntax.forms);
    // One call finds all the nodes. A walk from JavaScript costs as much as the parse.
    const nodes = root.descendantsOfType(Object.keys(language.syntax.rules));
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at] as Node;
      out.reach(node, nodes[at + 1]);
      rules[node.typeId]?.(node, out);
    }
    return out.finish();
  };
  return (await withGrammar(grammar, text, read)) ?? emptyOutline();
}

/** By the number of a node's type. A keyword can have the name of a type, and gets no rule. */
function rulesOf(grammar: string, { tree: { language } }: Node, { rules }: Syntax): (Rule | undefined)[] {
  const known =
    rulesByGrammar.get(grammar) ??
    Array.from(language.types, (type, id) =>
      Object.hasOwn(rules, type) && language.nodeTypeIsNamed(id) ? rules[type] : undefined,
    );
  rulesByGrammar.set(grammar, known);
  return known;
}
