import type { Node } from "web-tree-sitter";
import { Fault } from "../../../domain/errors.ts";
import type { Task } from "../../../domain/task.ts";
import { dialectOf } from "../../../repository/code/languages/languages.ts";
import { withGrammar } from "../../../repository/code/parse.ts";
import { type Edit, editsIn, reversed } from "../../../repository/diffs/hunks.ts";
import { fileText, readDiff } from "../../../repository/diffs/read-diff.ts";
import { applySubmission } from "../../../repository/patches/apply-submission.ts";
import { baseTree } from "../../../repository/trees/base-tree.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Tools } from "../../tools.ts";
import type { FixKey } from "../key.ts";
import { type SourceToken, tokensOf } from "./tokens.ts";

/** A changed file. It has tokens only in a language that we can parse. */
export interface ChangedFile {
  path: string;
  grammar: string | undefined;
  isNew: boolean;
  edits: Edit[];
  before: { text: string; tokens: SourceToken[] };
  after: { text: string; tokens: SourceToken[] };
}

const MAX_FILES = 60;

/** A task's trees: the base, the base with the real fix, and that with the hidden tests too. */
export async function treesOf(editor: TreeEditor, task: Task<FixKey>, { blobs }: Pick<Tools, "blobs">) {
  const patched = async (tree: string, patch: string) => {
    const applied = await applySubmission(editor, tree, await blobs.get(patch));
    if ("tree" in applied) return applied.tree;
    throw new Fault("broken-task", "The task's own patches do not apply.", { log: applied.refusal, retry: false });
  };
  const base = await baseTree(editor, task, blobs);
  const fixed = await patched(base, task.key.patch);
  return { base, fixed, tested: () => patched(fixed, task.key.testPatch) };
}

/** With the scope `edits`, only the edited lines get tokens, which is much faster for a long file. */
export async function changedFiles(
  { options }: TreeEditor,
  from: string,
  to: string,
  isWanted: (path: string) => boolean,
  scope: "files" | "edits" = "files",
): Promise<ChangedFile[]> {
  const diff = await readDiff(options, from, to, { context: 0 });
  const files: ChangedFile[] = [];
  for (const { path, oldPath, status, hunks } of diff.filter((file) => isWanted(file.path)).slice(0, MAX_FILES)) {
    const grammar = dialectOf(path)?.grammar;
    const edits = editsIn(hunks);
    const side = async (tree: string, name: string, sideEdits: Edit[]) => {
      const isEdited = ({ startPosition, endPosition }: Node) =>
        sideEdits.some(
          ({ newLine, added }) => startPosition.row + 1 < newLine + added.length && newLine <= endPosition.row + 1,
        );
      const read = (root: Node) => tokensOf(root, scope === "edits" ? isEdited : undefined);
      const text = await fileText(options, tree, name);
      return { text, tokens: (grammar && (await withGrammar(grammar, text, read))) || [] };
    };
    const before = await side(from, oldPath, reversed(edits));
    const after = await side(to, path, edits);
    files.push({ path, grammar, isNew: status === "added", edits, before, after });
  }
  return files;
}

export function tokensIn({ before, after }: ChangedFile, edit: Edit): { removed: SourceToken[]; added: SourceToken[] } {
  const within = (tokens: SourceToken[], first: number, { length }: string[]) =>
    tokens.filter(({ line }) => line >= first && line < first + length);
  return {
    removed: within(before.tokens, edit.oldLine, edit.removed),
    added: within(after.tokens, edit.newLine, edit.added),
  };
}
