import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { messageOf, UserError } from "../../domain/errors.ts";
import type { LaidFiles } from "../../domain/run.ts";
import { expandHome } from "../../system/host-paths.ts";

const MOST = { files: 500, megabytes: 4 };

/** Reads the files of a named agent. Their content becomes part of it, so an edited file makes another agent. */
export function readLaidFiles(agent: string, sources: Record<string, string | false>): LaidFiles {
  const wrong = (problem: string, next: string) =>
    new UserError("bad-agent-file", `The files of "${agent}": ${problem}`, next);
  const files: LaidFiles = {};
  let entries = 0;
  let bytes = 0;
  const add = (path: string, source: string) => {
    const stats = statSync(source);
    bytes += stats.isFile() ? stats.size : 0;
    if (++entries > MOST.files || bytes > MOST.megabytes * 2 ** 20) {
      throw wrong(
        `they are more than ${MOST.files} files or ${MOST.megabytes} MB.`,
        "Show larger folders with `mounts`.",
      );
    }
    if (stats.isFile())
      files[path] = { content: readFileSync(source, "base64"), executable: (stats.mode & 0o100) !== 0 };
    for (const name of stats.isDirectory() ? readdirSync(source) : []) {
      if (name !== ".git" && name !== ".DS_Store") add(posix.join(path, name), join(source, name));
    }
  };
  for (const [written, source] of Object.entries(sources)) {
    const path = posix.normalize(written).replace(/\/$/, "");
    const isRoot = path === "." && source && statSync(expandHome(source), { throwIfNoEntry: false })?.isDirectory();
    if (!isRoot && path.split("/").some((part) => /^(|\.|\.\.|\.git)$|\p{C}/iu.test(part))) {
      throw wrong(`"${written}" is no place in the workspace.`, "Write a path from the repository's root.");
    }
    try {
      if (source) add(path, resolve(expandHome(source)));
      else files[path] = null;
    } catch (error) {
      throw error instanceof UserError
        ? error
        : wrong(`cannot read ${source} (${messageOf(error)}).`, "Check the path.");
    }
  }
  return files;
}
