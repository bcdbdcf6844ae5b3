import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { CommitId } from "../../../common/hash.ts";
import { elementAt } from "../../../repository/code/graph/element.ts";
import { BlobRecord } from "../../../repository/code/index/blob-record.ts";
import { CodeFile } from "../../../repository/code/index/code-file.ts";
import { indexBlob } from "../../../repository/code/index/index-blob.ts";
import { classifyEdits } from "../../../repository/diffs/code-edits.ts";
import { fileText, readDiff } from "../../../repository/diffs/read-diff.ts";
import type { Step } from "../../kind.ts";

const Input = z.object({ change: CommitId, base: CommitId, paths: z.array(z.string()) });

/**
 * `name` is null for what stands outside of any function. `added` is the essence of each added line, and `newWords`
 * are the words and operators of those lines that the lines which they replace did not have.
 */
const TouchedDefinitions = z.array(
  z.object({
    path: z.string(),
    name: z.string().nullable(),
    added: z.array(z.string()),
    newWords: z.array(z.string()),
  }),
);
export type TouchedDefinitions = z.infer<typeof TouchedDefinitions>;

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}_$]+|[-+*/%<>!&|]+/gu) ?? [];

/** The functions in which a change did more than move text about. */
export const touchedStep: Step<z.infer<typeof Input>, TouchedDefinitions> = {
  name: "touched",
  version: 2,
  input: Input,
  result: TouchedDefinitions,
  async do({ change, base, paths }, { repository: { options } }) {
    const touched: TouchedDefinitions = [];
    for (const diff of await readDiff(options, base, change, { paths, context: 0 })) {
      const { path, after, edits } = await classifyEdits(options, base, change, diff);
      const record = BlobRecord.decode(await indexBlob(path, Buffer.from(await fileText(options, change, path))));
      const file = new CodeFile(path, "", record as BlobRecord);
      const lines = edits
        .filter(({ isCosmetic }) => !isCosmetic)
        .flatMap(({ newLine, added, removed }) =>
          Array.from({ length: added.length || 1 }, (_, index) => ({
            line: newLine + index,
            isAdded: added.length > 0,
            newWords: wordsOf(added[index] ?? "").filter((word) => !wordsOf(removed.join(" ")).includes(word)),
          })),
        )
        .filter(({ line, isAdded }) => !isAdded || after[line])
        .filter(({ line }) => !file.outline.declarations.some(([first, last]) => first <= line && line <= last));
      for (const [name, inFunction] of groupBy(lines, ({ line }) => elementAt(file, line)?.unit?.fullName ?? null))
        touched.push({
          path,
          name,
          added: inFunction.flatMap(({ line, isAdded }) => (isAdded ? (after[line] as string) : [])),
          newWords: inFunction.flatMap(({ newWords }) => newWords),
        });
    }
    return touched;
  },
};
