import type { Block, LineNote } from "../../core/block.ts";
import { mean } from "../../core/metric.ts";
import type { Table } from "../../core/table.ts";
import type { Task } from "../../core/task.ts";
import { languageShares, sharesTable, spreadTable } from "../../report/profile.ts";
import { languageName } from "../../repository/code/languages/languages.ts";
import { readReview } from "./judging/reading/read-review.ts";
import type { Review, ReviewKey } from "./key.ts";
import { typeLabel } from "./types.ts";

const NOWHERE = { path: null, startLine: 0, endLine: 0 };

export const present = {
  reference({ key: { findings } }: Task<ReviewKey>): Block[] {
    if (findings.length === 0) return [{ type: "text", title: "", text: "The change has no known problem." }];
    const notes = findings.flatMap(({ type, summary, places: [first = NOWHERE, ...others] }, index): LineNote[] => [
      { ...first, text: `Problem ${index + 1}${type ? ` (${typeLabel(type)})` : ""}: ${summary}` },
      ...others.map((place) => ({ ...place, text: `Problem ${index + 1}, here too.` })),
    ]);
    const mendings = findings.flatMap(({ mended }, index): Block[] =>
      mended?.snippet ? [{ type: "diff", title: `How problem ${index + 1} was mended`, text: mended.snippet }] : [],
    );
    return [{ type: "notes", title: "Known problems", notes }, ...mendings];
  },

  submission({ key }: Task<ReviewKey>, { review }: Review): Block[] {
    const whole: Block = {
      type: "text",
      title: "The review as it was written",
      text: review?.trim() || "It said nothing.",
    };
    const notes = readReview(review ?? "", key.paths).remarks.map(({ place, text }) => ({
      ...(place ?? NOWHERE),
      text,
    }));
    return notes.some(({ path }) => path) ? [{ type: "notes", title: "Its findings", notes }, whole] : [whole];
  },
};

export function profile(tasks: Task<ReviewKey>[]): Table[] {
  const keys = tasks.map(({ key }) => key);
  const [faulty, clean] = [
    keys.filter(({ findings }) => findings.length > 0),
    keys.filter(({ findings }) => findings.length === 0),
  ];
  const types = faulty.flatMap(({ findings }) => findings.flatMap(({ type }) => type ?? []));
  const isLarger = faulty.flatMap(
    ({ lines }) => mean(clean.map((other) => (1 + Math.sign(lines - other.lines)) / 2)) ?? [],
  );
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
      ["pairs in which the faulty change is the larger (50% is balanced)", mean(isLarger)],
      ...languageShares(
        keys.map(({ paths }) => paths),
        languageName,
      ),
    ]),
  ];
}
