import { isInScope } from "../../../execution/validation/tested-changes.ts";
import { parseDiff } from "../../../repository/diffs/parse-diff.ts";

export const OUT_OF_SCOPE = { reason: "out-of-scope", message: "It changes nothing in the folders that --path names." };

/** Whether a change touches the folders that are benchmarked. It is then reviewed as a whole. */
export function touches({ paths }: { paths: string[] }, folders: string[]): boolean {
  return folders.length === 0 || paths.some((path) => isInScope(path, folders));
}

export function diffTouches(diff: string, folders: string[]): boolean {
  return touches({ paths: parseDiff(diff).flatMap(({ path, oldPath }) => [path, oldPath]) }, folders);
}
