import type { Format } from "../format.ts";
import { harborFiles } from "./export-task.ts";

export const harborFormat: Format = {
  name: "harbor",
  title: "Harbor",
  exporters: [
    { name: "harbor", layout: "task-folders", holds: "tasks", noun: "task", parent: "", taskFiles: harborFiles },
  ],
};
