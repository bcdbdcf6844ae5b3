import type { Node } from "web-tree-sitter";
import { memo } from "../../../common/memo.ts";
import {
  type Binding,
  type Chain,
  emptyOutline,
  FILE,
  OPAQUE,
  type Outline,
  type OutlineDefinition,
} from "./outline.ts";
import { typeChain } from "./type-chain.ts";

const DEEPEST_CHAIN = 24;
const NOT_A_KEYWORD = /(?!(?:this|super|base|import|func|function|async|None|null|undefined)\b)/;
const DOTTED_CALLEE = /[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*(?=\()/;
const PLAIN_CALLEE = new RegExp(NOT_A_KEYWORD.source + DOTTED_CALLEE.source, "y");

export type OutlineRule = (node: Node, out: Outliner) => void;
export type Form = (node: Node, out: Outliner) => Chain;

/** What a node's parent knows of it, such as the name that a function is assigned to. */
export type OutlineNote = Partial<OutlineDefinition> & { marks?: string };

/** Builds a file's outline. A language's rules call it for each node, in the order of the text. */
export class Outliner {
  readonly outline = emptyOutline();
  readonly notes = new Map<number, OutlineNote>();
  scope = FILE;
  private readonly ends: number[] = [];
  private readonly callees = new Map<Chain, number>();
  private readonly assignments: Binding[] = [];
  private depth = 0;
  /** Whether the current node has no descendant with a rule that starts at the same place. */
  private isInnermost = true;

  constructor(
    private readonly source: string,
    private readonly forms: Record<string, Form>,
  ) {}

  /** Closes the scopes that end before the node. */
  reach(node: Node, next: Node | undefined): void {
    this.isInnermost = next?.startIndex !== node.startIndex;
    while (this.scope !== FILE && (this.ends[this.scope] as number) <= node.startIndex)
      this.scope = this.current.parent;
  }

  get kind(): OutlineDefinition["kind"] | undefined {
    return this.outline.definitions[this.scope]?.kind;
  }

  private get current(): OutlineDefinition {
    return this.outline.definitions[this.scope] as OutlineDefinition;
  }

  /** The nearest scope of one of these kinds. */
  enclosing(...kinds: OutlineDefinition["kind"][]): number | undefined {
    const { definitions } = this.outline;
    for (let scope = this.scope; scope !== FILE; scope = (definitions[scope] as OutlineDefinition).parent)
      if (kinds.includes((definitions[scope] as OutlineDefinition).kind)) return scope;
    return undefined;
  }

  text(node: Node | null | undefined): string {
    return node ? this.source.slice(node.startIndex, node.endIndex) : "";
  }

  field(node: Node, name: string): string {
    return this.text(node.childForFieldName(name));
  }

  chain(node: Node | null | undefined): Chain {
    const form = node && this.depth < DEEPEST_CHAIN && this.forms[node.type];
    if (!form) return OPAQUE;
    this.depth++;
    const chain = form(node, this);
    this.depth--;
    return chain;
  }

  /** Undefined where none is written. */
  type(node: Node | null | undefined): Chain | undefined {
    return node ? typeChain(this.text(node)) : undefined;
  }

  /** Opens a scope, which lasts as long as the node. */
  define(
    node: Node,
    kind: OutlineDefinition["kind"],
    name: Node | null | undefined,
    more: Partial<OutlineDefinition> = {},
  ): void {
    const start = node.startPosition.row + 1;
    const { row, column } = node.endPosition;
    const line = name ? name.startPosition.row + 1 : start;
    const end = Math.max(start, column === 0 ? row : row + 1);
    const definition = { name: this.text(name), kind, parent: this.scope, start, end, line, ...more };
    this.scope = this.outline.definitions.push(definition) - 1;
    this.ends[this.scope] = node.endIndex;
  }

  bind(name: string, meaning: Partial<Binding> = {}): void {
    if (name) this.outline.bindings.push({ scope: this.scope, name, ...meaning });
  }

  /** A variable with its written type, or else with its value. */
  declare(name: string, type: Node | null | undefined, value?: Node | null): void {
    const declaredType = /^(var|auto)$/.test(this.text(type)) ? undefined : this.type(type);
    if (declaredType !== undefined) this.bind(name, { type: declaredType });
    else if (value) this.bind(name, { value: this.chain(value) });
    else this.bind(name);
  }

  /** The names in a pattern, of which nothing more is known. */
  bindAll(pattern: Node | null | undefined, types = ["identifier"]): void {
    for (const name of pattern?.descendantsOfType(types) ?? []) this.bind(this.text(name));
  }

  /** A field that a method sets. */
  bindField(name: string, meaning: Partial<Binding>): void {
    const scope = this.enclosing("class");
    if (scope !== undefined) this.bind(name, { scope, from: this.scope, ...meaning });
  }

  /** Sets a variable that is declared elsewhere, in this scope or one around it. */
  assign(name: string, value: Chain): void {
    this.assignments.push({ scope: this.scope, from: this.scope, name, value, isLater: true });
  }

  /** A call whose first child is all of what it calls. Most are names and dots, which the text tells sooner than the tree. */
  callOfFirst(node: Node): void {
    PLAIN_CALLEE.lastIndex = node.startIndex;
    const plain = this.isInnermost && PLAIN_CALLEE.exec(this.source)?.[0];
    const callee = plain ? undefined : node.child(0);
    if (plain) this.addCall(plain, node.startPosition.row);
    else this.call(this.chain(callee), callee);
  }

  /** `name` is a node that ends with the called name. */
  call(callee: Chain, name: Node | null | undefined): void {
    if (callee.length < 2 && /^[?!]?$/.test(callee)) return;
    this.addCall(callee, (callee.includes(".") ? name?.endPosition : name?.startPosition)?.row ?? 0);
  }

  private addCall(callee: Chain, row: number): void {
    const { callees, calls } = this.outline;
    const calleeIndex = memo(this.callees, callee, () => callees.push(callee) - 1);
    calls.push(this.scope, calleeIndex, row + 1);
  }

  declaration(node: Node): void {
    this.outline.declarations.push([node.startPosition.row + 1, node.endPosition.row + 1]);
  }

  finish(): Outline {
    const { definitions, bindings } = this.outline;
    if (this.assignments.length === 0) return this.outline;
    const declared = new Set([
      ...definitions.map(({ parent, name }) => `${parent} ${name}`),
      ...bindings.map(({ scope, name }) => `${scope} ${name}`),
    ]);
    for (const binding of this.assignments) {
      while (binding.scope !== FILE && !declared.has(`${binding.scope} ${binding.name}`))
        binding.scope = (definitions[binding.scope] as OutlineDefinition).parent;
      bindings.push(binding);
    }
    return this.outline;
  }
}
