import type { Node } from "web-tree-sitter";
import type { Probe } from "./probes.ts";

/** The name of `assets/go/trace.go` as a package of the module. */
export const TRACER = "repotrialtrace";

/** Probes that report the start and the results of each function. */
export function sourceProbes(root: Node, path: string): Probe[] {
  return root.descendantsOfType(["function_declaration", "method_declaration", "func_literal"]).flatMap((node) => {
    const body = node.childForFieldName("body");
    if (!body) return [];
    const args = declarations(node.childForFieldName("parameters")).flatMap((parameter) => {
      const names = parameter.childrenForFieldName("name").map(({ text }) => (text === "_" ? "nil" : text));
      return names.length > 0 ? names : ["nil"];
    });
    const { names, probes } = nameResults(node.childForFieldName("result"));
    const start = [JSON.stringify(path), node.startPosition.row + 1, ...args].join(", ");
    const results = names.map((name) => `&${name}`).join(", ");
    return [...probes, { start: body.startIndex + 1, text: `defer ${TRACER}.Call(${start})(${results});` }];
  });
}

/** Probes that mark the start and the end of each test, and keep tests from running at the same time. */
export function testProbes(root: Node, path: string): Probe[] {
  const marks = root.descendantsOfType("function_declaration").flatMap((node) => {
    const name = node.childForFieldName("name")?.text ?? "";
    const body = node.childForFieldName("body");
    if (!body || !name.startsWith("Test") || name === "TestMain") return [];
    return { start: body.startIndex + 1, text: `defer ${TRACER}.Test(${JSON.stringify(path)}, "${name}")();` };
  });
  const serial = root
    .descendantsOfType("call_expression")
    .filter(({ text }) => /^\w+\.Parallel\(\)$/.test(text))
    .map(({ endIndex }) => ({ start: endIndex - "Parallel()".length, end: endIndex, text: "Helper()" }));
  return [...marks, ...serial];
}

/** Go refuses an import that is not used, so a file that needs no other probe of the tracer gets none. */
export function importProbes(root: Node, module: string, others: Probe[]): Probe[] {
  const start = root.namedChildren.find(({ type }) => type === "package_clause")?.endIndex;
  if (start === undefined || !others.some(({ text }) => text.includes(TRACER))) return [];
  return [{ start, text: `; import ${TRACER} "${module}/${TRACER}"` }];
}

function declarations(list: Node | null): Node[] {
  return list?.namedChildren.filter(({ type }) => type !== "comment") ?? [];
}

/** A deferred call can read only those results that have names. */
function nameResults(result: Node | null): { names: string[]; probes: Probe[] } {
  const names: string[] = [];
  const probes: Probe[] = [];
  const newName = () => {
    const name = `repotrialResult${names.length}`;
    names.push(name);
    return name;
  };
  if (result && result.type !== "parameter_list") {
    probes.push({ start: result.startIndex, text: `(${newName()} ` }, { start: result.endIndex, text: ")" });
    return { names, probes };
  }
  for (const declaration of declarations(result)) {
    const written = declaration.childrenForFieldName("name");
    if (written.length === 0) probes.push({ start: declaration.startIndex, text: `${newName()} ` });
    for (const { text, startIndex, endIndex } of written) {
      if (text === "_") probes.push({ start: startIndex, end: endIndex, text: newName() });
      else names.push(text);
    }
  }
  return { names, probes };
}
