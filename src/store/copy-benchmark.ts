import { inflateSync } from "node:zlib";
import { groupBy } from "../common/grouping.ts";
import { hashData } from "../common/hash.ts";
import { withoutBrief } from "../domain/audit.ts";
import { Benchmark, type Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { type Run, runId, workId } from "../domain/run.ts";
import { Task } from "../domain/task.ts";
import type { Sql } from "./sql.ts";
import type { Store } from "./store.ts";

export interface CopyRequest {
  name: string;
  /** The benchmark's name in the target store. */
  as: string;
  /** The last version to take. */
  version: number;
  withRuns: boolean;
  relocate(origin: Origin): Origin;
  /** The keys of a run's results that hold the benchmark's name. */
  namedKeys(run: Run): string[];
}

export interface CopyCounts {
  runs: number;
  /** How many attempts were added to the target store. */
  attempts: number;
  /** How many attempts were skipped, because the target store has a different one. */
  conflicts: number;
}

interface VersionRow {
  saved_at: string;
  value: string;
  task_hashes: string;
}

const HASHES = /\b[0-9a-f]{64}\b/g;

/** Copies a benchmark and its data to another store, in one transaction. Only attempts that ended in an error are replaced. */
export function copyBenchmark(from: Store, to: Store, request: CopyRequest): CopyCounts {
  const copy = new Copy(from.sql, to.sql, request);
  const copied = { runs: 0, attempts: 0, conflicts: 0 };
  from.sql.readTransaction(() =>
    to.sql.transaction(() => {
      const tasks = copy.versions();
      copy.labels();
      copy.results("tasks");
      if (!request.withRuns) return;
      copy.results("runs");
      const known = groupBy(to.runs(request.as), ({ run }) => workId(run));
      // The latest first, since each is put behind all that are there.
      for (const { id, run } of from.runs(request.name).reverse()) {
        const sharing = known.get(workId({ ...run, benchmark: request.as }))?.map((stored) => stored.id) ?? [];
        copy.run(id, run, { tasks, sharing }, copied);
      }
    }),
  );
  return copied;
}

/** Counts the leading versions that need no copying. Throws if the two histories have diverged. */
export function versionsKnown(from: Store, to: Store, request: Pick<CopyRequest, "name" | "as" | "version">): number {
  return countKnownVersions(versionsOf(from.sql, request.name).slice(0, request.version), to.sql, request.as);
}

function versionsOf(sql: Sql, name: string): VersionRow[] {
  return sql.rows("SELECT saved_at, value, task_hashes FROM benchmarks WHERE name = ? ORDER BY version", name);
}

function countKnownVersions(versions: VersionRow[], to: Sql, name: string): number {
  const hashOf = ({ value }: VersionRow): string => JSON.parse(value).hash;
  const incoming = versions.map(hashOf);
  const existing = versionsOf(to, name).map(hashOf);
  if (existing.every((hash, at) => hash === incoming[at])) return existing.length;
  if (existing.includes(incoming.at(-1) as string)) return incoming.length;
  const known = incoming.lastIndexOf(existing.at(-1) as string) + 1;
  if (known > 0) return known;
  const message = `There is a benchmark "${name}" here already, with other tasks.`;
  throw new UserError("other-benchmark", message, "Give this one another --name.");
}

type Row = Record<string, string | number>;

/** The hash of a stored attempt's submission, if it has one. */
function submissionIn(attempt: string | number | undefined): string | undefined {
  const work = attempt === undefined ? undefined : JSON.parse(`${attempt}`).work;
  return work ? hashData([work.submission]) : undefined;
}

class Copy {
  private readonly seen = new Set<string>();

  constructor(
    private readonly from: Sql,
    private readonly to: Sql,
    private readonly request: CopyRequest,
  ) {}

  /** Copies the versions and their tasks, and returns the hashes of the tasks. */
  versions(): Set<string> {
    const { name, as, version, relocate } = this.request;
    const versions = versionsOf(this.from, name).slice(0, version);
    for (const { saved_at, value, task_hashes } of versions.slice(countKnownVersions(versions, this.to, as))) {
      const stored = JSON.parse(value);
      const origins = Benchmark.shape.origins.parse(stored.origins).map(relocate);
      const moved = this.withBlobs(JSON.stringify({ ...stored, name: as, origins }));
      this.to.write("INSERT INTO benchmarks VALUES (NULL, ?, ?, ?, ?)", as, saved_at, moved, task_hashes);
    }
    const hashes = new Set(versions.flatMap(({ task_hashes }): string[] => JSON.parse(task_hashes)));
    for (const hash of hashes) this.task(hash);
    return hashes;
  }

  labels(): void {
    const query = "SELECT hash, at, value FROM labels WHERE benchmark = ? ORDER BY at, rowid";
    for (const { hash, at, value } of this.rows(query, this.request.name))
      this.to.write("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)", this.request.as, hash, at, value);
  }

  results(part: string): void {
    const { name, as } = this.request;
    for (const { key } of this.rows("SELECT key FROM uses WHERE benchmark = ? AND part = ?", name, part)) {
      this.result(key, key);
      this.to.write("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", as, part, key);
    }
  }

  /** `sharing` are the target store's runs that share this run's work: the same agent, under any judge. */
  run(
    sourceId: string,
    run: Run,
    { tasks, sharing }: { tasks: Set<string>; sharing: string[] },
    copied: CopyCounts,
  ): void {
    const { as, namedKeys } = this.request;
    const renamed = { ...run, benchmark: as };
    const id = runId(renamed);
    const keys = namedKeys(renamed);
    this.to.write(
      "INSERT OR IGNORE INTO runs VALUES (?, ?, (SELECT coalesce(min(turn), 0) - 1 FROM runs), ?)",
      id,
      as,
      this.withBlobs(JSON.stringify(renamed)),
    );
    copied.runs++;
    for (const [index, key] of namedKeys(run).entries()) this.result(key, keys[index]);

    const conflicting = new Set<string>();
    const query = "SELECT value FROM attempts WHERE run = ? AND task_hash = ? AND number = ?";
    for (const { task_hash, number, value } of this.rows("SELECT * FROM attempts WHERE run = ?", sourceId)) {
      if (!tasks.has(`${task_hash}`)) continue;
      const place = [id, task_hash, number];
      const existing = this.to.row<{ value: string }>(query, ...place)?.value;
      if (existing === value || (existing && JSON.parse(`${value}`).error)) continue;
      const hasGrade = existing && !JSON.parse(existing).error;
      const incoming = submissionIn(value);
      const hasOtherSubmission = sharing.some((other) => {
        const stored = submissionIn(this.to.row<Row>(query, other, task_hash, number)?.value);
        return stored !== undefined && incoming !== undefined && stored !== incoming;
      });
      if (hasGrade || hasOtherSubmission) {
        conflicting.add(hashData({ task_hash, number }));
        copied.conflicts++;
      } else {
        this.to.write("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?)", ...place, this.withBlobs(value));
        copied.attempts++;
      }
    }
    this.journal(sourceId, id, conflicting);
  }

  private journal(sourceId: string, id: string, conflicting: Set<string>): void {
    const spending = "SELECT at, value FROM spending WHERE run = ?";
    const paid = new Set(this.to.rows(spending, id).map(hashData));
    for (const row of this.rows(spending, sourceId))
      if (!paid.has(hashData(row))) this.to.write("INSERT INTO spending VALUES (?, ?, ?)", id, row.at, row.value);

    const begun = new Set(this.to.rows("SELECT task_hash, number FROM starts WHERE run = ?", id).map(hashData));
    const starts = this.rows("SELECT id, task_hash, number FROM starts WHERE run = ? ORDER BY id", sourceId);
    for (const { id: start, ...place } of starts) {
      if (begun.has(hashData(place)) || conflicting.has(hashData(place))) continue;
      const copy = this.to.write("INSERT INTO starts VALUES (NULL, ?, ?, ?)", id, place.task_hash, place.number);
      for (const { value } of this.rows("SELECT value FROM events WHERE start = ? ORDER BY rowid", start))
        this.to.write("INSERT INTO events VALUES (?, ?)", copy, value);
    }
  }

  private task(hash: string): void {
    const value = this.withBlobs(this.rows("SELECT value FROM tasks WHERE hash = ?", hash)[0]?.value);
    const bare = hashData(withoutBrief(Task.parse(JSON.parse(value))));
    this.to.write("INSERT OR IGNORE INTO tasks VALUES (?, ?)", hash, value);
    for (const row of this.rows("SELECT * FROM audits WHERE task_hash IN (?, ?)", hash, bare))
      this.to.write("INSERT OR IGNORE INTO audits VALUES (?, ?, ?)", row.task_hash, row.name, row.value);
  }

  private result(key: unknown, as: unknown): void {
    for (const { job, value } of this.rows("SELECT job, value FROM results WHERE key = ?", key))
      this.to.write("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", as, job, this.withBlobs(value));
  }

  /** Copies the blobs that a text names, and those that they name. Each kind shapes its own keys, so any hash may be a blob's. */
  private withBlobs(value: unknown): string {
    const text = `${value}`;
    for (const [found] of text.matchAll(HASHES)) {
      if (this.seen.has(found)) continue;
      // A slice would keep its whole text in memory.
      const hash = Buffer.from(found).toString();
      this.seen.add(hash);
      const row = this.from.row<{ deflated: Buffer }>("SELECT deflated FROM blobs WHERE hash = ?", hash);
      if (!row) continue;
      this.to.write("INSERT OR IGNORE INTO blobs VALUES (?, ?)", hash, row.deflated);
      this.withBlobs(inflateSync(row.deflated).toString("latin1"));
    }
    return text;
  }

  private rows(query: string, ...parameters: unknown[]): Row[] {
    return this.from.rows(query, ...parameters);
  }
}
