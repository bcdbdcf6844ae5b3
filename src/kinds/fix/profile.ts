import type { Extent } from "../../domain/extent.ts";
import type { Table } from "../../domain/table.ts";
import type { Task } from "../../domain/task.ts";
import { languageShares, sharesTable, spreadTable, wordsIn } from "../../report/profile.ts";
import { languageName } from "../../repository/code/languages/languages.ts";
import type { FixKey } from "./key.ts";

export function profile(tasks: Task<FixKey>[], extentOf: (task: Task) => Extent): Table[] {
  const extents = tasks.map(extentOf);
  return [
    spreadTable("Each task", {
      "words in the brief": tasks.map(({ brief }) => wordsIn(brief.prompt)),
      "files of code changed": extents.map(({ paths }) => paths.length),
      "lines of code changed": extents.map(({ size }) => size),
      "tests that must start to pass": tasks.map(({ key }) => key.failToPass.length),
      "pass-to-pass tests": tasks.map(({ key }) => key.passToPass.length),
    }),
    sharesTable(
      "Languages",
      languageShares(
        extents.map(({ paths }) => paths),
        languageName,
      ),
    ),
  ];
}
