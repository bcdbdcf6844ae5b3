import { memo } from "../../../common/memo.ts";
import type { CodeFile } from "../index/code-file.ts";
import { under } from "../languages/language.ts";
import {
  CALL,
  type Chain,
  CLASS,
  FILE,
  ITEM,
  LITERAL,
  NOTHING,
  OPAQUE,
  SUPER,
  THIS,
  WHOLE,
} from "../outline/outline.ts";
import type { Codebase, CodebaseEntry } from "./codebase.ts";
import { Element, elementsOf } from "./element.ts";
import { Hierarchy } from "./hierarchy.ts";
import { mergeValues, OUTSIDE, UNKNOWN, type Value } from "./value.ts";

const DEEPEST = 200;

/**
 * Works out what an expression stands for, from scopes, imports, written types and assignments. It does not follow the
 * order of statements: a name that is given two meanings in one scope has none.
 */
export class Resolver {
  readonly hierarchy: Hierarchy;
  private readonly meanings = new Map<CodebaseEntry[], Value>();
  /** The names that are being worked out, the latest last, each with its meaning so far. */
  private readonly open: { entries: CodebaseEntry[]; soFar: Value }[] = [];
  private readonly stars = new Map<CodebaseEntry, Value>();
  private readonly starred = new Set<string>();

  constructor(readonly code: Codebase) {
    this.hierarchy = new Hierarchy(code, (...args) => this.evaluate(...args));
  }

  evaluate(chain: Chain, file: CodeFile, scope: number): Value {
    const [root = "", ...steps] = chain.split(".");
    return steps.reduce((value, step) => this.step(value, step), this.root(root, file, scope));
  }

  /** What a binding gives its name. */
  bound(binding: Exclude<CodebaseEntry, Element>): Value {
    const { file, module, value, type, from = binding.scope } = binding;
    if (type !== undefined) return this.instanceOf(type, file, from);
    if (module === undefined) return value === undefined ? UNKNOWN : this.evaluate(value, file, from);
    const start = this.moduleAt(module, file);
    // A package that imports its own module finds that, and not the name that it is about to make.
    const own = start.is === "module" && start.module === this.code.moduleOf(file) && under(start.module, value ?? "");
    if (own && this.code.hasModule(own)) return { is: "module", module: own };
    const whole =
      start.is === "module" && (value ?? "default") === "default" && this.code.exportedBy(start.module, WHOLE);
    if (whole) return this.meaning(whole);
    return (value?.split(".") ?? []).reduce((holder, step) => this.step(holder, step), start);
  }

  private root(name: string, file: CodeFile, scope: number): Value {
    if (name === NOTHING) return { is: "nothing" };
    if (name === LITERAL) return OUTSIDE;
    if (name === OPAQUE) return { is: "unknown", lost: "" };
    const { code, hierarchy } = this;
    const { hasImplicitThis, hasBareModules, shows } = code.language;
    const isThis = name === THIS || name === SUPER;

    // An inner class with a base that we cannot see may have a member of that name.
    let mayBeHidden = false;
    for (let at = elementsOf(file)[scope]; at; at = at.parent) {
      const isHolder = at.isType || at.kind === "extension";
      if (isThis && code.entries(file, at.scope, "this")) return UNKNOWN;
      const isOwned = at.definition.owner !== undefined;
      const holder = at.isType ? hierarchy.whole(at) : isOwned && (isThis || hasImplicitThis) && hierarchy.holderOf(at);
      if (isThis && (isHolder || isOwned))
        return holder ? { is: "type", of: holder, as: name === THIS ? "this" : "super" } : UNKNOWN;
      const entries =
        (!isHolder || (at.scope === scope && !hasImplicitThis && at.kind !== "object")) &&
        code.entries(file, at.scope, name);
      const found =
        (entries ? this.meaning(entries) : undefined) ??
        (holder && hasImplicitThis ? this.member({ is: "type", of: holder, as: "this" }, name) : undefined) ??
        this.throughWildcards(code.entries(file, at.scope, "*"), name);
      if (found) return mayBeHidden && holder && found.is === "function" ? { ...found, isSure: false } : found;
      if (holder && hasImplicitThis)
        mayBeHidden ||= hierarchy.lineage(holder).some((candidate) => !(candidate instanceof Element));
    }
    if (isThis) return UNKNOWN;

    const own = code.entries(file, FILE, name);
    const module = code.moduleOf(file);
    const isOwnOnly =
      shows === "exports" ||
      own?.some((candidate) =>
        candidate instanceof Element ? candidate.definition.role === "private" : candidate.module,
      );
    const entries = isOwnOnly ? own : (code.exportedBy(module, name) ?? own);
    const found = entries ? this.meaning(entries) : this.throughWildcards(code.wildcardImportsOf(file), name);
    if (found) return found;
    if (hasBareModules) return this.submodule(module, name) ?? this.moduleAt(name, file, name);
    const isOurs = hasImplicitThis || name.startsWith("$") || code.named(name).some((candidate) => !candidate.isMember);
    return isOurs ? { is: "unknown", lost: name } : OUTSIDE;
  }

  private step(value: Value, step: string): Value {
    if (step === ITEM) return value.is === "list" ? value.item : UNKNOWN;
    if (step === CALL) {
      if (value.is === "type") return value.as === "instance" ? UNKNOWN : { ...value, as: "instance" };
      return value.is === "function" && value.isSure ? this.resultOf(value.among[0] as Element) : UNKNOWN;
    }
    // Any function may have been put on a function or on a literal.
    const lost: Value = { is: "unknown", lost: step };
    if (value.is === "type") return this.member(value, step) ?? (value.of.kind === "object" ? lost : UNKNOWN);
    if (value.is === "module") return this.shown(value.module, step) ?? this.ofWhole(value.module, step);
    if (value.is === "outside" || value.is === "list") {
      if (this.code.language.extendsOutside) return UNKNOWN;
      return value.is === "list" ? OUTSIDE : value;
    }
    return value.is === "function" || (value.is === "unknown" && value.lost !== undefined) ? lost : UNKNOWN;
  }

  private member({ of: type, as }: Value & { is: "type" }, name: string): Value | undefined {
    const { hierarchy } = this;
    const lineage = hierarchy.lineage(type).slice(as === "super" ? 1 : 0);
    const entriesAt = lineage.map((candidate) =>
      candidate instanceof Element ? hierarchy.ownMembers(candidate, name) : [],
    );
    const at = entriesAt.findIndex((entries) => entries.length > 0);
    if (at < 0) return as === "super" && lineage.every((candidate) => candidate === "outside") ? OUTSIDE : undefined;
    const found = this.meaning(entriesAt[at] as CodebaseEntry[]);
    if (found.is !== "function") return found;
    const isAnother = (candidate: CodebaseEntry): candidate is Element =>
      candidate instanceof Element && candidate.definition.signature !== found.among[0]?.definition.signature;
    const overloads = this.code.language.hasOverloads
      ? entriesAt
          .slice(at + 1)
          .flat()
          .filter(isAnother)
      : [];
    // A base that we cannot see may have a member of that name, and it comes first.
    const isFirst = lineage.slice(0, at).every((candidate) => candidate instanceof Element);
    return {
      is: "function",
      among: [...found.among, ...overloads],
      isSure: found.isSure && isFirst && overloads.length === 0,
      ...((as === "this" || as === "instance") && { on: type }),
    };
  }

  private shown(module: string, name: string): Value | undefined {
    const { code } = this;
    const entries = code.exportedBy(module, name);
    if (entries) return this.meaning(entries);
    const key = `${module}\0${name}`;
    if (this.starred.has(key)) return undefined;
    this.starred.add(key);
    const found = name === "default" ? undefined : this.throughWildcards(code.exportedBy(module, "*"), name);
    this.starred.delete(key);
    return found?.is === "unknown" ? (this.submodule(module, name) ?? found) : (found ?? this.submodule(module, name));
  }

  /** A CommonJS module's names are the members of its one export. */
  private ofWhole(module: string, name: string): Value {
    const entries = this.code.exportedBy(module, WHOLE);
    const whole = entries && this.meaning(entries);
    return (whole?.is === "type" && this.member(whole, name)) || { is: "unknown", lost: name };
  }

  private submodule(module: string, name: string): Value | undefined {
    if (name === "super" && this.code.language.hasBareModules)
      return { is: "module", module: module.replace(/\/?[^/]*$/, "") };
    return this.code.hasModule(under(module, name)) ? { is: "module", module: under(module, name) } : undefined;
  }

  private throughWildcards(stars: CodebaseEntry[] | undefined, name: string): Value | undefined {
    const found = (stars ?? []).flatMap((star) => {
      if (!this.stars.has(star) && !(star instanceof Element)) {
        // The placeholder stops the import from being resolved through itself.
        this.stars.set(star, OUTSIDE);
        this.stars.set(star, this.bound(star));
      }
      const from = this.stars.get(star) ?? OUTSIDE;
      if (from.is === "unknown") return this.code.named(name).length > 0 ? { is: "unknown" as const, lost: name } : [];
      if (from.is === "module") return this.shown(from.module, name) ?? [];
      return from.is === "type" ? (this.member(from, name) ?? []) : [];
    });
    return found.length > 0 ? mergeValues(found) : undefined;
  }

  private moduleAt(written: string, file: CodeFile, lost = ""): Value {
    const located = this.code.locate(written, file);
    if (located === "outside") return OUTSIDE;
    return located ? { is: "module", ...located } : { is: "unknown", lost };
  }

  /** A name may be made from itself, as in `node = node.next`. It then means what its other bindings say, if the result agrees. */
  private meaning(entries: CodebaseEntry[]): Value {
    const { open, meanings } = this;
    const known = meanings.get(entries);
    if (known) return known;
    const cycle = open.find((candidate) => candidate.entries === entries);
    if (cycle || open.length > DEEPEST) return cycle && cycle === open.at(-1) ? cycle.soFar : UNKNOWN;

    const isTyped = entries.some((candidate) => !(candidate instanceof Element) && candidate.type !== undefined);
    const definitive = entries.filter((candidate) =>
      candidate instanceof Element ? candidate.definition.role !== "overload" : !(isTyped && candidate.isLater),
    );
    const property = definitive.find(
      (candidate) => candidate instanceof Element && candidate.definition.role === "property",
    );
    const frame = { entries, soFar: UNKNOWN };
    let isFirst = true;
    open.push(frame);
    const candidates = definitive.length > 0 ? definitive : entries;
    for (const entry of property ? [property] : candidates) {
      const value = entry instanceof Element ? this.valueOf(entry) : this.bound(entry);
      if (value.is === "nothing") continue;
      frame.soFar = isFirst ? value : mergeValues([frame.soFar, value]);
      isFirst = false;
    }
    open.pop();
    return memo(meanings, entries, () => frame.soFar);
  }

  private valueOf(element: Element): Value {
    if (element.definition.role === "property") return this.resultOf(element);
    if (element.kind === "function") return { is: "function", among: [element], isSure: true };
    return element.kind === "type" ? UNKNOWN : { is: "type", of: this.hierarchy.whole(element), as: "named" };
  }

  private resultOf({ definition: { returns }, file, scope }: Element): Value {
    return returns ? this.instanceOf(returns, file, scope) : UNKNOWN;
  }

  private instanceOf(type: Chain, file: CodeFile, scope: number): Value {
    if (type.endsWith(ITEM)) return { is: "list", item: this.instanceOf(type.slice(0, -ITEM.length - 1), file, scope) };
    if (type.endsWith(CLASS)) {
      const instance = this.instanceOf(type.slice(0, -CLASS.length - 1), file, scope);
      return instance.is === "type" ? { ...instance, as: "this" } : UNKNOWN;
    }
    const named = this.evaluate(type, file, scope);
    if (named.is === "type" && named.as !== "instance") return { ...named, as: "instance" };
    if (type === LITERAL) return OUTSIDE;
    // A bare name that nothing defines may be a type parameter, and so anything.
    const isDeclared = type.includes(".") || this.code.entries(file, FILE, type) !== undefined;
    return named.is === "outside" && isDeclared ? { is: "outside", mayBeOurs: true } : UNKNOWN;
  }
}
