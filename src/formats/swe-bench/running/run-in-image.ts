import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { lastLine } from "../../../common/lines.ts";
import { shellWord } from "../../../common/shell-word.ts";
import { Fault } from "../../../domain/errors.ts";
import type { Tools } from "../../../kinds/kind.ts";
import type { OfficialKey } from "../key.ts";
import { applyScript, NO_PATCH_PROGRAM, noPatchProgram } from "./apply.ts";
import { logOf, type ScriptResult, type ScriptShell, scriptOf } from "./run-script.ts";

const NOT_APPLIED = "repotrial: the patch does not apply, status";
const BROKEN = "repotrial: the image is not the task's";

/** Applies a patch and runs a script, by default the task's own, in its image, as the official harness does. */
export async function runInImage(
  key: OfficialKey,
  patch: Buffer,
  tools: Tools,
  script?: string,
): Promise<ScriptResult> {
  // A browser's own sandbox needs it. The official harness gives it to every task.
  const flags = key.parser === "parse_log_karma" ? ["--cap-add=SYS_ADMIN"] : [];
  await using shell = await tools.testbed.inImage({ name: key.image ?? "", workdir: key.workdir }, flags);
  const bug = key.imagePatch ? await tools.blobs.get(key.imagePatch) : undefined;
  return await runOnCheckout(shell, {
    patch,
    bug,
    script: script ?? (await scriptOf(key, tools)),
    seconds: key.ready?.seconds ?? 0,
  });
}

/** An image that refuses the real fix is not the task's, so its refusal of a patch tells nothing. No test is run. */
export async function requireCheckout(key: OfficialKey, tools: Tools): Promise<void> {
  const ran = await runInImage(key, await tools.blobs.get(key.patch), tools, "true");
  if ("refusal" in ran)
    throw new Fault("gold-fails", "The real fix does not apply in its image either.", { log: ran.refusal });
}

/** One command does it all, since nothing that it changes in an image outlasts it. */
export async function runOnCheckout(
  shell: ScriptShell,
  { patch, bug, script, seconds }: { patch: Buffer; bug: Buffer | undefined; script: string; seconds: number },
): Promise<ScriptResult> {
  const writeTool = async (name: string, content: Buffer | string) => {
    await writeFile(join(shell.box.host("tools"), name), content);
    return join(shell.box.inside("tools"), name);
  };
  const commit = "git -c user.name=user -c user.email=user@localhost commit -qm Start";
  const apply = await writeTool("apply.sh", applyScript(await writeTool("patch.diff", patch)));
  const before: string[] = [];
  if (bug) {
    const file = shellWord(await writeTool("bug.diff", bug));
    before.push(`git apply --index ${file} && ${commit} || { echo ${shellWord(BROKEN)}; exit; }`);
  }
  // A patch that edited only hidden tests has nothing left, and git refuses an empty one.
  if (patch.length > 0) {
    const report = `status=$?; echo "$output"; echo ${shellWord(NOT_APPLIED)} $status; exit;`;
    before.push(`output=$(sh ${shellWord(apply)} 2>&1) || { ${report} }`);
  }
  const log = await logOf(shell, script, seconds, before);
  if (log.endsWith(`${BROKEN}\n`))
    throw new Fault("broken-task", "The task's bug does not apply in its image.", { log, retry: false });
  const [, status] = new RegExp(`^${NOT_APPLIED} (\\d+)$`).exec(lastLine(log)) ?? [];
  if (Number(status) === NO_PATCH_PROGRAM) throw noPatchProgram(log);
  return status ? { refusal: log } : { log };
}
