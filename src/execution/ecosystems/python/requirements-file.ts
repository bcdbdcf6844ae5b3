import { posix } from "node:path";
import type { Tree } from "../../../repository/trees/tree.ts";
import { requiredExtras } from "./requirement.ts";

/** What a project asks for, gathered from all the places where it can say so. */
export interface Wanted {
  requirements: string[];
  constraints: string[];
  /** The project's own extras. */
  extras: string[];
  /** Lines such as `--extra-index-url URL`. */
  indexOptions: string[];
}

export function nothingWanted(): Wanted {
  return { requirements: [], constraints: [], extras: [], indexOptions: [] };
}

/** Adds lines in the format of a requirements file that stands in `folder`, following `-r` and `-c`. */
export async function addLines(
  wanted: Wanted,
  tree: Tree,
  text: string,
  { folder = ".", into = wanted.requirements, seen = new Set<string>() } = {},
): Promise<void> {
  for (const raw of text.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const line = raw
      .replace(/(^|\s)#.*/, "")
      .replace(/\s--(hash|config-settings|global-option)[= ]\S+/g, "")
      .replace(/^\s*(-e|--editable)[= ]*/, "")
      .trim();
    const [, flag, file] = /^(-[rc]|--requirement|--constraint)[= ]*(.+)/.exec(line) ?? [];
    if (flag && file) {
      const path = posix.join(folder, file);
      if (seen.has(path)) continue;
      seen.add(path);
      const list = /^--?c/.test(flag) ? wanted.constraints : into;
      await addLines(wanted, tree, await tree.text(path), { folder: posix.dirname(path), into: list, seen });
    } else if (/^(-i|--index-url|--extra-index-url|-f|--find-links|--trusted-host)\b/.test(line)) {
      wanted.indexOptions.push(line);
    } else if (/^(\.|file:)/.test(line)) {
      // A path is the project itself, which comes from the workspace and never from the environment.
      wanted.extras.push(...requiredExtras(line));
    } else if (/^\w/.test(line) && !/^[\w.-]+\/|@\s*file:/.test(line)) into.push(line);
  }
}

export function addFile(wanted: Wanted, tree: Tree, path: string): Promise<void> {
  return addLines(wanted, tree, `-r ${path}`);
}
