import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { git } from "../../repository/git.ts";
import { fillOnce } from "../../system/scratch.ts";
import { exampleHistory } from "./history.ts";

/** Writes the example repository, unless it is there. Its commits are the same on every machine. */
export async function createExample(folder: string, history = exampleHistory): Promise<string> {
  await fillOnce(resolve(folder), async (cwd) => {
    await git(["init", "--quiet", "--template=", "--initial-branch=main"], { cwd });
    for (const [index, { message, files }] of history.entries()) {
      for (const [path, text] of Object.entries(files)) {
        await mkdir(dirname(join(cwd, path)), { recursive: true });
        await writeFile(join(cwd, path), text);
      }
      const date = `2025-01-${10 + index}T12:00:00Z`;
      const options = { cwd, env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date } };
      await git(["add", "--all"], options);
      await git(
        ["-c", "user.name=repotrial", "-c", "user.email=repotrial@localhost", "commit", "--quiet", "-m", message],
        options,
      );
    }
  });
  return folder;
}
