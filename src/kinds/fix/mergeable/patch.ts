import type { CheckResult, Finding } from "../../../domain/assessment.ts";
import { type Edit, editsIn } from "../../../repository/diffs/hunks.ts";
import type { FileDiff } from "../../../repository/diffs/parse-diff.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";

/** One file of a patch, with its whole text on both sides. It is empty for a missing side, and for an edit to a binary file. */
export interface PatchedFile extends Pick<FileDiff, "path" | "oldPath" | "status"> {
  before: string;
  after: string;
  edits: Edit[];
}

export interface Patch {
  treeish: string;
  tree: Tree;
  files: PatchedFile[];
}

/** What the checks know of a task. */
export interface TaskUnderCheck {
  editor: TreeEditor;
  brief: string;
  base: { treeish: string; tree: Tree };
  /** The real fix with its tests. */
  real: Patch;
  isTest(path: string): boolean;
}

/** Finds one kind of fault in a patch, which may be the real change. */
export type Rule = (patch: Patch, task: TaskUnderCheck) => Finding[] | Promise<Finding[]>;

export async function readPatch(editor: TreeEditor, base: TaskUnderCheck["base"], treeish: string): Promise<Patch> {
  const tree = await editor.read(treeish);
  const diffs = await readDiff(editor.options, base.treeish, treeish, { context: 0 });
  const textual = diffs.filter(({ hunks, path, oldPath }) => hunks.length > 0 || path !== oldPath);
  const textsIn = async (side: Tree, wanted: string[]) => {
    const paths = wanted.filter((path) => side.has(path));
    const texts = await side.texts(paths);
    return new Map(paths.map((path, index) => [path, texts[index]]));
  };
  const before = await textsIn(
    base.tree,
    textual.map(({ oldPath }) => oldPath),
  );
  const after = await textsIn(
    tree,
    textual.map(({ path }) => path),
  );
  const files = diffs.map(({ path, oldPath, status, hunks }) => ({
    path,
    oldPath,
    status,
    before: before.get(oldPath) ?? "",
    after: after.get(path) ?? "",
    edits: editsIn(hunks),
  }));
  return { treeish, tree, files };
}

export function addedLines({ edits }: Pick<PatchedFile, "edits">): { line: number; text: string }[] {
  return edits.flatMap(({ newLine, added }) => added.map((text, index) => ({ line: newLine + index, text })));
}

export function removedLines({ edits }: Pick<PatchedFile, "edits">): string[] {
  return edits.flatMap(({ removed }) => removed);
}

export function findingAt(path: string, line: number, text: string, endLine = line): Finding {
  return { path, startLine: line, endLine, text };
}

/** The items that are left once each of `others` has taken away one with its key. */
export function without<Item>(items: Item[], others: Item[], keyOf: (item: Item) => string): Item[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const left = counts.get(keyOf(item)) ?? 0;
    counts.set(keyOf(item), left - 1);
    return left <= 0;
  });
}

export const REAL_FAILS = "The real change does the same.";

export function resultOf(
  name: string,
  status: CheckResult["status"],
  reason = "",
  findings: Finding[] = [],
): CheckResult {
  return { name, status, reason, findings };
}

/** A rule counts only where the real change keeps it. */
export async function applyRules(
  name: string,
  rules: Rule[],
  patch: Patch,
  task: TaskUnderCheck,
): Promise<CheckResult> {
  const counted: Finding[] = [];
  let isExcused = false;
  for (const rule of rules) {
    const findings = await rule(patch, task);
    if (findings.length === 0) continue;
    if ((await rule(task.real, task)).length > 0) isExcused = true;
    else counted.push(...findings);
  }
  if (counted.length > 0) return resultOf(name, "failed", "", counted);
  return isExcused ? resultOf(name, "not-counted", REAL_FAILS) : resultOf(name, "passed");
}
