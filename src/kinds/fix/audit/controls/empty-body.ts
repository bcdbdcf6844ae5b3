import type { Node } from "web-tree-sitter";

/** A body for the function that does nothing, and returns the zero value where a compiler asks for one. */
export function emptyBodyOf(callable: Node, grammar: string): string {
  switch (grammar) {
    case "python":
      return "pass";
    case "go":
      return goBody(callable.childForFieldName("result"));
    case "rust":
      return callable.childForFieldName("return_type") ? "{ Default::default() }" : "{}";
    case "java":
      return javaBody(callable.childForFieldName("type"));
    default:
      return "{}";
  }
}

function goBody(result: Node | null): string {
  if (!result) return "{}";
  if (result.type !== "parameter_list") return `{ return *new(${result.text}) }`;
  if (result.namedChildren.some((declaration) => declaration.childForFieldName("name"))) return "{ return }";
  return `{ return ${result.namedChildren.map(({ text }) => `*new(${text})`).join(", ")} }`;
}

function javaBody(type: Node | null): string {
  if (!type || type.type === "void_type") return "{}";
  if (type.type === "boolean_type") return "{ return false; }";
  return /^(integral|floating_point)_type$/.test(type.type) ? "{ return 0; }" : "{ return null; }";
}
