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
const BUDGET = { file: 12_000, diff: 10_000, mentions: 6000 };
const MAX_LINE_LENGTH = 240;
const MAX_NAMES = 6;
const MENTIONS_PER_NAME = 4;
/** A name that more files hold is too common to tell anything. */
const MAX_FILES_PER_NAME = 25;
const DEFINING_WORD = /\b(def|func|fn|function|class|struct|interface|type|enum|define|const|static|private|public)\b/;

/** What a judge needs to check a point: the diff, the code around its place, and other uses of the names in it. */
export async function codeForPoint(text: string, place: CodeLocation | undefined, code: ChangedCode): Promise<string> {
  const names = namesIn(text);
  const parts = [`The diff, or its most relevant parts:\n${quoted("diff", relevantHunks(code.diff, place, names))}`];
  if (!code.files) return parts.join("");

  const tree = await Tree.read(code.files.tree, code.files.options);
  const linesOf = async (path: string) => (tree.has(path) ? (await tree.text(path)).split("\n") : []);
  const shown: CodeLocation[] = [];
  if (place) {
    const lines = await linesOf(place.path);
    const around = widen(place, lines);
    shown.push(around);
    if (lines.length > 0) parts.push(`The file after the change:\n${quoted("code", numbered(around, lines))}`);
  }

  const excerpts: string[] = [];
  for (const mention of await mentionsOf(names, code.files, shown, place)) {
    if (shown.some((other) => holds(other, mention.path, mention.line))) continue;
    const { path, line, isDefinition } = mention;
    const excerpt = { path, startLine: Math.max(1, line - 3), endLine: line + (isDefinition ? 22 : 4) };
    shown.push(excerpt);
    excerpts.push(numbered(excerpt, await linesOf(path)));
  }
  const fitting = within(BUDGET.mentions, excerpts).join("\n\n");
  if (fitting) parts.push(`Some other places that have the names in the point:\n${quoted("code", fitting)}`);
  return parts.join("\n\n");
}

/** The words that look like names in code: those in backticks, and those with an inner capital or underscore. */
function namesIn(text: string): string[] {
  const prose = text.replace(/```[\s\S]*?```/g, "").replace(/^\S+:\d+(-\d+)?: /, "");
  const inBackticks = (prose.match(/`[^`\n]+`/g) ?? []).flatMap((span) => span.match(/[A-Za-z_]\w{3,}/g) ?? []);
  const compound = (prose.match(/\w+/g) ?? []).filter((word) => /[a-z][A-Z]|[A-Za-z]_[A-Za-z]/.test(word));
  return [...new Set([...compound, ...inBackticks])].slice(0, MAX_NAMES);
}

/** The hunks at the point's place come first, then those that have its names, then the rest. */
function relevantHunks(diff: string, place: CodeLocation | undefined, names: string[]): string {
  const hunks = parseDiff(diff).flatMap((file) => piecesOf(file));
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
  const cost = (line: number) => Math.min(MAX_LINE_LENGTH, lines[line - 1]?.length ?? 0) + 6;
  let first = Math.max(1, Math.min(startLine, lines.length));
  let last = first;
  let size = 0;
  while (size < BUDGET.file && (first > 1 || last < lines.length)) {
    if (first > 1) size += cost(--first);
    if (last < lines.length) size += cost(++last);
  }
  return { path, startLine: first, endLine: last };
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
