import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { messageOf, UserError } from "../../domain/errors.ts";
import type { OverlayFiles } from "../../domain/run.ts";
import { expandHome } from "../../system/host-paths.ts";

const MAX_FILES = 500;
const MAX_MEGABYTES = 4;

/** A part of a path that is empty, leaves the folder, belongs to git, or has a control character. */
const BAD_SEGMENT = /^(|\.|\.\.|\.git)$|\p{C}/iu;

/** Reads the files of a named agent. Their content becomes part of it, so an edited file makes another agent. */
export function readLaidFiles(agent: string, sources: Record<string, string | false>): OverlayFiles {
  const badFiles = (problem: string, next: string) =>
    new UserError("bad-agent-file", `The files of "${agent}": ${problem}`, next);
  const files: OverlayFiles = {};
  let entries = 0;
  let bytes = 0;
  const add = (path: string, source: string) => {
    const stats = statSync(source);
    bytes += stats.isFile() ? stats.size : 0;
    if (++entries > MAX_FILES || bytes > MAX_MEGABYTES * 2 ** 20) {
      throw badFiles(
        `they are more than ${MAX_FILES} files or ${MAX_MEGABYTES} MB.`,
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
    if (!isRoot && path.split("/").some((segment) => BAD_SEGMENT.test(segment))) {
      throw badFiles(`"${written}" is not a path in the workspace.`, "Write a path from the repository's root.");
    }
    try {
      if (source) add(path, resolve(expandHome(source)));
      else files[path] = null;
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw badFiles(`cannot read ${source} (${messageOf(error)}).`, "Check the path.");
    }
  }
  return files;
}
