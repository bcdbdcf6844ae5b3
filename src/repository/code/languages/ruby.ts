import type { Node } from "web-tree-sitter";
import { CALL, FILE, lastStep, NOTHING, type OutlineDefinition, SUPER, THIS } from "../outline/outline.ts";
import type { Outliner } from "../outline/outliner.ts";
import { nameChain } from "../outline/type-chain.ts";
import { each, type Form, first, type Language, literal, oneModule, type Rule, word } from "./language.ts";

const locals = new WeakMap<Outliner, Set<string>>();

/** Only an earlier assignment or a parameter tells a variable from a call with no arguments. */
function bindLocal(name: Node, out: Outliner, value?: Node | null): void {
  const scope = out.enclosing("function") ?? FILE;
  locals.set(out, (locals.get(out) ?? new Set()).add(`${scope} ${out.text(name)}`));
  out.notes.set(name.id, {});
  out.declare(out.text(name), null, value);
}

function isLocal(node: Node, out: Outliner): boolean {
  return locals.get(out)?.has(`${out.enclosing("function") ?? FILE} ${out.text(node)}`) ?? false;
}

const callee: Form = (node, out) => {
  const receiver = node.childForFieldName("receiver");
  const name = out.field(node, "method");
  if (name === "super") return `${SUPER}.${out.outline.definitions[out.enclosing("function") ?? FILE]?.name}`;
  if (!receiver) return name;
  return name === "new" ? out.chain(receiver) : `${out.chain(receiver)}.${name}`;
};

const container: Rule = (node, out) => {
  const name = node.childForFieldName("name");
  const base = node.childForFieldName("superclass")?.firstNamedChild;
  const path = nameChain(out.text(name));
  const owner = path.includes(".") ? path.slice(0, path.lastIndexOf(".")) : undefined;
  out.define(node, "class", name, { name: lastStep(path), owner, bases: base ? [nameChain(out.text(base))] : [] });
};

const rules: Record<string, Rule> = {
  ...each("class module", container),
  ...each<Rule>("method singleton_method", (node, out) => {
    const name = node.childForFieldName("name");
    out.notes.set(name?.id ?? 0, {});
    out.define(node, "function", name, {
      role: out.text(name) === "initialize" ? "constructor" : undefined,
      // A class's own method and its instances' can share a name, and then count as overloads.
      ...((node.type === "singleton_method" || node.parent?.parent?.type === "singleton_class") && {
        signature: "self",
      }),
    });
  }),
  ...each<Rule>("block do_block lambda", (node, out) => out.define(node, "closure", null)),
  ...each<Rule>(
    "method_parameters block_parameters lambda_parameters left_assignment_list exception_variable",
    (node, out) => {
      for (const child of node.namedChildren) {
        const names = child.childForFieldName("name")
          ? [child.childForFieldName("name") as Node]
          : child.descendantsOfType("identifier");
        for (const name of names) bindLocal(name, out);
      }
    },
  ),
  ...each<Rule>("assignment operator_assignment", (node, out) => {
    const target = node.childForFieldName("left");
    const value = node.childForFieldName("right");
    if (target?.type === "identifier") bindLocal(target, out, value);
    else if (target?.type === "constant") out.declare(out.text(target), null, value);
    else if (target?.type === "instance_variable") out.bindField(out.text(target), { value: out.chain(value) });
  }),
  call(node, out) {
    const method = node.childForFieldName("method");
    const chain = callee(node, out);
    const args = node.childForFieldName("arguments")?.namedChildren ?? [];
    out.notes.set(method?.id ?? 0, {});
    if (/^require(_relative)?$/.test(chain))
      out.bind("#include", { module: `${out.text(args[0]).slice(1, -1).replace(/\.rb$/, "")}.rb` });
    else if (/^(include|prepend|extend)$/.test(chain) && out.kind === "class")
      (out.outline.definitions[out.scope] as OutlineDefinition).bases?.unshift(
        ...args.map((child) => nameChain(out.text(child))),
      );
    else if (/^attr_(reader|accessor)$/.test(chain)) for (const child of args) out.bind(out.text(child).slice(1));
    else out.call(chain, method);
  },
  identifier(node, out) {
    if (!out.notes.has(node.id) && !isLocal(node, out)) out.call(out.text(node), node);
  },
};

const forms: Record<string, Form> = {
  identifier: (node, out) => (isLocal(node, out) ? out.text(node) : `${out.text(node)}.${CALL}`),
  constant: word,
  instance_variable: (node, out) => `${THIS}.${out.text(node)}`,
  scope_resolution: (node, out) => nameChain(out.text(node).replace(/^::/, "")),
  self: () => THIS,
  call: (node, out) => `${callee(node, out)}.${CALL}`,
  parenthesized_statements: first,
  nil: () => NOTHING,
  ...each("string integer array hash simple_symbol true false", literal),
};

export const ruby: Language = {
  name: "Ruby",
  grammars: { ruby: /\.(rb|rake)$/ },
  syntax: { rules, forms },
  ...oneModule,
  hasImplicitThis: true,
  hasOverloads: true,
  hasOpenClasses: true,
  hasOwners: true,
  extendsOutside: true,
};
