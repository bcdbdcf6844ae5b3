import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellWord } from "../../../common/shell-word.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Testbed } from "../../../execution/workspace/testbed.ts";
import { watchEdits } from "../../../repository/trees/snapshot.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";

/** The exit status of `applyScript` where the last way could not be tried. */
export const NO_PATCH_PROGRAM = 127;

export function noPatchProgram(log: string): Fault {
  const message = "git refuses the patch, and `patch`, which the official rules try next, is not installed.";
  return new Fault("no-patch-program", message, { log });
}

/** The official ways to apply a patch, each from a clean checkout, as a shell script that succeeds if one does. */
export function applyScript(file: string): string {
  const ways = [
    "git apply -v",
    "git apply -v --3way",
    "git apply -v --reject",
    "patch --batch --forward --fuzz=5 -p1 -i",
  ];
  const tries = ways.map((way) => `${way} ${shellWord(file)} && exit`);
  return [
    tries.join("\ngit checkout -q -- .; git clean -qfd; "),
    `[ $? != ${NO_PATCH_PROGRAM} ] || exit ${NO_PATCH_PROGRAM}`,
    `git apply --check --reverse ${shellWord(file)} || exit 1`,
  ].join("\n");
}

/** Applies a patch to a tree as the official harness would to its checkout. */
export async function applyOfficially(
  editor: TreeEditor,
  tree: string,
  patch: Buffer,
  testbed: Testbed,
): Promise<{ tree: string } | { refusal: string }> {
  const plain = await editor.apply(tree, patch);
  if ("tree" in plain) return plain;
  // It takes the blobs that the patch names from the history, which a workspace lacks.
  const merged = await editor.apply(tree, patch, ["--3way"]);
  if ("tree" in merged) return merged;

  await using workspace = await testbed.workspace(editor, tree, null);
  const edits = await watchEdits(editor, tree, workspace.box.host("repo"));
  await writeFile(join(workspace.box.host("tools"), "patch.diff"), patch);
  const script = applyScript(join(workspace.box.inside("tools"), "patch.diff"));
  const { code, output } = await workspace.exec({ argv: ["/bin/sh", "-c", script], seconds: 120 });
  if (code === NO_PATCH_PROGRAM) throw noPatchProgram(output);
  return code === 0 ? editor.apply(tree, await edits(/\.(orig|rej)$/)) : { refusal: output };
}
