import type { Task } from "../../domain/task.ts";
import type { QaKey } from "./key.ts";
import { CATEGORIES } from "./taxonomy.ts";

/** Says which of SWE-QA's categories a benchmark of computed questions lacks, if any. */
export function missingCategories(tasks: Task[]): string | undefined {
  const keys = tasks.map(({ key }) => key as QaKey);
  if (!keys.some(({ source }) => source === "computed")) return undefined;
  const missing = CATEGORIES.filter((category) => keys.every((key) => key.category !== category));
  if (missing.length === 0) return undefined;
  const titles = missing.map((category) => category.charAt(0).toUpperCase() + category.slice(1));
  const list = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(titles);
  return `None of these questions asks ${list}. \`build --model\` writes such questions.`;
}
