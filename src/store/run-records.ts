import { hashData } from "../common/hash.ts";
import { type Run, workId } from "../domain/run.ts";
import { RunRecord } from "../domain/run-record.ts";
import type { Store } from "./store.ts";

export function runRecordKey(run: Run): string {
  return hashData(["run-record", workId(run)]);
}

/** The record is empty for a run that is older than such records. */
export function runRecordOf(store: Store, run: Run): RunRecord {
  return RunRecord.parse(store.result(runRecordKey(run)) ?? {});
}

export function updateRunRecord(store: Store, run: Run, change: (record: RunRecord) => RunRecord): void {
  store.sql.transaction(() => store.saveResult(runRecordKey(run), "run-record", change(runRecordOf(store, run))));
}
