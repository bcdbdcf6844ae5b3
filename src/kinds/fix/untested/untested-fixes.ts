import type { Change } from "../../../domain/change.ts";
import { isInScope, runnable, sidesMatcher } from "../../../execution/validation/tested-changes.ts";
import { isProductCode } from "../../../repository/code/product-code.ts";
import { classifyChange } from "../../../repository/history/bug-fix.ts";
import { subjectOf } from "../../../repository/history/names.ts";
import type { HistorySource } from "../../source.ts";

const CODE = /\.(py|[cm]?[jt]sx?|go|rs|java|kt)$/;
/** A larger change does more than one test would pin down. */
const MAX_FILES = 10;

/** The changes whose subject says that they fix a bug in code, and that touch no test and no sample. */
export function untestedFixes({ history, settings }: HistorySource, toSamples: Set<Change>) {
  const sidesOf = sidesMatcher(settings);
  const isCode = (path: string) => isInScope(path, settings.paths) && CODE.test(path) && isProductCode(path);
  return runnable(
    history.changes.filter(
      (change) =>
        change.paths.length <= MAX_FILES &&
        change.paths.some(isCode) &&
        !sidesOf(change).tests &&
        !toSamples.has(change) &&
        classifyChange(subjectOf(change)) === "fix",
    ),
    settings,
  );
}
