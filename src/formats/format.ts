import type { DeclaredFormat, FormatCommandLine } from "../domain/command-line.ts";
import type { Grader, Kind } from "../kinds/kind.ts";
import type { Exporter, RowExporter, RunLogExporter } from "./exporter.ts";
import type { GradedFormat } from "./graded.ts";
import type { Importer } from "./importer.ts";
import type { PredictionFormat } from "./predictions.ts";

/** All that repotrial can do with the files of one outside benchmark or harness. */
export interface Format {
  /** An imported benchmark gets this name unless it is a known set. */
  name: string;
  /** The name in messages, such as `SWE-bench`. */
  title: string;
  /** The kind of task that its files hold. A format without one exports any kind, and reads nothing. */
  kind?: string;

  /** `import`. */
  importer?: Importer;
  /** Grades the tasks that were imported, by their set's own rules. It is added to the graders of the kind. */
  grader?: Grader;
  /** Its leaderboard scores over the whole set, and counts a task that was not graded as this, such as "unresolved". */
  ungradedCountAs?: string;

  /** `grade --predictions`. */
  predictions?: PredictionFormat;
  /** `grade --evaluation`. */
  evaluation?: GradedFormat;
  /** `grade --logs`. */
  logs?: GradedFormat;

  /** The choices that it adds to `export --format`. */
  exporters: Exporter[];
  /** What `--output-file` writes: `work` for `run`, and `grades` for `grade`. */
  outputFile?: { work: RowExporter; grades: RowExporter };
  /** What `grade --run-id` writes. */
  runLogs?: RunLogExporter;

  commandLine?: FormatCommandLine;
}

/** The kind, with the graders of the formats that import its tasks. */
export function withGradersOf(formats: Format[], kind: Kind): Kind {
  const graders = formats.filter((format) => format.kind === kind.name).flatMap(({ grader }) => grader ?? []);
  return { ...kind, graders: [...kind.graders, ...graders] };
}

/** What the command line needs to know of a format. */
export function declareFormat(format: Format): DeclaredFormat {
  const exporters = format.exporters.map(({ name, holds }) => ({ name, holds }));
  return { ...format.commandLine, sets: setNamesOf(format), exporters };
}

/** The names by which `import` takes the format's public sets. */
export function setNamesOf({ name, importer }: Format): string[] {
  const pinned = importer?.official ? [name] : [];
  return [...(importer?.hubSets?.names ?? []), ...pinned];
}
