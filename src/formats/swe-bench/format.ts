import { asRows, type RunLogExporter } from "../exporter.ts";
import type { Format } from "../format.ts";
import { commandLine } from "./command-line.ts";
import { exportInstances } from "./export-instances.ts";
import { repositoryFiles, taskFiles } from "./export-task-repository.ts";
import { officialGrader } from "./grader.ts";
import { sweBenchImporter } from "./import-instance.ts";
import { predictionRows, sweBenchPredictions } from "./predictions.ts";
import { savedLogs } from "./saved-runs.ts";
import { checkLogDestination, writeLogs } from "./write-logs.ts";

const runLogs: RunLogExporter = {
  name: "swe-bench-logs",
  layout: "run-logs",
  holds: "grades",
  noun: "task",
  check: checkLogDestination,
  write: writeLogs,
};

/** SWE-bench, and the sets that follow its columns. */
export const sweBenchFormat: Format = {
  name: "swe-bench",
  title: "SWE-bench",
  kind: "fix",
  importer: sweBenchImporter,
  grader: officialGrader,
  ungradedCountAs: "unresolved",
  predictions: sweBenchPredictions,
  logs: savedLogs,
  exporters: [
    {
      name: "swe-bench",
      layout: "rows",
      holds: "tasks",
      noun: "task",
      switches: ["v5"],
      rows: ({ benchmark, blobs, switches, progress }) =>
        asRows(exportInstances(benchmark, blobs, switches.v5 ?? false, progress)),
    },
    {
      name: "swe-bench-tasks",
      layout: "task-folders",
      holds: "tasks",
      noun: "task",
      switches: ["v5"],
      parent: "tasks",
      taskFiles,
      rootFiles: repositoryFiles,
    },
    {
      name: "swe-bench-predictions",
      layout: "rows",
      holds: "work",
      noun: "prediction",
      rows: ({ attempts, run, blobs }) => asRows(predictionRows(attempts, run?.agent ?? "", blobs)),
    },
    runLogs,
  ],
  runLogs,
  commandLine,
};
