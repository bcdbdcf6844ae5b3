import { type Run, workId } from "../domain/run.ts";
import { runsSharingWork } from "./record-attempt.ts";
import { runRecordKey } from "./run-records.ts";
import type { Store } from "./store.ts";

/** Removes a run under every judge, with its agent's results unless another run has the same attempts. */
export function removeRun(store: Store, run: Run): void {
  const { sql } = store;
  sql.transaction(() => {
    const ids = runsSharingWork(store, run);
    const transcripts = ids.flatMap((id) => store.attempts(id)).flatMap(({ work }) => work?.transcript ?? []);
    for (const id of ids) {
      sql.write("DELETE FROM events WHERE start IN (SELECT id FROM starts WHERE run = ?)", id);
      for (const table of ["starts", "spending", "attempts"]) sql.write(`DELETE FROM ${table} WHERE run = ?`, id);
      sql.write("DELETE FROM runs WHERE id = ?", id);
    }
    sql.write("DELETE FROM fresh_items WHERE subject LIKE ?", `% ${workId(run)}`);
    sql.write("DELETE FROM results WHERE key = ?", runRecordKey(run));
    sql.write(
      `DELETE FROM results WHERE job = 'attempt' AND value ->> 'transcript' IN (
         SELECT value FROM json_each(?) EXCEPT SELECT value ->> '$.work.transcript' FROM attempts)`,
      JSON.stringify(transcripts),
    );
  });
}
