import { posix } from "node:path";
import { folderOf, foldersAbove, isUnder } from "../../../common/folders.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { mentionsName } from "./mentions.ts";
import { isProgram, type SampleReader } from "./readers.ts";

const NAMED_FOR_CASES = /^_*(examples?|samples?|cases|scenarios|corpus|vectors)_*$/i;
const MODULE = /\.(py|[cm]?[jt]sx?)$/;
const EXPORTS_VALUE = /^\s*export\b|\bexports\b|^\w+(: .*)? = /m;
const DEFINES_CODE = /\b(function|class|def|lambda)\b|=>|\)\s*\{/;
const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`/g;

/** The folder of test cases that a file of code would belong to: the nearest that is named for cases, or else its own. */
export function caseFolderOf(path: string): string {
  return foldersAbove(path).find(isNamedForCases) ?? folderOf(path);
}

/** Whether a file of code that these tests import or run looks like a test case, and not like a part of the product. */
export async function looksLikeCase(tree: Tree, path: string, tests: SampleReader[]): Promise<boolean> {
  if (isNamedForCases(caseFolderOf(path)) || hasExpectedOutput(tree, path, tests)) return true;
  return isAmongPlainValues(tree, path);
}

function isNamedForCases(folder: string): boolean {
  return NAMED_FOR_CASES.test(posix.basename(folder));
}

/** Whether the tests also read a data file of the same stem, as `a.out` beside `a.js`. */
function hasExpectedOutput(tree: Tree, path: string, tests: SampleReader[]): boolean {
  const stem = path.slice(0, -posix.extname(path).length);
  const siblings = tree.paths.filter((other) => other.startsWith(`${stem}.`) && !isProgram(other));
  return siblings.some((sibling) => tests.some((reader) => mentionsName(reader, sibling)));
}

/** Whether a module exports values, and no module in its folder defines a function or a class. */
async function isAmongPlainValues(tree: Tree, path: string): Promise<boolean> {
  // A file that the tree lacks is judged by its folder alone.
  if (!MODULE.test(path) || (tree.has(path) && !EXPORTS_VALUE.test(await tree.text(path)))) return false;
  const modules = tree.paths.filter((other) => isUnder(other, folderOf(path)) && isProgram(other));
  for (const module of modules) {
    const code = (await tree.text(module)).replace(STRING, "");
    if (DEFINES_CODE.test(code)) return false;
  }
  return modules.length > 0;
}
