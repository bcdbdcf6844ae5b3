import { memo } from "../../common/memo.ts";
import { affectsBehaviour, isCode } from "../code/normalize.ts";
import { classifyEdits, type EditedFile } from "../diffs/code-edits.ts";
import { lineAfter, reversed } from "../diffs/hunks.ts";
import { fileText, readDiff } from "../diffs/read-diff.ts";
import type { GitOptions } from "../git.ts";
import { type Blamed, blame } from "./blame.ts";

/** A commit that wrote lines which a fix had to change. */
export interface Suspect {
  commit: string;
  time: number;
  /** `changed`: the fix rewrote or removed them. `beside`: it only added code next to them. */
  basis: "changed" | "beside";
  /** As they stand in that commit. */
  lines: { path: string; line: number }[];
}

const MOST_FILES = 30;
const MOST_LINES = 400;
const DEEPEST = 4;
/** How far from an insertion a line still stands beside it. */
const REACH = 3;

/** SZZ: the commits that may have caused what a fix corrects, the likeliest first. It reads no commit message. */
export async function suspectsOf(
  options: GitOptions,
  base: string,
  fix: string,
  isTest: (path: string) => boolean,
): Promise<Suspect[]> {
  const changed = (await readDiff(options, base, fix, { context: 0 })).filter(({ status }) => status !== "added");
  const source = changed.filter(({ oldPath }) => isCode(oldPath) && !isTest(oldPath));
  const files = source.length > 0 ? source : changed.filter(({ oldPath }) => affectsBehaviour(oldPath));
  const edited: EditedFile[] = [];
  for (const file of files.slice(0, MOST_FILES)) edited.push(await classifyEdits(options, base, fix, file));

  const ignoredRevisions = await fileText(options, base, ".git-blame-ignore-revs");
  const tracer = new Tracer(options, ignoredRevisions.match(/^\w{40,}/gm) ?? []);
  for (const [basis, linesOf] of [
    ["changed", changedLines],
    ["beside", linesBeside],
  ] as const) {
    const suspects = new Map<string, Suspect>();
    for (const file of edited) {
      const lines = linesOf(file).slice(0, MOST_LINES);
      const isShifted = (line: number) =>
        file.edits.some(
          ({ isShift, oldLine, removed }) => isShift && line >= oldLine && line < oldLine + removed.length,
        );
      const unshifted = lines.filter((line) => !isShifted(line));
      const blamed = [
        ...(await tracer.trace(base, file.oldPath, unshifted)),
        // Where the fix is one of indentation, the commit that set the indentation is to blame.
        ...(await tracer.trace(base, file.oldPath, lines.filter(isShifted), true)),
      ];
      for (const { commit, time, path, line } of blamed) {
        memo(suspects, commit, () => ({ commit, time, basis, lines: [] })).lines.push({ path, line });
      }
    }
    if (suspects.size > 0) return [...suspects.values()].sort((a, b) => b.time - a.time);
  }
  return [];
}

const hasCode = (essence = "") => /[\p{L}\p{N}]/u.test(essence);

function changedLines({ before, edits }: EditedFile): number[] {
  return edits
    .flatMap(({ oldLine, removed, isCosmetic }) => (isCosmetic ? [] : removed.map((_, index) => oldLine + index)))
    .filter((line) => hasCode(before[line]));
}

function linesBeside({ before, edits }: EditedFile): number[] {
  return edits.flatMap(({ oldLine, removed, isCosmetic }) => {
    const steps = Array.from({ length: isCosmetic ? 0 : REACH }, (_, index) => index);
    const sides = [steps.map((step) => oldLine - 1 - step), steps.map((step) => oldLine + removed.length + step)];
    return sides.flatMap((side) => side.find((line) => hasCode(before[line])) ?? []);
  });
}

/** Blames lines, and goes on past each commit that only changed their formatting. */
class Tracer {
  private readonly files = new Map<string, Promise<EditedFile | undefined>>();

  constructor(
    private readonly options: GitOptions,
    private readonly ignored: string[],
  ) {}

  async trace(commit: string, path: string, lines: number[], countsWhitespace = false, depth = 0): Promise<Blamed[]> {
    const found: Blamed[] = [];
    const further = new Map<string, { commit: string; path: string; lines: number[] }>();
    for (const blamed of (
      await blame(this.options, commit, path, [...new Set(lines)], { countsWhitespace })
    ).values()) {
      const { previous } = blamed;
      const mayGoFurther = depth < DEEPEST && (!countsWhitespace || this.ignored.includes(blamed.commit));
      const earlier = previous && mayGoFurther && (await this.lineBeforeFormatting(blamed, previous));
      if (previous && earlier)
        memo(further, JSON.stringify(previous), () => ({ ...previous, lines: [] })).lines.push(earlier);
      else found.push(blamed);
    }
    for (const next of further.values())
      found.push(...(await this.trace(next.commit, next.path, next.lines, countsWhitespace, depth + 1)));
    return found;
  }

  /** The line that this one was made from, if the commit changed nothing that it says. */
  private async lineBeforeFormatting({ commit, path, line }: Blamed, previous: NonNullable<Blamed["previous"]>) {
    const file = await memo(this.files, `${commit} ${path}`, async () => {
      const diff = await readDiff(this.options, previous.commit, commit, { context: 0, paths: [previous.path, path] });
      const own = diff.find((file) => file.path === path && file.oldPath === previous.path);
      return own && classifyEdits(this.options, previous.commit, commit, own);
    });
    const edit = file?.edits.find(({ newLine, added }) => line >= newLine && line < newLine + added.length);
    if (!file || !edit || edit.removed.length === 0) return undefined;
    const own = file.after[line] ?? "";
    const old = file.before.slice(edit.oldLine, edit.oldLine + edit.removed.length);
    if (old.includes(own)) return edit.oldLine + old.indexOf(own);
    if (!edit.isCosmetic && !this.ignored.includes(commit)) return undefined;
    const core = own.replace(/[,;]$/, "");
    const similar = old.findIndex((text) => hasCode(text) && (text.includes(core) || own.includes(text)));
    return similar >= 0 ? edit.oldLine + similar : lineAfter(reversed(file.edits), line).line;
  }
}
