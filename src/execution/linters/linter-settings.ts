import { posix } from "node:path";
import { inFolder } from "../../common/folders.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { anyFileOf } from "../patterns.ts";
import { ScriptFiles } from "../project-files/script-files.ts";
import { placedCommands } from "../project-files/shell-commands.ts";
import { ownScriptIn, type ProjectLinters } from "./find-linters.ts";

const SETTINGS_FILE = anyFileOf({
  hidden: /\.[^/]+/,
  shared: /pyproject\.toml|setup\.cfg|tox\.ini|package\.json|(GNU)?[mM]akefile/,
  python: /ruff\.toml|mypy\.ini|pylintrc(\.toml)?|pyrightconfig\.json|(site|user)customize\.py/,
  node: /(eslint|prettier|xo|oxlint)\.config\.\w+|eslint-suppressions\.json|biome\.jsonc?|[tj]sconfig[^/]*\.json/,
  programs: /node_modules\/.*/,
  other: /staticcheck\.conf|rustfmt\.toml|clippy\.toml/,
});
const SETTINGS_ENDING = /\.(toml|ini|cfg|conf|jsonc?|ya?ml)$|(rc|ignore)(\.\w+)?$|config\.[cm]?[jt]s$/;

/** Tells the files that say what the project's checks do: the tools' settings, and the scripts that are checks. */
export async function linterSettingsIn(
  top: Tree,
  { uses, commands }: ProjectLinters,
): Promise<(path: string) => boolean> {
  const named = new Set<string>();
  for (const { args, folder } of uses) {
    const values = args.map((word) => word.replace(/^--[\w-]+=/, "")).filter((word) => SETTINGS_ENDING.test(word));
    for (const value of values) named.add(inFolder(folder, value));
  }
  for (const { line, folder } of commands) {
    const files = await ScriptFiles.namedIn(top.within(folder), [line]);
    const placed = placedCommands(line, {});
    const inner = placed.flatMap((command) => placedCommands(files.textRunBy(command) ?? "", {}));
    for (const { words, folder: within } of [...placed, ...inner]) {
      const script = ownScriptIn(words, inFolder(folder, within), top);
      if (script) for (const path of await withSettingsOf(script, top)) named.add(path);
    }
  }
  return (path) => SETTINGS_FILE.test(path) || named.has(path);
}

/** A script, and the files of settings that it names. */
async function withSettingsOf(script: string, top: Tree): Promise<string[]> {
  const words = (await top.text(script)).match(/[\w./-]+/g) ?? [];
  const settings = words.filter((word) => SETTINGS_ENDING.test(word));
  return [script, ...settings.flatMap((word) => [inFolder("", word), inFolder(posix.dirname(script), word)])];
}
