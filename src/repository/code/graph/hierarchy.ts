import { groupBy } from "../../../common/grouping.ts";
import { memo } from "../../../common/memo.ts";
import type { CodeFile } from "../index/code-file.ts";
import { type Chain, lastStep } from "../outline/outline.ts";
import type { Codebase, CodebaseEntry } from "./codebase.ts";
import { Element, elementsOf } from "./element.ts";
import { UNKNOWN, type Value } from "./value.ts";

/** A base that is not this repository's, or one that could not be followed, with its written name. */
export type Base = Element | "outside" | { lost: string };

/** Which types build on which, and what members each has of its own. */
export class Hierarchy {
  private readonly parts = new Map<Element, Element[]>();
  private readonly openings = new Map<string, Map<string, Element[]>>();
  private readonly owners = new Map<Element, Value>();
  private readonly bases = new Map<Element, Base[]>();
  private readonly lineages = new Map<Element, Base[]>();
  private readonly members = new Map<Element, Map<string, CodebaseEntry[]>>();
  private subtypes: Map<Element | string, Element[]> | undefined;

  constructor(
    private readonly code: Codebase,
    private readonly evaluate: (chain: Chain, file: CodeFile, scope: number) => Value,
  ) {}

  /** The first definition of a class that has several. */
  whole(type: Element): Element {
    return this.definitionsOfClass(type)[0] ?? type;
  }

  /** The type that a member belongs to. */
  holderOf(element: Element): Element | undefined {
    const { definition, file, parent } = element;
    if (definition.owner) {
      const { owners } = this;
      if (!owners.has(element)) {
        // The placeholder ends a cycle.
        owners.set(element, UNKNOWN);
        owners.set(element, this.evaluate(definition.owner, file, definition.parent));
      }
      const owner = owners.get(element) as Value;
      return owner.is === "type" ? owner.of : undefined;
    }
    if (parent?.kind === "extension") return this.holderOf(parent);
    return parent?.isType && definition.role !== "loose" ? this.whole(parent) : undefined;
  }

  ownMembers(type: Element, name: string): CodebaseEntry[] {
    const table = memo(this.members, type, () => {
      const inside = this.partsOf(type).flatMap(({ file, scope }) => this.code.entriesIn(file, scope));
      return groupBy(
        [...inside, ...this.added(type).filter(({ kind }) => kind !== "extension")],
        (candidate) => candidate.name,
      );
    });
    return table.get(name) ?? [];
  }

  ownFunctions(type: Element): Element[] {
    const inside = this.partsOf(type).flatMap((part) => elementsOf(part.file).filter(({ parent }) => parent === part));
    return [...inside, ...this.added(type)].filter(({ kind }) => kind === "function");
  }

  basesOf(type: Element): Base[] {
    if (this.bases.has(type)) return this.bases.get(type) as Base[];
    this.bases.set(type, []);
    const bases = this.partsOf(type).flatMap(({ file, definition }) =>
      (definition.bases ?? []).map((chain): Base => {
        const base = this.evaluate(chain, file, definition.parent);
        if (base.is === "type" && base.of !== type && base.of.isType && base.as !== "instance") return base.of;
        return base.is === "outside" ? "outside" : { lost: (base.is === "unknown" && base.lost) || lastStep(chain) };
      }),
    );
    this.bases.set(type, bases);
    return bases;
  }

  /** The type and all that it builds on, in the order in which a member is looked for. */
  lineage(type: Element): Base[] {
    if (this.lineages.has(type)) return this.lineages.get(type) as Base[];
    this.lineages.set(type, []);
    const all = this.basesOf(type).flatMap((base) => (base instanceof Element ? this.lineage(base) : [base]));
    const lineage = [
      type,
      ...all.filter(
        (candidate, at) => candidate !== type && (candidate === "outside" || all.lastIndexOf(candidate) === at),
      ),
    ];
    this.lineages.set(
      type,
      lineage.filter((candidate, at) => candidate !== "outside" || lineage[at - 1] !== candidate),
    );
    return this.lineage(type);
  }

  /** The types that name it as a base. The doubtful ones name something like it that could not be followed. */
  subtypesOf(type: Element): { sure: Element[]; doubtful: Element[] } {
    if (!this.subtypes) {
      const subtypes = new Map<Element | string, Element[]>();
      for (const candidate of this.code.files
        .flatMap(elementsOf)
        .filter((candidate) => candidate.isType && this.whole(candidate) === candidate)) {
        for (const base of this.basesOf(candidate))
          if (base !== "outside") memo(subtypes, base instanceof Element ? base : base.lost, () => []).push(candidate);
      }
      this.subtypes = subtypes;
    }
    return { sure: this.subtypes.get(type) ?? [], doubtful: this.subtypes.get(type.name) ?? [] };
  }

  descendantsOf(type: Element): { sure: Element[]; doubtful: Element[] } {
    const sure = new Set(this.subtypesOf(type).sure);
    for (const candidate of sure) for (const subtype of this.subtypesOf(candidate).sure) sure.add(subtype);
    sure.delete(type);
    return { sure: [...sure], doubtful: [type, ...sure].flatMap((candidate) => this.subtypesOf(candidate).doubtful) };
  }

  /** The definitions that add up to a class. */
  definitionsOfClass(type: Element): Element[] {
    const { code } = this;
    if (!code.language.hasOpenClasses || type.name === "") return [type];
    const placeOf = (candidate: Element) =>
      `${code.moduleOf(candidate.file)} ${candidate.fullName} ${candidate.definition.signature}`;
    const sameNamed = memo(this.openings, type.name, () =>
      groupBy(
        code.named(type.name).filter((candidate) => candidate.isType),
        placeOf,
      ),
    );
    return sameNamed.get(placeOf(type)) ?? [type];
  }

  private partsOf(type: Element): Element[] {
    return memo(this.parts, type, () => [
      ...this.definitionsOfClass(type),
      ...this.added(type).filter(({ kind }) => kind === "extension"),
    ]);
  }

  private added(type: Element): Element[] {
    return this.code.ownedBy(type.name).filter((candidate) => this.holderOf(candidate) === type);
  }
}
