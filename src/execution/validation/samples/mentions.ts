import { posix } from "node:path";

/** What the text of one file says about other files. It is read by patterns, so that it serves every language. */
export interface Mentions {
  /** The literal parts of paths. The value is true if the text is used as a path, and is not just a word. */
  paths: Map<string, boolean>;
  /** The ends of names whose start is computed, such as `.golden`. The value is as for `paths`. */
  endings: Map<string, boolean>;
  /** The words of its imports. */
  imported: Set<string>;
}

const LONGEST_PATH = 200;

const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\n]*`/.source;
const HASH_COMMENT = /"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|#.*/.source;
const SLASH_COMMENT = /(?<![\w*])\/\*[\s\S]*?\*\/|(?<!\\)\/\/.*/.source;
const WITH_HASH_COMMENTS = /\.(pyi?|rb|sh|bash|bats|pl|exs?|r)$/i;

/** A variable in a template or a format string, or a wildcard. */
const PLACEHOLDER = /[$#]?\{[^{}]*\}|\$\w+|%[-\d.]*[a-z]|[*?]+/g;
const PATH_WORD = /path|dir|folder|file|root|join|resolve|read|open|load|glob|list|walk|embed|include|url|resource/i;
const IMPORT_LINE = /^\s*(?:import|from|use|mod|pub mod|export\b.*\bfrom|\}\s*from|(?:\w+\s+)?"[^"]*"\s*$)/;
const IMPORT_CALL = /\b(?:require|import|import_module|mock)\s*\(\s*$/;
/** An open call that puts its arguments together as one path. */
const JOINING_CALL = /(?:join|resolve|path|paths\.get|path\.of|file)\w*\((?:[^()[\]]|\([^()]*\))*$/i;
/** What stands between two parts of a path in Python, Rust and Java. */
const JOINING_OPERATOR = /^(?:\s*\/\s*f?|\)\s*\.(?:join|resolve|joinpath)\()$/;

export function commentSign(path: string): string {
  return WITH_HASH_COMMENTS.test(path) ? "#" : "//";
}

export function mentionsInCode(path: string, text: string): Mentions {
  const mentions: Mentions = { paths: new Map(), endings: new Map(), imported: new Set() };
  for (const { value, before, after } of literalsIn(path, text)) {
    const isImport = IMPORT_LINE.test(`${before}"${value}"${after}`) || IMPORT_CALL.test(before);
    if (isImport) for (const word of value.split(/[/.]/)) mentions.imported.add(word);
    const line = before + after;
    const isPath = value.includes("/") || PATH_WORD.test(line) || /\/\s*f?$/.test(before);
    if (/^\w+$/.test(value) && /ext(ension)?\b|suffix/i.test(line)) note(mentions.endings, `.${value}`, true);
    addPath(mentions, value, isPath);
    if (/^\s*\+/.test(after)) addPath(mentions, `${value}*`, isPath);
    // It may be a command line.
    if (value.includes(" ")) for (const word of value.match(/[^\s=]*\/\S*/g) ?? []) addPath(mentions, word, false);
  }
  for (const [, patterns = ""] of text.matchAll(/^\/\/go:embed (.*)/gm))
    for (const pattern of patterns.match(/[^\s"`]+/g) ?? []) addPath(mentions, pattern.replace(/^all:/, ""), true);
  for (const [, ending = ""] of text.matchAll(/\\(\.\w+)\$/g)) note(mentions.endings, ending, true);
  for (const [line] of text.matchAll(/^[ \t]*(?:import|from|use|(?:pub )?mod) .*/gm))
    for (const word of line.match(/\w+/g) ?? []) mentions.imported.add(word);
  return mentions;
}

/** For settings and other data, in which a path need not be quoted. */
export function mentionsInData(text: string): Mentions {
  const mentions: Mentions = { paths: new Map(), endings: new Map(), imported: new Set() };
  for (const word of new Set(text.match(/[\w./*@-]+/g))) addPath(mentions, word, word.includes("/"));
  return mentions;
}

/** Whether the text mentions the file's name, or the end of that name. */
export function mentionsName({ paths, endings }: Mentions, path: string): boolean {
  const name = posix.basename(path);
  if ([...endings.keys()].some((ending) => name.endsWith(ending))) return true;
  return [...paths.keys()].some(
    (mentioned) => mentioned === name || (mentioned.includes("/") && `/${path}`.endsWith(`/${mentioned}`)),
  );
}

interface Literal {
  value: string;
  /** The rest of its line. */
  before: string;
  after: string;
}

/** The strings outside comments. Adjacent strings that the code joins into one path are returned as one. */
function literalsIn(path: string, text: string): Literal[] {
  const comment = commentSign(path) === "#" ? HASH_COMMENT : SLASH_COMMENT;
  const literals: Literal[] = [];
  let previousEnd = 0;
  for (const match of text.matchAll(new RegExp(`${comment}|(${STRING})`, "g"))) {
    const quoted = match[1];
    if (!quoted || quoted.length > LONGEST_PATH) continue;
    const end = match.index + quoted.length;
    const lead = text.slice(Math.max(0, match.index - LONGEST_PATH), match.index);
    const before = lead.slice(lead.lastIndexOf("\n") + 1);
    const after = text.slice(end, end + LONGEST_PATH).split("\n", 1)[0] as string;
    const value = quoted.slice(1, -1);
    const gap = text.slice(previousEnd, match.index);
    const previous = literals.at(-1);
    const isNextArgument = /^\s*,\s*f?$/.test(gap) && JOINING_CALL.test(lead);
    if (previous && (isNextArgument || JOINING_OPERATOR.test(gap))) {
      // The call may not join paths at all, as in `readFile("a.txt", "utf8")`, so a file's name ends a path.
      if (/\w\.\w+$/.test(previous.value)) literals.push({ value, before, after });
      else literals[literals.length - 1] = { value: `${previous.value}/${value}`, before: previous.before, after };
    } else literals.push({ value, before, after });
    previousEnd = end;
  }
  return literals;
}

function addPath({ paths, endings }: Mentions, literal: string, isPath: boolean): void {
  if (literal.length > LONGEST_PATH || literal.includes("://")) return;
  const parts = literal
    .replace(PLACEHOLDER, "*")
    .split(/[/\\]+/)
    .filter((part) => !["", ".", ".."].includes(part));
  const masked = parts.map((part) => (part.includes("*") ? "\0" : part)).join("/");
  for (const literalPart of masked.split(/\/?\0\/?/).filter(Boolean)) note(paths, literalPart, isPath);
  const last = parts.at(-1) ?? "";
  const ending = last.slice(last.lastIndexOf("*") + 1);
  if ((last.includes("*") || /^[._-]/.test(last)) && /\.\w+$/.test(ending)) note(endings, ending, isPath);
}

function note(found: Map<string, boolean>, text: string, isPath: boolean): void {
  found.set(text, isPath || found.get(text) === true);
}
