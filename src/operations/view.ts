import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { matchedLabels } from "../benchmarks/curation/match-labels.ts";
import { type WorklistOptions, worklist } from "../benchmarks/curation/worklist.ts";
import type { Context } from "../context/context.ts";
import { UserError } from "../domain/errors.ts";
import type { Label } from "../domain/label.ts";
import type { Merged } from "../domain/merged-labels.ts";
import type { Page, TaskPage, Worklist } from "../report/page.ts";
import type { SharingOptions } from "../reporting/options.ts";
import { htmlOf } from "../reporting/page/html.ts";
import { liveTaskPage, pageOf } from "../reporting/page/page.ts";
import { scratch } from "../system/scratch.ts";
import { importLabels } from "./import-labels.ts";
import { addLabel, type NewLabel, type Undo, undoLabel } from "./label.ts";

/** All that a server of the live page needs. */
export interface Viewer {
  html(): string;
  /** Differs whenever the store has changed. */
  revision(): string;
  page(): Promise<Page>;
  task(benchmark: string, id: string): Promise<TaskPage>;
  /** A task without its attempts, which would show whose an anonymous submission is. */
  blindTask(benchmark: string, id: string): Promise<TaskPage>;
  blob(hash: string): Promise<Buffer>;
  worklist(benchmark: string, options: WorklistOptions): Promise<Worklist>;
  /** `id` is what `undo` takes. */
  label(benchmark: string, label: NewLabel): Label & { id: string };
  undo(benchmark: string, undo: Undo): Label;
  labels(benchmark: string): Label[];
  /** Errors call the file by `name`. */
  mergeLabels(benchmark: string, file: Uint8Array, name?: string): Promise<Merged>;
}

export function viewerOf(context: Context, names: string[], options: SharingOptions): Viewer {
  if (options.keys === false || options.transcripts === false)
    throw new UserError("wrong-usage", "The live page cannot leave out keys or transcripts.", "Render a file instead.");
  // The page knows a benchmark by its name alone, although an earlier version may have been asked for.
  const versionedName = (name: string) => names.find((requested) => context.benchmark(requested).name === name) ?? name;
  let shown: string[] = [];
  return {
    html: () => htmlOf(),
    revision: () => context.store.revision(),
    async page() {
      const { page } = await pageOf(context, names, options, shown);
      shown = page.report.benchmarks.map(({ name }) => name);
      return page;
    },
    task: (benchmark, id) => liveTaskPage(context, versionedName(benchmark), id, options),
    blindTask: async (benchmark, id) => ({
      ...(await liveTaskPage(context, versionedName(benchmark), id)),
      attempts: [],
    }),
    blob: (hash) => context.store.blobs.get(hash),
    worklist: (benchmark, wanted) => worklist(context, versionedName(benchmark), wanted),
    label(benchmark, input) {
      const { id, label } = addLabel(context, versionedName(benchmark), input);
      return { ...label, id };
    },
    undo: (benchmark, undo) => undoLabel(context, versionedName(benchmark), undo),
    labels: (benchmark) => matchedLabels(context, context.benchmark(benchmark)).map(({ label }) => label),
    async mergeLabels(benchmark, file, name = "The file") {
      await using folder = await scratch();
      const path = join(folder.path, "labels.jsonl");
      await writeFile(path, file);
      return await importLabels(context, versionedName(benchmark), path).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        throw new UserError(error.code, error.message.split(path).join(name), error.next);
      });
    },
  };
}
