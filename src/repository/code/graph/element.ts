import { memo } from "../../../common/memo.ts";
import type { CodeFile, Role } from "../index/code-file.ts";
import { lastStep, type OutlineDefinition } from "../outline/outline.ts";

/** A definition at its place in a commit. There is one object for each. */
export class Element {
  readonly name: string;
  readonly kind: OutlineDefinition["kind"];

  constructor(
    readonly file: CodeFile,
    /** Its number in the file, which is also its scope's. */
    readonly scope: number,
    readonly definition: OutlineDefinition,
  ) {
    this.name = definition.name;
    this.kind = definition.kind;
  }

  get parent(): Element | undefined {
    return elementsOf(this.file)[this.definition.parent];
  }

  /** With the names of what holds it, such as `Parser.parse`. */
  get fullName(): string {
    const { owner } = this.definition;
    const holder = owner && this.kind !== "extension" ? lastStep(owner) : this.parent?.fullName;
    return [holder, this.name].filter(Boolean).join(".");
  }

  /** The outermost function or method that it is part of, which may be itself. */
  get unit(): Element | undefined {
    return this.parent?.unit ?? (this.kind === "function" ? this : undefined);
  }

  get role(): Role {
    return this.definition.isTest ? "test" : (this.parent ?? this.file).role;
  }

  get isType(): boolean {
    return this.kind === "class" || this.kind === "interface" || this.kind === "object";
  }

  /** It is reached through a value, and not by its bare name. */
  get isMember(): boolean {
    const { parent, definition } = this;
    if (definition.owner !== undefined || definition.role === "loose") return true;
    return parent !== undefined && (parent.isType || parent.kind === "extension");
  }
}

const elements = new WeakMap<CodeFile, Element[]>();

export function elementsOf(file: CodeFile): Element[] {
  return memo(elements, file, () => file.outline.definitions.map((item, scope) => new Element(file, scope, item)));
}

/** The innermost element that holds the line. */
export function elementAt(file: CodeFile, line: number): Element | undefined {
  return elementsOf(file).findLast(({ definition: { start, end } }) => start <= line && line <= end);
}

/** Whether an element, or a call, is part of the project's own code. */
export function isOwn(item: Element | { file: CodeFile; from: Element | undefined }): boolean {
  return (item instanceof Element ? item : (item.from ?? item.file)).role === "source";
}
