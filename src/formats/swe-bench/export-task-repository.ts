import { stringify } from "yaml";
import { parseJson, textAt } from "../../common/json.ts";
import type { Benchmark } from "../../domain/benchmark.ts";
import type { Task } from "../../domain/task.ts";
import { type Files, type FolderSource, refuseUnrunnable } from "../exporter.ts";
import { environmentOf } from "../image/environment-of.ts";
import { gradingOf, instanceOf } from "./export-instances.ts";
import { asJson } from "./run-files.ts";
import { COLUMN_FILES } from "./task-repository.ts";

/** The official harness reads YAML 1.1, in which a bare date or `no` is not text. */
const asYaml = (value: unknown) => stringify(value, { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN" });

const datasetOf = ({ name }: Benchmark) => `repotrial/${name.replace(/[^\w.-]+/g, "-")}`;

export function repositoryFiles(benchmark: Benchmark): Files {
  return { "sweb.yaml": asYaml({ datasets: [datasetOf(benchmark)], splits: ["test"] }) };
}

/** A task's folder in a task repository of version 5, from which the official harness builds its image. */
export async function taskFiles(task: Task, source: FolderSource): Promise<Files> {
  const { benchmark, blobs } = source;
  const { FAIL_TO_PASS, PASS_TO_PASS, ...row } = await instanceOf(task, benchmark, blobs, true);
  const environment = await environmentOf(task, source);
  if (!row.eval_script) {
    const { script } = await gradingOf(task, blobs);
    throw refuseUnrunnable(task, script ? "is not graded by SWE-bench's rules" : "has no test command");
  }
  const asList = (value: unknown) => (typeof value === "string" ? parseJson(value) : value);
  const metadata = Object.entries(row).filter(([column]) => !(column in COLUMN_FILES));
  return {
    "task.yaml": asYaml({ ...Object.fromEntries(metadata), split: "test", datasets: [datasetOf(benchmark)] }),
    "tests.json": asJson({ FAIL_TO_PASS: asList(FAIL_TO_PASS), PASS_TO_PASS: asList(PASS_TO_PASS) }),
    ...Object.fromEntries(Object.entries(COLUMN_FILES).map(([column, name]) => [name, textAt(row, column)])),
    ...environment,
  };
}
