import { posix } from "node:path";
import { inFolder } from "../../common/folders.ts";
import { shellWord } from "../../common/shell-word.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { linesOfMake } from "./makefile.ts";
import { type PlacedCommand, unrollLoops } from "./shell-commands.ts";

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const SHELL = /^(ba|da|z)?sh$/;
const MOST_FILES = 50;

const STARTS_TESTS = /\b(_?mocha|jest|vitest|node|tsx|py\.?test|npm|npx|yarn|pnpm|make)\b/;
const PLAIN_ASSIGNMENT = /^\s*(?:export\s+|readonly\s+)?(\w+)=(?:"([^"]*)"|'([^']*)'|([^\s"';]*))\s*$/;
/** `$NAME`, `${NAME}` or `${NAME:-default}`. */
const VARIABLE = /\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}]*))?\})/g;

/** The shell scripts and Makefiles that a project's test commands lead to. They are only read, never run. */
export class ScriptFiles {
  private constructor(private readonly texts: Map<string, string>) {}

  /** Reads the files that these shell lines name, and those that they name in turn. */
  static async namedIn(tree: Tree, lines: string[]): Promise<ScriptFiles> {
    const pathsIn = (text: string) =>
      (text.match(/[\w./-]+/g) ?? [])
        .flatMap((word) => (word === "make" ? MAKEFILES : inFolder("", word)))
        .filter((path) => /^(|\.sh|\.bash)$/.test(posix.extname(path)) && tree.has(path));
    const texts = new Map<string, string>();
    const paths = new Set(lines.flatMap(pathsIn));
    for (const path of paths) {
      if (texts.size >= MOST_FILES) break;
      const text = await tree.text(path);
      texts.set(path, text);
      for (const further of pathsIn(text)) paths.add(further);
    }
    return new ScriptFiles(texts);
  }

  /**
   * The shell text that a command runs if it starts one of the files. Undefined if it does not, or if the file starts
   * its tests with a value that only running it could tell.
   */
  textRunBy(command: PlacedCommand): string | undefined {
    const [program = "", ...args] = command.words;
    if (program === "make") return this.textOfMake(command, args);
    const isGivenToShell = SHELL.test(posix.basename(program)) || program === "." || program === "source";
    const [path = "", ...operands] = isGivenToShell ? args.filter((word) => !/^-[a-z]+$/.test(word)) : command.words;
    const text = this.texts.get(inFolder(command.folder, path));
    if (text === undefined) return undefined;
    const isShellScript = /\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(text);
    if (!isGivenToShell && !(isShellScript && path.includes("/"))) return undefined;
    return withValues(text, command.variables, operands);
  }

  private textOfMake({ folder, variables }: PlacedCommand, args: string[]): string | undefined {
    const makefile = MAKEFILES.map((name) => this.texts.get(inFolder(folder, name))).find(Boolean);
    const namesOtherFile = args.some((word) => /^(-[Cf]|--(directory|file|makefile))/.test(word));
    if (makefile === undefined || namesOtherFile) return undefined;
    return withValues(linesOfMake(makefile, args).join("\n"), variables, []);
  }
}

/** Fills in a script's arguments and plain variables, and leaves out the lines that still need a value. */
function withValues(script: string, inherited: Record<string, string>, args: string[]): string | undefined {
  const values = new Map(Object.entries(inherited));
  for (const [index, arg] of args.entries()) values.set(String(index + 1), arg);
  const fillIn = (reference: string, bare?: string, braced?: string, fallback?: string) =>
    values.get(bare ?? braced ?? "") ?? fallback ?? reference;
  const code = script
    .replace(/\\\r?\n/g, " ")
    .replace(/^\s*#.*/gm, "")
    .replace(/"\$@"|"\$\{@\}"|\$[@*]/g, () => args.map(shellWord).join(" "))
    .replaceAll("$?", "1");

  const lines: string[] = [];
  for (const written of unrollLoops(code).split(/\r?\n/)) {
    const line = written.replace(VARIABLE, fillIn);
    if (/[$`]/.test(line)) {
      if (STARTS_TESTS.test(line)) return undefined;
      continue;
    }
    const [, name, doubleQuoted, singleQuoted, bare] = PLAIN_ASSIGNMENT.exec(line) ?? [];
    if (name) values.set(name, doubleQuoted ?? singleQuoted ?? bare ?? "");
    lines.push(line);
  }
  return lines.join("\n");
}
