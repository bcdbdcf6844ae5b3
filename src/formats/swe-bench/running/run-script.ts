import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Fault } from "../../../domain/errors.ts";
import { describeExit } from "../../../execution/sandboxes/supervise.ts";
import type { Shell } from "../../../execution/workspace/shell.ts";
import type { Proved, Tools } from "../../../kinds/kind.ts";
import { baseTree } from "../../../repository/trees/base-tree.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { OfficialKey } from "../key.ts";
import { portableScript, withExitCode } from "../script.ts";
import { pytestFilesOf } from "../test-command.ts";
import { applyOfficially } from "./apply.ts";

/** The output of a task's script, or why the patch did not apply. */
export type ScriptResult = { log: string; isUnbuilt?: boolean } | { refusal: string };

export type ScriptShell = Pick<Shell, "box" | "exec">;

export async function scriptOf({ script }: OfficialKey, { blobs }: Pick<Tools, "blobs">): Promise<string> {
  if (script) return `${await blobs.get(script)}`;
  const message = "Neither its row nor its repository tells how to run its tests. Give the row an eval_script.";
  throw new Fault("no-test-command", message, { retry: false });
}

/** Runs a task's tests on a patch in an environment that we built. */
export async function runInWorkspace(task: Proved<OfficialKey>, patch: Buffer, tools: Tools): Promise<ScriptResult> {
  const { repository, blobs, testbed } = tools;
  const { key, environment } = task;
  await using editor = await TreeEditor.open(repository);
  const base = await baseTree(editor, task, blobs);
  const applied = await applyOfficially(editor, base, patch, testbed);
  if ("refusal" in applied) return applied;

  const tests = await editor.apply(base, await blobs.get(key.testPatch));
  const { script } = portableScript(await scriptOf(key, tools)) ?? {};
  if ("refusal" in tests || !script)
    throw new Fault("broken-task", "Its test patch does not apply, or its script lacks the markers.", { retry: false });
  // Where the tests are the project's own, those are what a patch may not change.
  const listed = key.family === "smith" ? pytestFilesOf([...key.failToPass, ...key.passToPass]) : (key.guarded ?? []);
  const isProtected = (path: string) => listed.includes(path) && !key.files.includes(path);
  const restored = await editor.graft(applied.tree, base, isProtected);
  const tree = await editor.edit(restored, await editor.differences(base, tests.tree));
  await using workspace = await testbed.workspace(editor, tree, environment);
  const log = workspace.setupLog + (await logOf(workspace, script, key.ready?.seconds ?? 0));
  return { log, isUnbuilt: workspace.buildFailure !== undefined };
}

/** Runs a script and returns both of its streams, in order and uncut. If the time runs out, the official last line is added. */
export async function logOf(
  shell: ScriptShell,
  script: string,
  seconds: number,
  before: string[] = [],
): Promise<string> {
  await writeFile(join(shell.box.host("tools"), "eval.sh"), withExitCode(script));
  const chunks: Buffer[] = [];
  const exit = await shell.exec({
    argv: [
      "/bin/sh",
      "-c",
      ["exec 2>&1", ...before, 'exec bash "$0"'].join("\n"),
      join(shell.box.inside("tools"), "eval.sh"),
    ],
    seconds,
    onOutput: (_stream, chunk) => chunks.push(chunk),
  });
  const log = Buffer.concat(chunks).toString();
  if (!exit.stopped) return log;
  if (exit.stopped === "time") return `${log}\n\nTimeout error: ${seconds} seconds exceeded.`;
  return `${log}\n\nThe script ${describeExit(exit)}.`;
}
