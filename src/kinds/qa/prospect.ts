import { count } from "../../common/words.ts";
import { isInScope } from "../../execution/validation/tested-changes.ts";
import { isCode } from "../../repository/code/normalize.ts";
import { testFileMatcher } from "../../repository/history/test-files.ts";
import type { HistorySource } from "../source.ts";
import type { Prospect } from "../surveyor.ts";
import { DEFAULT_LIMIT } from "./candidates.ts";

export function qaProspect({ settings }: HistorySource, paths: string[]): Prospect {
  const isTest = testFileMatcher(settings.tests);
  const { length: files } = paths.filter((path) => isInScope(path, settings.paths) && isCode(path) && !isTest(path));
  return { tasks: files > 0 ? DEFAULT_LIMIT : 0, text: `${count(files, "source file")} to ask questions about` };
}
