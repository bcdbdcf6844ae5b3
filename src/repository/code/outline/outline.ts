/**
 * An expression, as far as it can be followed: steps joined by dots. The first is a name or one of the roots below. Each
 * further one is a member, `()` for the result of a call, or `[]` for an item. In a type, `[]` means a list of it.
 */
export type Chain = string;

/** What cannot be followed. */
export const OPAQUE = "?";
/** A value of one of the language's own types. */
export const LITERAL = "!";
/** A null, which says nothing about what else a variable holds. */
export const NOTHING = "";
export const THIS = "@this";
export const SUPER = "@super";
/** The making of an object whose type is not written. */
export const ANY_NEW = "@new";
export const CALL = "()";
export const ITEM = "[]";
/** After a type: the class itself, and not an instance of it. */
export const CLASS = "<>";

/** The scope of a file's own names, and that of the names that it exports, where a language keeps them apart. */
export const FILE = -1;
export const EXPORTS = -2;
/** The export that is the whole module, as `module.exports` makes one. */
export const WHOLE = "=";

/** Each is also a scope, and is known by its place in the list. Lines start at 1. */
export interface OutlineDefinition {
  /** Empty for a closure. */
  name: string;
  /** An `object` is a named literal with members. An `extension` adds members to its `owner`. */
  kind: "function" | "closure" | "class" | "interface" | "type" | "object" | "module" | "extension";
  parent: number;
  /** Its decorators included. */
  start: number;
  end: number;
  /** Where its name stands. */
  line: number;
  /** The type that it belongs to, if it is written outside of that. */
  owner?: Chain;
  bases?: Chain[];
  returns?: Chain;
  /** The types of its parameters, where they tell it from another of its name. */
  signature?: string;
  /**
   * `loose`: no scope knows it by its name. `overload`: it only declares one form of the function after it.
   * `property`: it is read, not called. `private`: no other file sees it.
   */
  role?: "constructor" | "loose" | "overload" | "property" | "private";
  /** It is compiled only for tests, although its file is source. */
  isTest?: true;
}

/** Gives a name a meaning. One with no `value`, `type` or `module` could be anything. */
export interface Binding {
  scope: number;
  /** `*` for all the names of a module. */
  name: string;
  value?: Chain;
  type?: Chain;
  /** For an import, as it is written. `value` is then what is taken from it. */
  module?: string;
  /** The scope that its chain is read in, if that is another. */
  from?: number;
  /** It is an assignment, which yields to a declared type. */
  isLater?: true;
}

/** What one file says by itself. It depends on nothing but the file's bytes and language. */
export interface Outline {
  /** The package or namespace that it declares. */
  namespace: string;
  definitions: OutlineDefinition[];
  bindings: Binding[];
  callees: Chain[];
  /** Three numbers for each call: its scope, its place in `callees`, and the line of the called name. */
  calls: number[];
  /** First and last lines of imports, exports and prototypes, which name a function without using it. */
  declarations: [number, number][];
  /** The text of a file that says where modules are. */
  manifest?: string;
}

export function emptyOutline(): Outline {
  return { namespace: "", definitions: [], bindings: [], callees: [], calls: [], declarations: [] };
}

export function lastStep(chain: Chain): string {
  return chain.slice(chain.lastIndexOf(".") + 1);
}
