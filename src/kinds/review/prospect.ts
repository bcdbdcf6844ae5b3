import { count } from "../../common/words.ts";
import { isCode } from "../../repository/code/normalize.ts";
import { classifyChange } from "../../repository/history/bug-fix.ts";
import { subjectOf } from "../../repository/history/names.ts";
import { testFileMatcher } from "../../repository/history/test-files.ts";
import type { HistorySource } from "../source.ts";
import type { Prospect } from "../surveyor.ts";

/** Reading every title of a long history would slow a survey. */
const LATEST_CHANGES = 1000;

/** A bug fix can give a faulty change, and a clean one to go with it. */
export function reviewProspect({ history, settings }: HistorySource): Prospect {
  const isTest = testFileMatcher(settings.tests);
  const { length: fixes } = history.changes
    .slice(-LATEST_CHANGES)
    .filter(({ base, paths }) => base && paths.some((path) => isCode(path) && !isTest(path)))
    .filter((change) => classifyChange(subjectOf(change)) === "fix");
  const among = history.changes.length > LATEST_CHANGES ? ` in the latest ${count(LATEST_CHANGES, "change")}` : "";
  const found = `${fixes} bug ${fixes === 1 ? "fix" : "fixes"}${among}`;
  return { tasks: 2 * fixes, text: `${found}, to trace back to faulty changes` };
}
