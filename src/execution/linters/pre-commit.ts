import type { Tree } from "../../repository/trees/tree.ts";
import { listAt, textAt, textsAt, valueAt } from "../project-files/config-files.ts";
import { simpleCommands } from "../project-files/shell-commands.ts";
import { LINTERS } from "./catalogue.ts";
import type { CheckCommand, LinterUse } from "./linter.ts";
import { readYaml } from "./project-lines.ts";
import { linterIn, readUse } from "./read-use.ts";

const SOURCE = ".pre-commit-config.yaml";
/** What the mirror of mypy passes unless the project names arguments. */
const MYPY_DEFAULTS = ["--ignore-missing-imports", "--scripts-are-modules"];
const ENDINGS: Record<string, RegExp> = { python: /\.py$/, javascript: /\.[cm]?js$/, ts: /\.ts$/, go: /\.go$/ };

/** The known tools among a project's pre-commit hooks, and the hooks that start a script of its own. */
export async function preCommitHooks(
  tree: Tree,
  isOwnCheck: (name: string, words: string[]) => boolean,
): Promise<{ uses: LinterUse[]; commands: CheckCommand[] }> {
  const text = await tree.text(SOURCE);
  const config = readYaml(text);
  const uses: LinterUse[] = [];
  const commands: CheckCommand[] = [];
  for (const repo of listAt(config, "repos")) {
    for (const hook of listAt(repo, "hooks")) {
      if (textsAt(hook, "stages").join() === "manual") continue;
      const id = textAt(hook, "id") ?? "";
      const entry = textAt(hook, "entry");
      const words = [...(simpleCommands(entry ?? "")[0]?.words ?? []), ...textsAt(hook, "args")];
      const isChosen = (path: string) => selects(config, path) && selects(hook, path);
      const takesFiles = valueAt(hook, "pass_filenames") !== false;

      const linter = LINTERS.find(({ hooks }) => hooks?.includes(id));
      const args = id === "mypy" && valueAt(hook, "args") === undefined ? MYPY_DEFAULTS : words;
      const command = entry ? linterIn(words) : linter && { linter, args };
      const use = command && readUse(command, { source: SOURCE, folder: "" }, tree);
      if (use) {
        const version = versionOf(textAt(repo, "rev") ?? "", text);
        const pin = version && use.linter.distribution ? [`${use.linter.distribution.name}==${version}`] : [];
        const requirements = [...pin, ...textsAt(hook, "additional_dependencies")];
        uses.push({ ...use, isHook: takesFiles, requirements, covers: (path) => use.covers(path) && isChosen(path) });
      } else if (!command && entry && isOwnCheck(id, words)) {
        const line = [entry, ...textsAt(hook, "args"), ...(takesFiles ? ["{files}"] : [])].join(" ");
        const types = [...textsAt(hook, "types"), ...textsAt(hook, "types_or")];
        const hasType = (path: string) => types.length === 0 || types.some((type) => ENDINGS[type]?.test(path));
        commands.push({ name: id, line, folder: "", covers: (path) => hasType(path) && isChosen(path) });
      }
    }
  }
  return { uses, commands };
}

/** A revision is a tag, or a commit with its tag in a comment. */
function versionOf(revision: string, config: string): string | undefined {
  const comment = config.split("\n").find((line) => revision !== "" && line.includes(revision)) ?? "";
  return /^v?(\d+\.\d[\w.]*)$/.exec(revision)?.[1] ?? /#.*?v?(\d+\.\d[\w.]*)/.exec(comment)?.[1];
}

function selects(settings: unknown, path: string): boolean {
  const files = textAt(settings, "files");
  const exclude = textAt(settings, "exclude");
  return (!files || matchesPython(files, path) === true) && (!exclude || matchesPython(exclude, path) === false);
}

/** Searches with one of Python's regular expressions. Undefined if ours cannot read it. */
export function matchesPython(
  pattern: string,
  text: string,
  isVerbose = pattern.includes("(?x)"),
): boolean | undefined {
  const source = isVerbose ? pattern.replace("(?x)", "").replace(/(^|\s)#.*|\s+/gm, "") : pattern;
  try {
    return new RegExp(source).test(text);
  } catch {
    return undefined;
  }
}
