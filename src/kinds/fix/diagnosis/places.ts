import { declaredNames } from "../../../repository/code/declared-names.ts";
import { isCode } from "../../../repository/code/normalize.ts";
import { editsIn } from "../../../repository/diffs/hunks.ts";
import type { FileDiff } from "../../../repository/diffs/parse-diff.ts";

/** About the length of a long function. */
const NEAR_LINES = 60;
const IMPORT_OR_BLANK = /^\s*(import\b|from \S+ import\b|use \S+;|#include\b|$)/;

export function sharesFile(submitted: FileDiff[], reference: FileDiff[]): boolean {
  return substanceOf(reference).some((real) => submitted.some((own) => own.oldPath === real.oldPath));
}

/** Whether a patch works where the real fix does: near one of its edits, or on a function or type that it adds. */
export function editsNear(submitted: FileDiff[], reference: FileDiff[]): boolean {
  const real = substanceOf(reference);
  const added = new Set(real.flatMap(namesAddedIn));
  if (submitted.flatMap(namesAddedIn).some((name) => added.has(name))) return true;
  return real.some((file) => {
    const own = submitted.filter(({ oldPath }) => oldPath === file.oldPath).flatMap(spansIn);
    return spansIn(file).some(({ start, end }) =>
      own.some((span) => span.start <= end + NEAR_LINES && start <= span.end + NEAR_LINES),
    );
  });
}

/** A shared changelog says nothing of the place, unless the real fix has no code. */
function substanceOf(files: FileDiff[]): FileDiff[] {
  const code = files.filter(({ path }) => isCode(path));
  return code.length > 0 ? code : files;
}

/** The old lines that a file's edits cover. Imports are at the top wherever the work is, so they count only alone. */
function spansIn({ hunks }: FileDiff): { start: number; end: number }[] {
  const all = editsIn(hunks);
  const others = all.filter(
    ({ added, removed }) => ![...added, ...removed].every((line) => IMPORT_OR_BLANK.test(line)),
  );
  const edits = others.length > 0 ? others : all;
  return edits.map(({ oldLine, removed }) => ({ start: oldLine, end: oldLine + removed.length }));
}

function namesAddedIn({ hunks }: FileDiff): string[] {
  const edits = editsIn(hunks);
  const old = declaredNames(edits.flatMap(({ removed }) => removed));
  // Any class may have a method such as `__init__`.
  return declaredNames(edits.flatMap(({ added }) => added)).filter((name) => !old.includes(name) && !/^__/.test(name));
}
