import { existsSync } from "node:fs";
import { join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import type Database from "libsql";
import { hashBytes, hashData } from "../common/hash.ts";
import { Attempt } from "../domain/attempt.ts";
import { Benchmark, type Origin } from "../domain/benchmark.ts";
import type { Blobs } from "../domain/blobs.ts";
import { Fault, UserError } from "../domain/errors.ts";
import { Run, runId } from "../domain/run.ts";
import { hashOfTask, Task } from "../domain/task.ts";
import { DATABASE_FILE, isReadOnly, openDatabase } from "./database.ts";
import { Journal } from "./journal.ts";
import { KeyCache } from "./key-cache.ts";
import { migrations } from "./migrations.ts";
import { type Purpose, type Results, resultsFor } from "./results.ts";
import { Screening } from "./screening.ts";
import { Sql } from "./sql.ts";

const FROM_LISTED_BLOBS = "FROM blobs WHERE hash IN (SELECT value FROM json_each(?))";

function readOnlyError(folder: string): UserError {
  const next = "Copy it to a folder that you can write to, and name that with --store.";
  return new UserError("read-only-store", `The store in ${folder} is read-only.`, next);
}

/** Benchmarks, runs and the results of jobs, in one SQLite file. Each write is atomic. */
export class Store implements Results {
  readonly journal: Journal;
  readonly screening: Screening;
  /** Only the other files of this folder use this. */
  readonly sql: Sql;
  private readonly database: Database.Database;

  constructor(readonly folder: string) {
    this.database = openDatabase(folder, migrations);
    this.sql = new Sql(this.database, isReadOnly(folder) ? readOnlyError(folder) : undefined);
    this.journal = new Journal(this.sql);
    this.screening = new Screening(this.sql);
  }

  static exists(folder: string): boolean {
    return existsSync(join(folder, DATABASE_FILE));
  }

  /** Throws if the store is read-only. Work that costs time or money asks this first. */
  requireWritable(): void {
    this.sql.requireWritable();
  }

  /** The writes of `work` all happen, or none, and no other process writes between its reads and them. */
  transaction<Result>(work: () => Result): Result {
    return this.sql.transaction(work);
  }

  close(): void {
    this.database.close();
  }

  readonly blobs: Blobs = {
    put: async (bytes) => {
      const hash = hashBytes(bytes);
      this.sql.write("INSERT OR IGNORE INTO blobs VALUES (?, ?)", hash, deflateSync(bytes, { level: 3 }));
      return hash;
    },
    get: async (hash) => {
      const row = this.sql.row<{ deflated: Buffer }>("SELECT deflated FROM blobs WHERE hash = ?", hash);
      if (!row) throw new Fault("missing-blob", `The store lacks the blob ${hash}.`);
      return inflateSync(row.deflated);
    },
  };

  /** Returns blobs as they are stored, in zlib's format. */
  deflated(hashes: string[]): [hash: string, bytes: Buffer][] {
    const rows = this.sql.rows<{ hash: string; deflated: ArrayBuffer }>(
      `SELECT * ${FROM_LISTED_BLOBS}`,
      JSON.stringify(hashes),
    );
    return rows.map(({ hash, deflated }) => [hash, Buffer.from(deflated)]);
  }

  deflatedBytes(hashes: string[]): number {
    const query = `SELECT total(length(deflated)) AS bytes ${FROM_LISTED_BLOBS}`;
    return this.sql.rows<{ bytes: number }>(query, JSON.stringify(hashes))[0]?.bytes ?? 0;
  }

  /** Returns a value that changes with every write, by this process or another. */
  revision(): string {
    const query = "SELECT data_version || '-' || total_changes() AS revision FROM pragma_data_version";
    return this.sql.rows<{ revision: string }>(query)[0]?.revision ?? "";
  }

  result(key: string): unknown {
    return this.sql.values("SELECT value FROM results WHERE key = ?", key)[0];
  }

  saveResult(key: string, job: string, value: unknown): void {
    this.sql.write("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", key, job, JSON.stringify(value));
  }

  resultsFor(purpose: Purpose): Results {
    return resultsFor(this.sql, this, purpose);
  }

  /** Adds a version under the benchmark's name, unless it equals the latest. Earlier versions stay. */
  saveBenchmark({ tasks, version: _version, ...benchmark }: Benchmark): void {
    const rest = { ...benchmark, origins: benchmark.origins.map((origin) => this.portable(origin)) };
    const hashes = tasks.map((task) => hashOfTask(task));
    const row = { value: JSON.stringify(rest), task_hashes: JSON.stringify(hashes) };
    this.sql.transaction(() => {
      const latest = this.versionOf(rest.name);
      const isUnchanged =
        latest && hashData(JSON.parse(latest.value)) === hashData(rest) && latest.task_hashes === row.task_hashes;
      if (isUnchanged) return;
      for (const [index, task] of tasks.entries()) {
        this.sql.write("INSERT OR IGNORE INTO tasks VALUES (?, ?)", hashes[index], JSON.stringify(task));
      }
      const now = new Date().toISOString();
      this.sql.write("INSERT INTO benchmarks VALUES (NULL, ?, ?, ?, ?)", rest.name, now, row.value, row.task_hashes);
    });
  }

  benchmarkNames(): string[] {
    return this.sql
      .rows<{ name: string }>("SELECT DISTINCT name FROM benchmarks ORDER BY name")
      .map(({ name }) => name);
  }

  latestVersion(name: string): number | undefined {
    return this.versionOf(name)?.number;
  }

  /** By default the latest version. */
  benchmark(name: string, version?: number): Benchmark | undefined {
    const row = this.versionOf(name, version);
    if (!row) return undefined;
    const keyCache = new KeyCache();
    const tasks = (JSON.parse(row.task_hashes) as string[]).map((hash) => {
      const { value = "" } = this.sql.row<{ value: string }>("SELECT value FROM tasks WHERE hash = ?", hash) ?? {};
      return keyCache.keep(Task.parse(JSON.parse(value)), value.length, hash);
    });
    const stored = Benchmark.parse({ ...JSON.parse(row.value), version: row.number, tasks: [] });
    const origins = stored.origins.map((origin) =>
      origin.location.startsWith("./") ? { ...origin, location: join(this.folder, origin.location) } : origin,
    );
    return { ...stored, origins, tasks };
  }

  /** A task of any version of any benchmark. */
  task(hash: string): Task | undefined {
    const [value] = this.sql.values("SELECT value FROM tasks WHERE hash = ?", hash);
    return value === undefined ? undefined : Task.parse(value);
  }

  /** The name that a repository had when a benchmark was last saved from it, by preference the named benchmark. */
  repositoryName(id: string, benchmark: string): string | undefined {
    const query = `SELECT origin.value ->> 'name' AS name
      FROM benchmarks, json_each(benchmarks.value, '$.origins') AS origin
      WHERE origin.value ->> 'id' = ?
      ORDER BY benchmarks.name = ? DESC, version DESC LIMIT 1`;
    return this.sql.rows<{ name: string }>(query, id, benchmark)[0]?.name;
  }

  /** Makes a location inside the store's folder relative, so that the folder can be moved. */
  portable(origin: Origin): Origin {
    const isInside = origin.location.startsWith(`${this.folder}/`);
    return isInside ? { ...origin, location: `.${origin.location.slice(this.folder.length)}` } : origin;
  }

  /** Returns the run's id. Saving a run again makes it the latest. */
  saveRun(run: Run): string {
    const id = runId(run);
    this.sql.write(
      `INSERT INTO runs VALUES (?, ?, (SELECT coalesce(max(turn), 0) + 1 FROM runs), ?)
       ON CONFLICT (id) DO UPDATE SET turn = excluded.turn`,
      id,
      run.benchmark,
      JSON.stringify(run),
    );
    return id;
  }

  /** Oldest first. */
  runs(benchmark: string): { id: string; run: Run }[] {
    const query = "SELECT id, value FROM runs WHERE benchmark = ? ORDER BY turn";
    return this.sql.rows<{ id: string; value: string }>(query, benchmark).map(({ id, value }) => ({
      id,
      run: Run.parse(JSON.parse(value)),
    }));
  }

  saveAttempt(run: string, attempt: Attempt): void {
    const { taskHash, number } = attempt;
    this.sql.write(
      "INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?)",
      run,
      taskHash,
      number,
      JSON.stringify(attempt),
    );
  }

  /** Removes a run's attempt at the same task and number if it graded another submission, which this one replaces. */
  dropReplaced(run: string, { taskHash, number, work }: Attempt): void {
    const where = "FROM attempts WHERE run = ? AND task_hash = ? AND number = ?";
    const [old] = Attempt.array().parse(this.sql.values(`SELECT value ${where}`, run, taskHash, number));
    if (!work || !old?.work || hashData(old.work.submission) === hashData(work.submission)) return;
    this.sql.write(`DELETE ${where}`, run, taskHash, number);
  }

  attempts(run: string): Attempt[] {
    return this.sql
      .values("SELECT value FROM attempts WHERE run = ? ORDER BY number", run)
      .map((row) => Attempt.parse(row));
  }

  /** How many of these tasks have an attempt in some run on the benchmark. */
  countAttemptedTasks(benchmark: string, taskHashes: string[]): number {
    const query = `SELECT count(DISTINCT task_hash) AS tasks FROM attempts JOIN runs ON runs.id = attempts.run
      WHERE runs.benchmark = ? AND task_hash IN (SELECT value FROM json_each(?))`;
    return this.sql.rows<{ tasks: number }>(query, benchmark, JSON.stringify(taskHashes))[0]?.tasks ?? 0;
  }

  private versionOf(name: string, number?: number) {
    const versions = this.sql.rows<{ version: number }>(
      "SELECT version FROM benchmarks WHERE name = ? ORDER BY 1",
      name,
    );
    const query = "SELECT value, task_hashes, ? AS number FROM benchmarks WHERE version = ?";
    const wanted = number ?? versions.length;
    const id = versions[wanted - 1]?.version ?? -1;
    return this.sql.rows<{ value: string; task_hashes: string; number: number }>(query, wanted, id)[0];
  }
}
