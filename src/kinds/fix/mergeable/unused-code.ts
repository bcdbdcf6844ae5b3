import type { Node } from "web-tree-sitter";
import { groupBy } from "../../../common/grouping.ts";
import { count } from "../../../common/words.ts";
import { sum } from "../../../domain/metric.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { tryGit } from "../../../repository/git.ts";
import { addedLines, findingAt, type Patch, type PatchedFile, type Rule, type TaskUnderCheck } from "./patch.ts";
import { firstLineOf, lastLineOf, readSyntax, wordsOf } from "./syntax.ts";

/** Unused code fails the check from this many lines on, if it is also this many times the real fix. */
const LIMIT = { lines: 20, times: 3 };

const DEFINITIONS = [
  "function_definition",
  "class_definition",
  "function_declaration",
  "generator_function_declaration",
  "class_declaration",
  "method_definition",
  "method_declaration",
  "type_spec",
  "function_item",
  "struct_item",
];
const BINDINGS = ["variable_declarator", "assignment", "assignment_expression", "var_spec", "const_spec"];
/** A language or a framework calls these without naming them. */
const CALLED_IMPLICITLY = /^(__\w+__|main|init|constructor|(visit|do|on|pytest)_\w+)$/;

interface NewDefinition {
  path: string;
  name: string;
  startLine: number;
  endLine: number;
  /** The words in it. */
  uses: Set<string>;
}

function nameOf(node: Node): string | undefined {
  const target = node.childForFieldName("name") ?? node.childForFieldName("left");
  return /^(?:(?:module\.)?exports\.)?([\w$]+)$/.exec(target?.text ?? "")?.[1];
}

/** The outermost definitions whose lines are all new. A decorator may register one, so those are left out. */
async function newDefinitions(file: PatchedFile): Promise<NewDefinition[]> {
  const added = new Set(addedLines(file).map(({ line }) => line));
  const earlier = new Set(wordsOf(file.before));
  const found: NewDefinition[] = [];
  const visit = (node: Node) => {
    const isDefinition = DEFINITIONS.includes(node.type) || BINDINGS.includes(node.type);
    const name = isDefinition ? nameOf(node) : undefined;
    const startLine = firstLineOf(node);
    const endLine = lastLineOf(node);
    const isRegistered = /^\s*@(?!(staticmethod|classmethod|property|dataclass)\b)/.test(node.text);
    if (isRegistered) return;
    if (name && added.has(startLine) && !CALLED_IMPLICITLY.test(name) && !earlier.has(name))
      found.push({ path: file.path, name, startLine, endLine, uses: new Set(wordsOf(node.text)) });
    else if (!/function|method|lambda|func_literal/.test(node.type))
      for (const child of node.namedChildren) visit(child);
  };
  await readSyntax(file.path, file.after, visit);
  return found;
}

/** The names among `wanted` that the code of files other than `skipped` holds. */
async function namesInTree(wanted: string[], patch: Patch, skipped: Set<string>, { editor }: TaskUnderCheck) {
  const args = ["grep", "-I", "-z", "-o", "-w", "-F", "-f", "-", patch.treeish];
  const { stdout } = await tryGit(args, { ...editor.options, input: `${wanted.join("\n")}\n` });
  return `${stdout}`.split("\n").flatMap((line) => {
    const [place = "", name = ""] = line.split("\0");
    const path = place.slice(patch.treeish.length + 1);
    return skipped.has(path) || /\.(md|txt)$/.test(path) ? [] : name;
  });
}

/** New definitions that neither the rest of the code, nor a test, nor the brief leads to. */
export const unusedCode: Rule = async (patch, task) => {
  const sizeOf = (files: PatchedFile[]) => files.flatMap(addedLines).filter(({ text }) => text.trim() !== "").length;
  const realSize = sizeOf(task.real.files.filter(({ path }) => isCode(path) && !task.isTest(path)));
  const most = Math.max(LIMIT.lines, LIMIT.times * realSize);
  const files = patch.files.filter(({ path }) => isProductCode(path) && !task.isTest(path));
  if (files.flatMap(addedLines).length < most) return [];

  const definitions = (await Promise.all(files.map(newDefinitions))).flat();
  if (definitions.length === 0) return [];
  const codeOutside = ({ path, after }: PatchedFile) => {
    const lines = after.split("\n");
    for (const { startLine, endLine } of definitions.filter((one) => one.path === path))
      lines.fill("", startLine - 1, endLine);
    return lines.filter((line) => !/^\s*(#|\/\/|\/?\*)/.test(line)).join("\n");
  };
  const names = definitions.map(({ name }) => name);
  const used = new Set([
    ...wordsOf([task.brief, ...task.real.files.map(({ after }) => after), ...files.map(codeOutside)].join("\n")),
    ...(await namesInTree(names, patch, new Set(files.map(({ path }) => path)), task)),
  ]);
  // The set grows while it is walked, by what each used definition uses.
  const byName = groupBy(definitions, ({ name }) => name);
  for (const name of used) for (const { uses } of byName.get(name) ?? []) for (const word of uses) used.add(word);

  const unused = definitions.filter(({ name }) => !used.has(name));
  const size = sum(unused.map(({ startLine, endLine }) => endLine - startLine + 1));
  if (size < most) return [];
  const measure = `It adds ${count(size, "such line")}, and the real fix adds ${realSize} in all.`;
  return unused.map(({ path, name, startLine, endLine }, index) =>
    findingAt(path, startLine, `Nothing uses ${name}.${index === 0 ? ` ${measure}` : ""}`, endLine),
  );
};
