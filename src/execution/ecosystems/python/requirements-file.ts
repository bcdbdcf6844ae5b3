import { posix } from "node:path";
import type { Tree } from "../../../repository/trees/tree.ts";
import { requiredExtras, requiredName } from "./requirement.ts";
import { siblingAt, siblingsOf } from "./siblings.ts";

/** What a project asks for, gathered from all the places where it can say so. */
export interface Requirements {
  requirements: string[];
  constraints: string[];
  /** The project's own extras. */
  extras: string[];
  /** Lines such as `--extra-index-url URL`. */
  indexOptions: string[];
}

export function noRequirements(): Requirements {
  return { requirements: [], constraints: [], extras: [], indexOptions: [] };
}

/** Adds lines in the format of a requirements file that is in `folder`, following `-r` and `-c`. */
export async function addLines(
  wanted: Requirements,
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
    } else if (/^(\.|file:|\{toxinidir\}|[\w.-]+\/)/.test(line)) {
      // A path is the project or a sibling, which come from the workspace and never from the environment.
      const sibling = await siblingAt(tree, line);
      if (sibling) into.push(`${sibling}[${requiredExtras(line)}]`);
      else wanted.extras.push(...requiredExtras(line));
    } else if (/^\w/.test(line)) {
      const [name = "", address] = line.split(/\s*@\s*(?=file:)/);
      if (!address || (await siblingsOf(tree)).has(requiredName(name))) into.push(name);
    }
  }
}

export function addFile(wanted: Requirements, tree: Tree, path: string): Promise<void> {
  return addLines(wanted, tree, `-r ${path}`);
}
