import { mean } from "../../domain/metric.ts";
import type { Table } from "../../domain/table.ts";
import type { Task } from "../../domain/task.ts";
import { languageShares, sharesTable, spreadTable } from "../../report/profile.ts";
import { languageName } from "../../repository/code/languages/languages.ts";
import { isTwin, type ReviewKey } from "./key.ts";
import { dateAuc, sizeAuc } from "./mining/pair-up.ts";

export function profile(tasks: Task<ReviewKey>[]): Table[] {
  const real = tasks.filter(({ key }) => !isTwin(key));
  const keys = real.map(({ key }) => key);
  const partnered = new Set(tasks.map(({ partnerOf }) => partnerOf));
  // A faulty change that has only its twin is balanced by that, which has the same date.
  const dated = real.filter(({ change, pair }) => pair === undefined || partnered.has(change));
  const datedFaulty = dated.filter(({ key }) => key.findings.length > 0);
  const datedClean = dated.filter(({ key }) => key.findings.length === 0);
  const faulty = keys.filter(({ findings }) => findings.length > 0);
  const clean = keys.filter(({ findings }) => findings.length === 0);
  const types = faulty.flatMap(({ findings }) => findings.flatMap(({ type }) => type ?? []));
  return [
    spreadTable("Each change", {
      "findings, if faulty": faulty.map(({ findings }) => findings.length),
      "lines, if faulty": faulty.map(({ lines }) => lines),
      "lines, if clean": clean.map(({ lines }) => lines),
      "files, if faulty": faulty.map(({ paths }) => paths.length),
      "files, if clean": clean.map(({ paths }) => paths.length),
    }),
    sharesTable("Balance", [
      ["changes that are faulty", mean(keys.map(({ findings }) => Number(findings.length > 0)))],
      ["typed findings that are functional", mean(types.map((type) => Number(type.startsWith("F"))))],
      [
        "pairs in which the faulty change is the larger (50% is balanced)",
        faulty.length * clean.length > 0 ? sizeAuc(faulty, clean) : null,
      ],
      [
        "pairs in which the faulty change is the later (50% is balanced)",
        datedFaulty.length * datedClean.length > 0 ? dateAuc(datedFaulty, datedClean) : null,
      ],
      ["faulty changes that have a repaired twin", mean(faulty.map(({ twinned }) => Number(twinned !== undefined)))],
      ...languageShares(
        keys.map(({ paths }) => paths),
        languageName,
      ),
    ]),
  ];
}
