import { posix } from "node:path";

const TOOL_FOLDER_NAMES = [
  "node_modules",
  "site-packages",
  "__pycache__",
  "[^/]+\\.egg-info",
  "\\.(pytest_cache|hypothesis|tox|nox|gradle|nyc_output)",
];
/** Folders of installed packages, caches and reports. Nothing in them is an edit. */
const TOOL_FOLDER = new RegExp(`(^|\\/)(${TOOL_FOLDER_NAMES.join("|")})\\/`);
/** A folder with one of these files is a virtual environment or a cache. */
const TOOL_MARKER = /\/(pyvenv\.cfg|CACHEDIR\.TAG)$/;
const OUTPUT_FOLDER = /(^|\/)(\.[^/]+|coverage|htmlcov|dist|build|_build|out|target|logs?|te?mp)\/$/;
const OUTPUT_FILE = /\.(log|pid|tmp|swp|bak|orig|rej|py[co]|o|a|so|dylib|class|exe|tsbuildinfo)$|(^|\/)\.coverage$/;
const SOURCE_FILE = /\.(pyi?|[cm]?[jt]sx?|go|rs|java|kt)$/;
/** Where compilers and bundlers write files that look like source. */
const GENERATED_SOURCE = /^(dist|build|out|docs?)\/|(^|\/)(\.[^/]+|coverage|htmlcov|dist|target|build\/generated)\//;
/** These languages import a folder by its bare name, so a package may be called what an output folder usually is. */
const PACKAGE_SOURCE = /\.(pyi?|rs|java|kt)$/;
const OUTPUT_LIKE_PACKAGE = /(?<=^|\/)(coverage|htmlcov|dist|build|out|target|docs?)(?=\/)/g;
const IMPORT_LINE = /^\+?[ \t]*(?:pub(?:\(\w+\))? )?(?:import|from|mod|use) .*/gm;
const VENDORED_GO = /(^|\/)vendor\/.*\.go$/;

/**
 * Classifies the new files that git would not add by itself, because they are ignored or lie in a nested repository.
 * `edits` count in any case. `outputs` look like what a tool wrote, and count only if an edit names them.
 */
export function classifyNewFiles(paths: string[], tracked: string[]): { edits: string[]; outputs: string[] } {
  const toolFolders = paths.filter((path) => TOOL_MARKER.test(path)).map((path) => `${posix.dirname(path)}/`);
  const trackedFolders = new Set(tracked.flatMap(foldersOf));
  const sorted = { edits: [] as string[], outputs: [] as string[] };
  for (const path of paths) {
    if (TOOL_FOLDER.test(path) || toolFolders.some((folder) => path.startsWith(folder))) continue;
    // A folder that holds tracked files is part of the source, whatever it is called.
    const newFolders = foldersOf(path).filter((folder) => !trackedFolders.has(folder));
    const isOutput = SOURCE_FILE.test(path)
      ? newFolders.length > 0 && (GENERATED_SOURCE.test(path) || VENDORED_GO.test(path))
      : OUTPUT_FILE.test(path) || newFolders.some((folder) => OUTPUT_FOLDER.test(folder));
    sorted[isOutput ? "outputs" : "edits"].push(path);
  }
  return sorted;
}

/** The words and paths in a text, each also without its leading folders, to look up with `isNamedIn`. */
export function namesIn(text: string): Set<string> {
  const names = new Set<string>();
  for (const word of new Set(text.match(/[\w@.+\x80-\xff/-]{2,300}/g))) {
    const parts = word.split("/").filter((part) => !/^\.*$/.test(part));
    for (const start of parts.keys()) names.add(parts.slice(start).join("/"));
    // Python and Java write a path with dots, and a folder may be written with only a slash to show that it is one.
    names.add(word.replaceAll(".", "/").replace(/^\/+/, ""));
    if (word.includes("/")) names.add(`${parts.at(-1)}/`);
  }
  for (const [, name] of text.matchAll(/["'`]([\w.-]+)["'`]/g)) names.add(`${name}/`);
  for (const line of text.match(IMPORT_LINE) ?? []) {
    for (const word of line.match(/\w+/g) ?? []) names.add(`package ${word}`);
  }
  return names;
}

/** Whether code with these names could load the file: by its name, as a module, or from its folder. */
export function isNamedIn(names: Set<string>, path: string): boolean {
  const packages = PACKAGE_SOURCE.test(path) ? (path.match(OUTPUT_LIKE_PACKAGE) ?? []) : [];
  if (packages.some((name) => names.has(`package ${name}`))) return true;
  const { dir, base, name } = posix.parse(path);
  const folder = posix.basename(dir);
  const isByFolder = names.has(`${folder}/`) && !OUTPUT_FILE.test(path);
  return names.has(base) || names.has(`${folder}/${name}`) || names.has(`${dir}/${name}`) || isByFolder;
}

/** Whether a file may be data that code reads, since it is neither source nor a log or compiled file. */
export function mayBeData(path: string): boolean {
  return !SOURCE_FILE.test(path) && !OUTPUT_FILE.test(path);
}

/** `a/` and `a/b/` for `a/b/c`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}
