import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin } from "../../execution/sandboxes/host-view.ts";
import type { Box } from "../../execution/sandboxes/sandbox.ts";

/** How loaders and language runtimes say that a part of a program is missing, or does not fit the machine. */
const LOAD_ERRORS = [
  // The system's loader, `env` and shells
  /error while loading shared libraries|cannot open shared object file/,
  /symbol lookup error|version `\w+_[\d.]+' not found/,
  /Library not loaded: |Error loading shared library|Error relocating /,
  /bad interpreter|required file not found|Exec format error|cannot execute binary file/,
  /^\S*env: .*No such file or directory/,
  /^\S+: (line )?\d+: \S+: (command )?not found/,
  // Python
  /No module named |ImportError: |PackageNotFoundError|DistributionNotFound/,
  /Fatal Python error: (init_|Failed to import)/,
  /can't open file |can't find '__main__' module/,
  // Node, Deno and Bun
  /Cannot find (module|package) |Module not found|does not provide an export named|Could not resolve: /,
  /ERR_(DLOPEN_FAILED|UNKNOWN_BUILTIN_MODULE|UNKNOWN_FILE_EXTENSION|REQUIRE_ESM|PACKAGE_PATH_NOT_EXPORTED)/,
  /node: bad option|could not determine executable to run/,
  /npm (ERR!|error) (code (EAI_AGAIN|ENOTFOUND|ENOTCACHED))/,
  /^\s+at (internalCompileFunction|wrapSafe|compileSourceTextModule) /,
  // Ruby, Perl, PHP, Lua and R
  /cannot load such file|\(LoadError\)|Could not find (gem )?.* (gems?|sources)\b|Could not locate Gemfile/,
  /Can't locate \S+ in @INC|Can't open perl script/,
  /Failed opening required|Could not open input file/,
  /module '\S+' not found|there is no package called/,
  // Java, .NET, Go and Rust
  /Could not find or load main class|Unable to access jarfile|NoClassDefFoundError|ClassNotFoundException/,
  /UnsupportedClassVersionError|UnsatisfiedLinkError|could not (find|open) \S*(libjava|jvm\.cfg)/,
  /You must install (or update )?\.NET|Could not load file or assembly|application to execute does not exist/,
  /no required module provides package|cannot find GOROOT|rustup could not choose a version/,
];

const NO_SUCH_FILE = /no such file|ENOENT|not ?found|n[o']t exist/;
const FAILED_TO = /(can ?not|can't|could ?n[o']t|unable to|failed to)/;
const ACCESS_VERB = /(open|find|read|load|stat|access|locate)/;
const MISSING = /missing|\bno \w+ (file|at|in)\b/;
const ABSENT = new RegExp(`${NO_SUCH_FILE.source}|${FAILED_TO.source} ${ACCESS_VERB.source}|${MISSING.source}`, "i");
const SETTINGS = String.raw`\b(config(uration)?|settings|credentials|env(ironment)? var(iable)?s?|api[ _-]?key)\b`;
const IS_UNSET = "not (set|defined|found|configured)|unset|required|missing|must be set";
const IS_UNREADABLE = "does not exist|(can ?not|could not) be (found|loaded|opened|read)";
/** Settings must be the very thing that is missing. An agent that gives up may mention them too. */
const MISSING_SETTINGS = [
  String.raw`${SETTINGS}( file)?( \S+)?:? ((is|was|are|were) )?(${IS_UNSET}|${IS_UNREADABLE})`,
  String.raw`(missing|${FAILED_TO.source} ${ACCESS_VERB.source}):? (\S+ ){0,2}${SETTINGS}(?!( \w+)? (that|which)\b)`,
  String.raw`\bno (\S+ )?${SETTINGS}( file)?( (was|is))?( (found|provided|set|given|specified|at|in)\b|\W*$)`,
  `${SETTINGS}.*(no such file|ENOENT)`,
].map((source) => new RegExp(source, "i"));
const SHELL = /\/(ba|z|da)?sh$/;
/** Python names the file that it cannot compile without a function, and shows the line before the error. */
const PYTHON_SYNTAX_ERROR = /^ *File "([^"]+)", line \d+\n(?: .*\n)*((?:Syntax|Indentation|Tab)Error: .*)/m;
const VARIABLE = /\b[A-Z][A-Z\d]*_[A-Z\d_]+\b/;
const PYTHON_VARIABLE = /raise KeyError\(key\) from None\nKeyError: '\w+'/;
const PATH = /(?<![\w.:/-])(?:file:\/\/)?([\w@.~+-]*(?:\/[\w@.~+-]+)+|[\w-]*\.[a-z]\w*)/g;
const QUOTED_PATH = /['"‘](\/[^'"’\n]+)['"’]/g;
/** Errors of the commands that search. An agent that runs those has started. */
const SEARCH_ERROR = /^(ls|find|grep|rg|stat|du|git|fatal): /;
const LARGEST_SCRIPT = 2 ** 20;
const LONGEST_LINE = 2000;
const LONGEST_BANNER_LINES = 12;
/** A program that could not start prints less than this. */
const LONGEST_ERROR_OUTPUT = 100_000;

export interface FailedCommand {
  line: string;
  /** The programs and scripts that the line starts, by their full and by their relative paths. */
  files: string[];
  relative: string[];
  box: Box;
  code: number | null;
  stdout: string;
  stderr: string;
}

/**
 * The line of a command's output which says that it lacks something of its own: a module, an interpreter, a library, a
 * script or its settings. A failure that involves the repository's files is part of its work, and gives undefined.
 */
export function startFailureOf(command: FailedCommand): string | undefined {
  const { line, files, box, code, stdout, stderr } = command;
  // In a pipeline, a list or a shell script, the status is the last command's.
  const mayHideStatus = /[|;\n]/.test(line) || files.some((file) => SHELL.test(file));
  if (code === 0 && !mayHideStatus) return undefined;
  const errorOutput = stderr.trim() || (code === 0 ? "" : stdout);
  if (errorOutput.length > LONGEST_ERROR_OUTPUT) return undefined;
  const lines = errorOutput.split("\n").filter((text) => text.length <= LONGEST_LINE && !SEARCH_ERROR.test(text));
  if (involvesRepository(lines, command)) return undefined;

  const hasReplied = stdout.trim() !== "" && errorOutput !== stdout;
  const hiddenFile = lines.find((text) => ABSENT.test(text) && pathsIn(text).some((path) => isHidden(path, command)));
  if (hiddenFile && (code !== 0 || !hasReplied)) return hiddenFile.trim();

  const printed = stdout.trim().split("\n");
  if (printed.length > LONGEST_BANNER_LINES) return undefined;
  const loadError = lines.find((text) => isLoadError(text, command)) ?? syntaxErrorIn(lines, command);
  if (loadError) {
    // Output shows that the agent was at work, unless it is a banner before a crash, or fixed text of a wrapper.
    const isBanner = code !== 0 && (printed.length === 1 || lines.some((text) => namesOwnScript(text, command)));
    const hasWorked = hasReplied && !isBanner && !printed.every((text) => isInSource(text, command));
    return hasWorked ? undefined : loadError.trim();
  }
  if (code === 0 || hasReplied) return undefined;
  const unsetVariable = PYTHON_VARIABLE.test(errorOutput) ? lines.at(-1) : undefined;
  return (unsetVariable ?? lines.find((text) => lacksOwnFile(text, box) || lacksSettings(text)))?.trim();
}

function pathsIn(text: string): string[] {
  const quoted = [...text.matchAll(QUOTED_PATH)].map(([, path = ""]) => path);
  const bare = [...text.replace(QUOTED_PATH, " ").matchAll(PATH)].map(([, path = ""]) => path.replace(/\.$/, ""));
  return [...quoted, ...bare];
}

/** Whether the errors name a file or a module of the checkout, as a stack trace through the project's code does. */
function involvesRepository(errors: string[], { box, relative: scripts }: FailedCommand): boolean {
  const checkout = `${box.inside("repo")}/`;
  const isOfProject = (path: string) => {
    const relative = path.startsWith(checkout) ? path.slice(checkout.length) : path;
    if (relative.startsWith("/") || relative.includes("node_modules/")) return false;
    if (isFile(join(box.host("repo"), relative))) return true;
    const isScript = scripts.some((script) => join(script) === join(relative));
    const folder = dirname(join(relative));
    return !isScript && /^\w/.test(folder) && existsSync(join(box.host("repo"), folder));
  };
  const modules = errors.flatMap((text) => /No module named '(\w+\.[\w.]+)'/.exec(text)?.[1] ?? []);
  return [...errors.flatMap(pathsIn), ...modules.map((name) => name.replaceAll(".", "/"))].some(isOfProject);
}

/** Whether the user has a file at that path which the command could not see. */
function isHidden(path: string, { box, files }: FailedCommand): boolean {
  if (isWithin(path, box.inside("repo")) || !/\w/.test(path)) return false;
  if (isWithin(path, box.inside("home"))) return false;
  const scripts = files.filter((file) => !/\/s?bin\/[^/]+$/.test(file));
  // A script prints its own path before its errors, so that path does not count.
  if (path.startsWith("/")) return !files.includes(path) && isFile(path) && !holdsAnswers(path, box);
  const beside = scripts.map((file) => join(dirname(file), path));
  return beside.some((file) => !files.includes(file) && isFile(file));
}

/** An agent that looks into the store or into the user's clone has started, and is kept out on purpose. */
function holdsAnswers(path: string, box: Box): boolean {
  const folderAndName = join(basename(dirname(path)), basename(path));
  return /\/\.(repotrial|git)\//.test(path) || isFile(join(box.host("repo"), folderAndName));
}

function isLoadError(text: string, command: FailedCommand): boolean {
  // A runtime writes these. An agent that only prints them has started.
  return LOAD_ERRORS.some((pattern) => pattern.test(text)) && !isInSource(text, command);
}

/** The error of an interpreter that cannot parse the agent's own code, as when it is older than that code. */
function syntaxErrorIn(errors: string[], command: FailedCommand): string | undefined {
  const [, file, message] = PYTHON_SYNTAX_ERROR.exec(errors.join("\n")) ?? [];
  if (file && isFile(file)) return message;
  return errors.find((text) => /\bsyntax error\b/i.test(text) && namesOwnScript(text, command));
}

function namesOwnScript(text: string, { files }: FailedCommand): boolean {
  return files.some((file) => !SHELL.test(file) && text.includes(file));
}

/** Whether the shell line or one of its scripts holds this text. */
function isInSource(text: string, { line, files }: FailedCommand): boolean {
  const scripts = files.filter((file) => statSync(file).size <= LARGEST_SCRIPT).map((file) => readFileSync(file));
  const sources = [line, ...scripts.filter((bytes) => !bytes.includes(0)).map(String)];
  const unquoted = (words: string) => words.replace(/['"\\]/g, "").trim();
  return sources.some((source) => unquoted(source).includes(unquoted(text)));
}

/** Whether the line says that a file is absent which belongs neither to the checkout nor to the command's scratch space. */
function lacksOwnFile(text: string, box: Box): boolean {
  const isChangeOfFolder = /\bcd: /.test(text);
  if (!ABSENT.test(text) && !isChangeOfFolder) return false;
  return pathsIn(text).some((path) => {
    if (!/^[/~]/.test(path) || isWithin(path, box.inside("repo"))) return false;
    if (existsSync(path) && !isWithin(path, box.inside("home"))) return isChangeOfFolder;
    // A sandbox has its own `/tmp`, which also hides the user's folders there.
    if (isWithin(path, box.inside("tmp"))) {
      const [folder = "", ...rest] = path.slice("/tmp/".length).split("/");
      return box.inside("tmp") === "/tmp" && rest.length > 0 && existsSync(join("/tmp", folder));
    }
    return true;
  });
}

function lacksSettings(text: string): boolean {
  if (VARIABLE.test(text) && /not set|unset|must be set|is required|unbound variable/i.test(text)) return true;
  return MISSING_SETTINGS.some((pattern) => pattern.test(text));
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
