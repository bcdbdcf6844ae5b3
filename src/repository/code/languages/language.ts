import type { Node } from "web-tree-sitter";
import { CALL, ITEM, LITERAL } from "../outline/outline.ts";
import type { Form, OutlineRule, Outliner } from "../outline/outliner.ts";

export type { Form, OutlineRule as Rule };

export interface Syntax {
  /** By the type of node: what it adds to the outline. */
  rules: Record<string, OutlineRule>;
  /** By the type of an expression: its chain. */
  forms: Record<string, Form>;
  /** Takes out what misleads the grammar, and keeps every other character in its place. */
  tidy?(text: string): string;
}

/** What is known of a commit's files when an import is looked up. */
export interface ModuleLayout {
  hasFile(path: string): boolean;
  /** Whether a file of this language is in that module, or in one under it. */
  hasModule(module: string): boolean;
  /** The modules of this language whose last part is `name`. */
  modulesNamed(name: string): string[];
  /** The texts of the manifests of that name, by their folders. The root is the empty folder. */
  manifests(name: string): Map<string, string>;
}

/** A module of the repository, or that it is surely none. Undefined where that cannot be told. */
export type ResolvedImport = { module: string } | "outside" | undefined;

/** Languages that can call each other, such as C and C++, share one of these. */
export interface Language {
  name: string;
  /** For each of its grammars, the paths that it reads. */
  grammars: Record<string, RegExp>;
  syntax: Syntax;
  /** The module that a file's names are in, with slashes between its parts. */
  moduleOf(path: string, namespace: () => string): string;
  /** Finds what an import names. `from` is the importing file. */
  locate(written: string, from: string, layout: ModuleLayout): ResolvedImport;
  /** What other modules see: all of a file's names, only its definitions and variables, or only its exports. */
  shows: "all" | "own" | "exports";
  /** The files whose private names are those of every file that includes them. */
  headers?: RegExp;
  /** A method can use its class's members by their bare names. */
  hasImplicitThis?: true;
  /** Functions of one name can differ in their parameters. */
  hasOverloads?: true;
  /** A member can be written outside of its type. */
  hasOwners?: true;
  /** Several definitions of one class add up. */
  hasOpenClasses?: true;
  /** The repository can add methods to types that are not its own. */
  extendsOutside?: true;
  /** A bare name that no scope has may be that of a module. */
  hasBareModules?: true;
  /** What a file exports as `*` is imported by all files in its folder and below. */
  hasGlobalImports?: true;
  /** A type implements an interface by having its methods. */
  isStructural?: true;
  /** A name in lower case can only be its own module's. */
  hidesLowerCase?: true;
}

/** The same rule or form for several types of node, which are set apart by spaces. */
export function each<Value>(types: string, value: Value): Record<string, Value> {
  return Object.fromEntries(types.split(" ").map((type) => [type, value]));
}

export const word: Form = (node, out) => out.text(node);
export const literal: Form = () => LITERAL;
export const first: Form = (node, out) => out.chain(node.firstNamedChild);

export function inner(field: string): Form {
  return (node, out) => out.chain(node.childForFieldName(field));
}

export function member(object: string, name: string, prefix = ""): Form {
  return (node, out) => `${out.chain(node.childForFieldName(object))}.${prefix}${out.field(node, name)}`;
}

export function item(list: string): Form {
  return (node, out) => `${out.chain(node.childForFieldName(list))}.${ITEM}`;
}

/** The form and the rule of a call, from how to read what it calls and where that name stands. */
export function calls(callee: Form, field: string): { form: Form; rule: OutlineRule } {
  return {
    form: (node, out) => `${callee(node, out)}.${CALL}`,
    rule: (node, out) => out.call(callee(node, out), node.childForFieldName(field) ?? node),
  };
}

export const callOfFirst: OutlineRule = (node, out) => out.callOfFirst(node);

export const resultOfFirst: Form = (node, out) => `${out.chain(node.child(0))}.${CALL}`;

/** The types of a list of parameters, as they are written. */
export function signatureOf(parameters: Node | null | undefined, out: Outliner): string {
  const types = parameters?.namedChildren.flatMap((child) =>
    child.type === "comment" ? [] : out.field(child, "type") || out.text(child),
  );
  return types?.join(",").replace(/\s+/g, "") ?? "";
}

export function under(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name;
}

/** For a language whose modules are the namespaces that its files declare. */
export const byNamespace: Pick<Language, "moduleOf" | "locate" | "shows"> = {
  moduleOf: (_path, namespace) => namespace(),
  locate: (written, _from, layout) => (layout.hasModule(written) ? { module: written } : "outside"),
  shows: "own",
};

/** For a language whose names are all in one module. */
export const oneModule: Pick<Language, "moduleOf" | "locate" | "shows"> = {
  moduleOf: () => "",
  locate: (written) => (written === "" ? { module: "" } : undefined),
  shows: "all",
};
