import { memo } from "../../../common/memo.ts";
import { linesIn } from "../../../repository/code/index/index-blob.ts";
import type { Tree } from "../../../repository/trees/tree.ts";
import { decodeBlob } from "../../../system/decode-text.ts";

/** A place that an answer names. */
export interface Citation {
  /** As it is written. */
  path: string;
  lines?: [first: number, last: number];
  /** From `path::Name`. */
  name?: string;
}

export interface CheckedCitation extends Citation {
  /** The files that it can mean. */
  files: string[];
  /** Why it is not real, if it is not. */
  flaw?: string;
}

const CODE_EXTENSIONS = "pyi?|pyx|[cm]?[jt]s|[jt]sx|go|rs|java|kt|scala|swift|[ch]|cc|[ch]pp|[ch]xx|hh|cs|rb|rake|php";
const OTHER_EXTENSIONS =
  "sh|sql|vue|svelte|lua|exs?|mdx?|rst|txt|toml|ya?ml|json|cfg|ini|xml|html|s?css|proto|mod|gradle";
const SEGMENT = String.raw`(?:[\p{L}\p{N}_@+.$-]|\[[\w.-]+\]|\([\w-]+\)(?=/))+`;
const PATH_START = String.raw`(?<![\p{L}\p{N}_@+.$/\\-])[/\\]?`;
const FOLDERS = String.raw`(?:${SEGMENT}[/\\]){0,30}`;
const FILE_NAME = String.raw`${SEGMENT}\.(?:${CODE_EXTENSIONS}|${OTHER_EXTENSIONS})`;
/** A path, which a call or a further member does not follow. */
export const PATH = String.raw`${PATH_START}${FOLDERS}${FILE_NAME}(?![\w(/]|\.\w)`;
export const RANGE = String.raw`L?(\d{1,9})(?:\s?(?:[-–—]|to )\s?L?(\d{1,9}))?`;

/** `lines 3-5 of` */
const LINES_BEFORE = String.raw`\blines? ${RANGE} (?:of|in) [*\x60]*`;
/** A code fence that starts with `3:5:`. */
const LINES_IN_FENCE = String.raw`\x60{3}(\d+):(\d+):`;
const LINE_WORD = String.raw`[,:]? \(?(?:(?:(?:at|on|around) )?[Ll]ines? |(?=L\d))`;
/** `:3-5`, `#L3`, `: 3`, `, at line 3` */
const LINES_AFTER = String.raw`(?:[*\x60]*(?:[:#]|: (?=[\d–-]+(?! ?[\w–-]))|${LINE_WORD}))${RANGE}`;
/** `, 8, 10-12` */
const FURTHER_RANGES = String.raw`((?:, ?L?\d{1,9}(?:[-–—]L?\d{1,9})?(?! ?[\w–—-])){0,20})`;
/** `::Parser.parse` */
const NAME_AFTER = String.raw`::([\w$#.]*\w)`;
const CITATION = new RegExp(
  `(?:${LINES_BEFORE}|${LINES_IN_FENCE})?(${PATH})(?:${LINES_AFTER}${FURTHER_RANGES}|${NAME_AFTER})?`,
  "gu",
);
const LINES_OF_PATH = new RegExp(String.raw`\blines? ${RANGE} (?:of|in) (\x60?)(${PATH})\3`, "giu");
const PATH_WITH_LINES = new RegExp(
  String.raw`(\x60?)(${PATH})\1,? (\()?(?:(?:at|on|around) )?lines? ${RANGE}(\)?)`,
  "giu",
);
const MAX_WORD_LENGTH = 400;
const MAX_CITATIONS = 500;

/** Removes URLs, and runs of text that are too long to be a path. */
export function withoutLinks(text: string): string {
  return text.replace(/\S+/g, (word) =>
    word.length > MAX_WORD_LENGTH ? "" : word.replace(/\b[a-z]+:\/\/[^)>]+/g, ""),
  );
}

/** Writes "line 3 of a.py" and "a.py (line 3)" as `a.py:3`. */
export function withPlainLines(text: string): string {
  const plain = (path: string, first: string, last?: string) => `${path}:${first}${last ? `-${last}` : ""}`;
  return text
    .replace(LINES_OF_PATH, (_, first, last, _tick, path) => plain(path, first, last))
    .replace(PATH_WITH_LINES, (_, _tick, path, opening = "", first, last, closing) => {
      const rest = opening && closing ? "" : closing || (opening && " (");
      return plain(path, first, last) + rest;
    });
}

/** The distinct citations in an answer. A line number with no path beside it is no citation. */
export function citationsIn(answer: string): Citation[] {
  const found = new Map<string, Citation>();
  for (const match of withoutLinks(answer).matchAll(CITATION)) {
    const [, beforeFirst, beforeLast, fenceFirst, fenceLast, path = "", afterFirst, afterLast, further = "", name] =
      match;
    const ranges = [
      [afterFirst, afterLast],
      [fenceFirst, fenceLast],
      [beforeFirst, beforeLast],
    ];
    const main = ranges.find(([first]) => first) ?? [];
    const more = [...further.matchAll(new RegExp(RANGE, "g"))].map((range) => range.slice(1));
    for (const [first, last] of [main, ...more]) {
      const citation: Citation = {
        path: path.replaceAll("\\", "/"),
        ...(first && { lines: [Number(first), Number(last ?? first)] }),
        ...(name && { name }),
      };
      found.set(JSON.stringify(citation), citation);
    }
  }
  return [...found.values()].slice(0, MAX_CITATIONS);
}

/** Whether a written path can mean this file: as its end, or with the place of a checkout before it. */
export function canMean(written: string, file: string): boolean {
  const bare = written.replace(/^(\.{0,2}\/)+/, "");
  const isFromOutside =
    /^(\.\.)?\//.test(written) || (file.includes("/") && /^[^/]+\/$/.test(bare.slice(0, -file.length)));
  return `/${file}`.endsWith(`/${bare}`) || (isFromOutside && bare.endsWith(`/${file}`));
}

/** A bare name with no lines that is no file's is left out: it is as likely `Node.js`, or an example. */
export async function checkCitations(citations: Citation[], tree: Tree): Promise<CheckedCitation[]> {
  const texts = new Map<string, Promise<string>>();
  const checked: CheckedCitation[] = [];
  for (const citation of citations) {
    const { path, lines, name } = citation;
    const bare = path.replace(/^\.\//, "");
    const near = tree.paths.filter((file) => canMean(path, file));
    // `app.py` may well mean one further in, although the root has one too.
    const files = tree.has(bare) ? [bare, ...(bare.includes("/") ? [] : near.filter((file) => file !== bare))] : near;
    if (files.length === 0 && !bare.includes("/") && !lines && !name) continue;
    const flaws: (string | undefined)[] = [];
    for (const file of files.slice(0, 20)) {
      const text =
        lines || name ? await memo(texts, file, async () => decodeBlob((await tree.bytes(file)) as Buffer)) : "";
      flaws.push(flawIn(citation, text));
    }
    const fitting = files.filter((_, index) => flaws[index] === undefined);
    let flaw = flaws.includes(undefined) ? undefined : flaws[0];
    if (files.length === 0) flaw = "There is no such file.";
    checked.push({ ...citation, files: flaw ? files : fitting, ...(flaw && { flaw }) });
  }
  return checked;
}

function flawIn({ lines, name }: Citation, text: string): string | undefined {
  // What comes before the holder may be a module or a namespace, which the file need not name.
  const parts = name
    ?.split(/[.#]+/)
    .slice(-2)
    .filter((part, index, all) => index === all.length - 1 || /^[A-Z]/.test(part));
  const absent = parts?.find((part) => !text.split(/[^\w$]+/).includes(part));
  if (absent) return `The file has no ${absent}.`;
  const count = linesIn(text).length;
  // Editors show one more line after the last line feed.
  const isInside = !lines || (lines[0] >= 1 && lines[0] <= Math.min(count, lines[1]) && lines[1] <= count + 1);
  return isInside ? undefined : `The file has lines 1 to ${count}.`;
}

export function citationText({ path, lines, name }: Citation): string {
  if (name) return `${path}::${name}`;
  return lines ? `${path}:${[...new Set(lines)].join("-")}` : path;
}
