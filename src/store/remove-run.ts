import { type Run, workId } from "../domain/run.ts";
import { runsSharingWork } from "./record-attempt.ts";
import { runRecordKey } from "./run-records.ts";
import type { Store } from "./store.ts";

/** Removes a run under every judge, with its agent's results unless another run has the same attempts. */
export function removeRun(store: Store, run: Run): void {
  const { sql } = store;
  sql.transaction(() => {
    const ids = runsSharingWork(store, run);
    const works = ids.flatMap((id) => store.attempts(id)).flatMap(({ work }) => (work?.transcript ? work : []));
    for (const id of ids) {
      sql.write("DELETE FROM events WHERE start IN (SELECT id FROM starts WHERE run = ?)", id);
      for (const table of ["starts", "spending", "attempts"]) sql.write(`DELETE FROM ${table} WHERE run = ?`, id);
      sql.write("DELETE FROM runs WHERE id = ?", id);
    }
    sql.write("DELETE FROM fresh_items WHERE subject LIKE ?", `% ${workId(run)}`);
    sql.write("DELETE FROM results WHERE key = ?", runRecordKey(run));
    // Agents that print nothing have the same transcript, so the time tells their results apart. An attempt that
    // merges drafts adds their time to that of its own result.
    const fields = run.spec.drafts ? ["transcript"] : ["transcript", "seconds"];
    const identity = (path: string) => fields.map((field) => `value ->> '${path}.${field}'`).join(", ");
    sql.write(
      `DELETE FROM results WHERE job = 'attempt' AND (${identity("$")}) IN (
         SELECT ${identity("$")} FROM json_each(?) EXCEPT SELECT ${identity("$.work")} FROM attempts)`,
      JSON.stringify(works),
    );
  });
}
