import { type FileDiff, parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { type GitOptions, tryGit } from "../../../repository/git.ts";
import { Tree } from "../../../repository/trees/tree.ts";
import { quoted } from "../../../settings/prompts.ts";
import type { CodeLocation } from "../key.ts";
import { fileHeading, numberedLines } from "../show.ts";

/** The change under review. `files` is the tree that it leaves, where the repository is at hand. */
export interface ChangedCode {
  diff: string;
  files?: { options: GitOptions; tree: string };
}

/** How many characters each part of the prompt may take. */
const BUDGET = { paths: 2000, diff: 10_000, top: 2000, file: 12_000, mentions: 8000 };
const MAX_LINE_LENGTH = 240;
const MAX_NAMES = 8;
const MENTIONS_PER_NAME = 4;
/** A name that more files hold is too common to tell anything. */
const MAX_FILES_PER_NAME = 25;
const DEFINING_WORD = /\b(def|func|fn|function|class|struct|interface|type|enum|define|const|static|private|public)\b/;

/** What a judge needs to check a point: the diff, the code around its place, and other uses of the names in both. */
export async function codeForPoint(text: string, place: CodeLocation | undefined, code: ChangedCode): Promise<string> {
  const names = namesIn(text);
  const files = parseDiff(code.diff);
  const parts = [
    `The files that the change touches:\n${quoted("files", listFiles(files))}`,
    `The diff, or its most relevant parts:\n${quoted("diff", relevantHunks(files, place, names))}`,
  ];
  if (!code.files) return parts.join("\n\n");

  const tree = await Tree.read(code.files.tree, code.files.options);
  const linesOf = async (path: string) => (tree.has(path) ? (await tree.text(path)).split("\n") : []);
  const shown: CodeLocation[] = [];
  if (place) {
    const lines = await linesOf(place.path);
    const around = widen(place, lines);
    shown.push(...topBefore(around, lines), around);
    const file = shown.map((part) => numbered(part, lines)).join("\n\n");
    if (lines.length > 0) parts.push(`The file after the change:\n${quoted("code", file)}`);
    names.push(...namesCalled(place, lines));
  }

  const excerpts: string[] = [];
  const sought = [...new Set(names)].slice(0, MAX_NAMES);
  for (const mention of await mentionsOf(sought, code.files, shown, place)) {
    if (shown.some((other) => holds(other, mention.path, mention.line))) continue;
    const { path, line, isDefinition } = mention;
    const excerpt = { path, startLine: Math.max(1, line - 3), endLine: line + (isDefinition ? 22 : 4) };
    shown.push(excerpt);
    excerpts.push(numbered(excerpt, await linesOf(path)));
  }
  const fitting = within(BUDGET.mentions, excerpts).join("\n\n");
  if (fitting)
    parts.push(`Some other places that have the names in the point or its lines:\n${quoted("code", fitting)}`);
  return parts.join("\n\n");
}

/** The words that look like names in code: those in backticks, and those with an inner capital or underscore. */
function namesIn(text: string): string[] {
  const prose = text.replace(/```[\s\S]*?```/g, "").replace(/^\S+:\d+(-\d+)?: /, "");
  const inBackticks = (prose.match(/`[^`\n]+`/g) ?? []).flatMap((span) => span.match(/[A-Za-z_]\w{3,}/g) ?? []);
  const compound = (prose.match(/\w+/g) ?? []).filter((word) => /[a-z][A-Z]|[A-Za-z]_[A-Za-z]/.test(word));
  return [...new Set([...compound, ...inBackticks])].slice(0, MAX_NAMES);
}

/** What the lines at a place call. A point often rests on what such a function does, without naming it. */
function namesCalled({ startLine, endLine }: CodeLocation, lines: string[]): string[] {
  const pointedAt = lines.slice(Math.max(0, startLine - 1), endLine);
  return pointedAt.flatMap((line) => line.slice(0, MAX_LINE_LENGTH).match(/\b[A-Za-z_]\w{3,}(?=\()/g) ?? []);
}

/** The diff may be cut, and this still tells whether the change has a test, a migration or a page of docs. */
function listFiles(files: FileDiff[]): string {
  const listed = within(BUDGET.paths, files.map(fileHeading));
  const more = files.length - listed.length;
  return [...listed, ...(more > 0 ? [`(Files not listed: ${more}.)`] : [])].join("\n");
}

/** The hunks at the point's place come first, then those that have its names, then the rest. */
function relevantHunks(files: FileDiff[], place: CodeLocation | undefined, names: string[]): string {
  const hunks = files.flatMap((file) => piecesOf(file));
  const rankOf = ({ path, line, text }: (typeof hunks)[number]) => {
    const named = names.filter((name) => text.includes(name)).length;
    if (path !== place?.path) return named;
    const gap = Math.abs(line - place.startLine);
    return named + 0.5 + (gap <= PIECE_LINES ? 2 * MAX_NAMES : 1 / gap);
  };
  const ranked = hunks.toSorted((a, b) => rankOf(b) - rankOf(a)).map(({ text }) => text);
  const kept = new Set(within(BUDGET.diff, ranked));
  return hunks.flatMap(({ text }) => (kept.has(text) ? text : [])).join("\n");
}

const PIECE_LINES = 40;

/** A file's hunks, with the long ones cut into pieces so that a part of one can be shown. */
function piecesOf(file: FileDiff): { path: string; line: number; text: string }[] {
  return file.hunks.flatMap((hunk) => {
    const lines = numberedLines(hunk).map((line) => line.slice(0, MAX_LINE_LENGTH));
    return Array.from({ length: Math.ceil(lines.length / PIECE_LINES) }, (_, index) => {
      const start = index * PIECE_LINES;
      const linesBefore = hunk.lines.slice(0, start).filter((line) => !line.startsWith("-")).length;
      const text = [fileHeading(file), ...lines.slice(start, start + PIECE_LINES)].join("\n");
      return { path: file.path, line: hunk.newStart + linesBefore, text };
    });
  });
}

/** Grows a place in both directions until it fills the budget. */
function widen({ path, startLine }: CodeLocation, lines: string[]): CodeLocation {
  const cost = (line: number) => costOf(lines[line - 1]);
  let first = Math.max(1, Math.min(startLine, lines.length));
  let last = first;
  let size = 0;
  while (size < BUDGET.file && (first > 1 || last < lines.length)) {
    if (first > 1) size += cost(--first);
    if (last < lines.length) size += cost(++last);
  }
  return { path, startLine: first, endLine: last };
}

/** The top of the file, where its imports and constants are, unless `around` starts there. */
function topBefore({ path, startLine }: CodeLocation, lines: string[]): CodeLocation[] {
  let count = 0;
  let size = 0;
  while (size < BUDGET.top && count < startLine - 1) size += costOf(lines[count++]);
  return count > 0 ? [{ path, startLine: 1, endLine: count }] : [];
}

/** The characters that a line takes with its number. */
function costOf(line = ""): number {
  return Math.min(MAX_LINE_LENGTH, line.length) + 6;
}

function numbered({ path, startLine, endLine }: CodeLocation, lines: string[]): string {
  const shown = lines.slice(startLine - 1, endLine).map((line) => line.slice(0, MAX_LINE_LENGTH).toWellFormed());
  return [`File ${path}`, ...shown.map((line, index) => `${startLine + index} ${line}`)].join("\n");
}

interface Mention {
  path: string;
  line: number;
  isDefinition: boolean;
}

/** The best mentions of each name outside what is `shown`. Each name has its first before any has its second. */
async function mentionsOf(
  names: string[],
  { options, tree }: NonNullable<ChangedCode["files"]>,
  shown: CodeLocation[],
  place: CodeLocation | undefined,
): Promise<Mention[]> {
  if (names.length === 0) return [];
  const search = ["grep", "-z", "-n", "-w", "-I", "-F", "--no-color", "--no-column", "-f", "-", tree];
  const { stdout } = await tryGit(search, { ...options, input: names.join("\n") });
  const hits = stdout
    .toString()
    .split("\n")
    .flatMap((row) => {
      const [name = "", line, text] = row.split("\0");
      return text && text.length <= MAX_LINE_LENGTH
        ? { path: name.slice(tree.length + 1), line: Number(line), text }
        : [];
    });
  const rankOf = ({ path, isDefinition }: Mention) => 2 * Number(isDefinition) + Number(path === place?.path);
  const byName = names.map((name) => {
    const word = new RegExp(`\\b${name}\\b`);
    const own = hits.filter(({ text }) => word.test(text));
    if (new Set(own.map(({ path }) => path)).size > MAX_FILES_PER_NAME) return [];
    return own
      .filter(({ path, line }) => !shown.some((other) => holds(other, path, line)))
      .map(({ path, line, text }) => {
        const before = text.slice(0, text.search(word));
        return { path, line, isDefinition: DEFINING_WORD.test(before) && !before.includes("=") };
      })
      .sort((a, b) => rankOf(b) - rankOf(a));
  });
  return Array.from({ length: MENTIONS_PER_NAME }, (_, turn) => byName.flatMap((own) => own[turn] ?? [])).flat();
}

function holds({ path, startLine, endLine }: CodeLocation, file: string, line: number): boolean {
  return path === file && startLine <= line && line <= endLine;
}

/** The texts, in their order, that fit into a budget together. */
function within(budget: number, texts: string[]): string[] {
  let left = budget;
  return texts.filter(({ length }) => {
    if (length > left) return false;
    left -= length;
    return true;
  });
}
