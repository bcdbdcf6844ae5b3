import type { Tree } from "../trees/tree.ts";

/** Patches are handled as one character for each byte, so that no encoding is disturbed. */
interface Hunk {
  header: string;
  lines: string[];
  /** How many more lines of the old and the new file its header announces. */
  remaining: [number, number];
}

interface FilePatch {
  header: string[];
  hunks: Hunk[];
  /** A binary patch, which is kept as it is. */
  rest: string[];
}

export interface RepairedPatch {
  patch: Buffer;
  repairs: string[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const MODE_HEADER = /(old|new|deleted file|new file) mode /.source;
const RENAME_HEADER = /(dis)?similarity |(rename|copy) (from|to) /.source;
const HEADER = new RegExp(`^(--- |\\+\\+\\+ |index |${MODE_HEADER}|${RENAME_HEADER}|Binary files )`);

export function looksLikePatch(text: string): boolean {
  return /^(diff --git |--- .*\r?\n\+\+\+ .*\r?\n@@)/m.test(text);
}

/** Repairs the usual damage that people and models do to a patch, and names each repair. `tree` is what it applies to. */
export async function repairPatch(submitted: Buffer, tree: Tree): Promise<RepairedPatch> {
  const repairs = new Set<string>();
  const text = submitted.toString("latin1").replace(/^\xEF\xBB\xBF/, "");
  if (text.length < submitted.length) repairs.add("removed a byte order mark");
  if (!text.endsWith("\n")) repairs.add("added the final newline");
  let lines = text.replace(/\n$/, "").split("\n");
  // Git ends its own lines with LF even in a patch to a CRLF file, so CR here means that the whole was converted.
  if (lines.find((line) => /^(diff --git |--- )/.test(line))?.endsWith("\r")) {
    lines = lines.map((line) => line.replace(/\r$/, ""));
    repairs.add("changed line ends");
  }

  const files = parseFiles(lines, repairs);
  for (const file of files) {
    addPrefixes(file, tree, repairs);
    await matchLineEnds(file, tree, repairs);
    for (const hunk of file.hunks) recount(hunk, repairs);
  }
  const repaired = files.flatMap(({ header, hunks, rest }) => [
    ...header,
    ...hunks.flatMap((hunk) => [hunk.header, ...hunk.lines]),
    ...rest,
  ]);
  return { patch: Buffer.from(`${repaired.join("\n")}\n`, "latin1"), repairs: [...repairs] };
}

function parseFiles(lines: string[], repairs: Set<string>): FilePatch[] {
  const files: FilePatch[] = [];
  let file: FilePatch | undefined;
  let hunk: Hunk | undefined;
  for (const [index, line] of lines.entries()) {
    // A removed line may itself start with "-- ", and an added one with "++ ", so a hunk must follow too.
    const startsPlain =
      line.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ") && lines[index + 2]?.startsWith("@@");
    const isEndOfHunk = hunk?.remaining.every((count) => count === 1);
    const startsFile = startsPlain && !isEndOfHunk && (!file || file.hunks.length > 0);
    if (line.startsWith("diff --git ") || startsFile) {
      file = { header: [line], hunks: [], rest: [] };
      hunk = undefined;
      files.push(file);
    } else if (file && belongsToBinaryPatch(file, line)) {
      file.rest.push(line);
    } else if (file && line.startsWith("@@")) {
      hunk = { header: line, lines: [], remaining: declaredCounts(line) };
      file.hunks.push(hunk);
    } else if (hunk && belongsToHunk(hunk, lines, index)) {
      hunk.lines.push(line);
      if (!/^[+\\]/.test(line)) hunk.remaining[0]--;
      if (!/^[-\\]/.test(line)) hunk.remaining[1]--;
    } else if (file && file.hunks.length === 0 && HEADER.test(line)) file.header.push(line);
    else {
      if (line.trim() !== "") repairs.add("removed text around the patch");
      hunk = undefined;
    }
  }
  return files;
}

function belongsToBinaryPatch(file: FilePatch, line: string): boolean {
  const hasStarted = file.rest.length > 0 || line === "GIT binary patch";
  return hasStarted && /^([A-Za-z]\S{5,}|(literal|delta) \d+|GIT.*|)$/.test(line);
}

function belongsToHunk(hunk: Hunk, lines: string[], index: number): boolean {
  const line = lines[index] as string;
  if (!/^([-+ \\]|\r?$)/.test(line)) return false;
  // A blank line, or the "-- " before a mail's signature, may end a hunk that has all its lines.
  const mayEndHunk = !expectsMoreLines(hunk) && /^(-- )?\r?$/.test(line);
  return !mayEndHunk || editsFollow(lines, index);
}

/** Whether edits follow a blank line directly. If not, the blank line ends the hunk, and prose may come next. */
function editsFollow(lines: string[], index: number): boolean {
  const next = lines.slice(index + 1, index + 5).find((line) => line.trim() !== "") ?? "";
  return lines[index]?.trim() === "" && /^( |[-+](?!-- |\+\+ | \p{Lu}))/u.test(next);
}

function actualCounts({ lines }: Hunk): [number, number] {
  const without = (marks: string) => lines.filter((line) => !marks.includes(line[0] ?? " ")).length;
  return [without("+\\"), without("-\\")];
}

function declaredCounts(header: string): [number, number] {
  const [, , before = "1", , after = "1"] = HUNK.exec(header) ?? [];
  return [Number(before), Number(after)];
}

function expectsMoreLines({ remaining }: Hunk): boolean {
  return remaining.some((lines) => lines > 0);
}

function recount(hunk: Hunk, repairs: Set<string>): void {
  const match = HUNK.exec(hunk.header);
  if (match && `${actualCounts(hunk)}` === `${declaredCounts(hunk.header)}`) return;
  while (hunk.lines.at(-1)?.replace("\r", "") === "") hunk.lines.pop();
  const [before, after] = actualCounts(hunk);
  hunk.header = `@@ -${match?.[1] ?? 2},${before} +${match?.[3] ?? 2},${after} @@`;
  repairs.add("corrected hunk counts");
}

function pathIn({ header }: FilePatch, mark: "---" | "+++"): string | undefined {
  const name = header
    .find((line) => line.startsWith(`${mark} `))
    ?.slice(4)
    .replace(/\t.*/, "");
  return name === undefined || name === "/dev/null" ? undefined : Buffer.from(name, "latin1").toString();
}

function addPrefixes(file: FilePatch, tree: Tree, repairs: Set<string>): void {
  const declaredFrom = pathIn(file, "---");
  const to = pathIn(file, "+++");
  // `diff -u file.orig file` names a copy that only its author has.
  const from =
    declaredFrom && to && !tree.has(declaredFrom) && tree.has(to) && !to.startsWith("b/") ? to : declaredFrom;
  const lacksPrefixes =
    from === undefined
      ? to !== undefined && !/^"?b\//.test(to)
      : tree.has(from.replace(/^\.\//, "")) && !(from.startsWith("a/") && to?.startsWith("b/"));
  if (!lacksPrefixes) return;
  const name = Buffer.from((to ?? from ?? "").replace(/^\.\//, "")).toString("latin1");
  const old = Buffer.from((from ?? to ?? "").replace(/^\.\//, "")).toString("latin1");
  file.header = file.header.map((line) => {
    if (line.startsWith("diff --git ")) return `diff --git a/${old} b/${name}`;
    if (line.startsWith("--- ") && from) return `--- a/${old}`;
    return line.startsWith("+++ ") && to ? `+++ b/${name}` : line;
  });
  repairs.add("added the a/ and b/ prefixes");
}

/** Gives the patch the line ends of its file, where the file has one kind throughout and the patch the other. */
async function matchLineEnds(file: FilePatch, tree: Tree, repairs: Set<string>): Promise<void> {
  const content = (await tree.bytes(pathIn(file, "---")?.replace(/^[^/]*\//, "") ?? ""))?.toString("latin1") ?? "";
  const hasCrlf = content.includes("\r\n");
  const hasLf = /(?<!\r)\n/.test(content);
  const isEnded = (lines: string[], index: number) =>
    !lines[index]?.startsWith("\\") && !lines[index + 1]?.startsWith("\\");
  const old = file.hunks.flatMap(({ lines }) =>
    lines.filter((line, index) => !line.startsWith("+") && isEnded(lines, index)),
  );
  if (hasCrlf === hasLf || old.every((line) => line.endsWith("\r") === hasCrlf)) return;
  for (const hunk of file.hunks) {
    hunk.lines = hunk.lines.map((line, index, lines) =>
      isEnded(lines, index) ? (line.replace(/\r$/, "") || " ") + (hasCrlf ? "\r" : "") : line,
    );
  }
  repairs.add("changed line ends");
}
