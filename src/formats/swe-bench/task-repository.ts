import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { type Fields, isFields, listAt, textAt } from "../../common/json.ts";
import { firstLine } from "../../common/lines.ts";
import { messageOf, UserError } from "../../domain/errors.ts";
import { readTextFile } from "../../system/read-text-file.ts";
import type { Complaint } from "../complaint.ts";
import type { DatasetChoice } from "../importer.ts";
import type { Row } from "../json-rows.ts";

/** The columns that a task's folder keeps as files of their own. */
export const COLUMN_FILES = {
  problem_statement: "problem_statement.md",
  hints_text: "hints.md",
  patch: "gold.patch",
  test_patch: "test.patch",
  eval_script: "eval.sh",
};
const LARGEST_MB = 100;

export function isTaskRepository(folder: string): boolean {
  return existsSync(join(folder, "sweb.yaml")) || taskFolders(folder).some((one) => existsSync(join(one, "task.yaml")));
}

function taskFolders(root: string): string[] {
  const tasks = join(root, "tasks");
  const entries = existsSync(tasks) ? readdirSync(tasks, { withFileTypes: true }) : [];
  return entries
    .flatMap((entry) => (entry.isFile() || entry.name.startsWith(".") ? [] : join(tasks, entry.name)))
    .sort();
}

export async function* taskRows(root: string, wanted: DatasetChoice, { code, next }: Complaint): AsyncGenerator<Row> {
  const fieldsIn = async (file: string, read: (text: string) => unknown): Promise<Fields> => {
    const text = await readTextFile(file, LARGEST_MB);
    try {
      const value = read(text);
      if (isFields(value)) return value;
      throw new Error("expected names with values");
    } catch (error) {
      throw new UserError(code, `${file}: ${firstLine(messageOf(error))}`, next);
    }
  };
  for (const folder of taskFolders(root)) {
    // All values stay text, so that the version 3.10 and a hash of only digits come through.
    const metadata = await fieldsIn(join(folder, "task.yaml"), (text) => parse(text, { schema: "failsafe" }));
    const { split = "test", datasets: _datasets, ...value } = metadata;
    const datasets = listAt(metadata, "datasets").map((name) => String(name).toLowerCase());
    const isOfDataset = datasets.some((name) => name.endsWith(wanted.dataset?.toLowerCase() ?? ""));
    const isWanted = split === wanted.split && (isOfDataset || !wanted.dataset);
    if (!isWanted && !wanted.ids?.includes(textAt(value, "instance_id"))) continue;
    for (const [column, name] of Object.entries(COLUMN_FILES)) {
      const file = join(folder, name);
      value[column] = column === "hints_text" && !existsSync(file) ? "" : await readTextFile(file, LARGEST_MB);
    }
    Object.assign(value, await fieldsIn(join(folder, "tests.json"), JSON.parse));
    yield { place: folder.slice(join(root, "/").length), value, text: JSON.stringify(value) };
  }
}
