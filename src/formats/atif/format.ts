import type { ExportedRow, RowSource } from "../exporter.ts";
import type { Format } from "../format.ts";
import { toAtif } from "./to-atif.ts";

/** Harbor's Agent Trajectory Interchange Format. */
export const atifFormat: Format = {
  name: "atif",
  title: "ATIF",
  exporters: [
    { name: "atif", layout: "rows", holds: "transcripts", noun: "transcript", hasPaths: true, rows: trajectories },
  ],
};

async function* trajectories(source: RowSource): AsyncIterable<ExportedRow> {
  for await (const { runId, run, task, attempt, events, usage } of source.transcripts()) {
    const folder = `${asFileName(run.agent)}-${runId.slice(0, 8)}`;
    const path = `${folder}/${asFileName(task.id)}.${attempt.number}.json`;
    yield { path, json: JSON.stringify(toAtif(run, attempt, events, usage)) };
  }
}

function asFileName(name: string): string {
  return name
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[.-]+/, "")
    .slice(0, 100);
}
