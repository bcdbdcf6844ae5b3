import { inflateSync } from "node:zlib";
import { hashData } from "../common/hash.ts";
import { groupBy } from "../common/memo.ts";
import { withoutBrief } from "../domain/audit.ts";
import { Benchmark, type Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { type Run, runId, workId } from "../domain/run.ts";
import { Task } from "../domain/task.ts";
import type { Sql } from "./sql.ts";
import type { Store } from "./store.ts";

export interface CopyRequest {
  name: string;
  /** Its name in the other store. */
  as: string;
  /** The last version to take. */
  version: number;
  withRuns: boolean;
  relocate(origin: Origin): Origin;
  /** The keys of a run's results that hold the benchmark's name. */
  namedKeys(run: Run): string[];
}

export interface Copied {
  runs: number;
  /** Those that the other store has gained. */
  attempts: number;
  /** Those of which it had another, and kept that. */
  conflicts: number;
}

interface VersionRow {
  saved_at: string;
  value: string;
  task_hashes: string;
}

const HASHES = /\b[0-9a-f]{64}\b/g;

/** Adds a benchmark, and all that is known of it, to another store: whole, or not at all. Nothing there is replaced but errors. */
export function copyBenchmark(from: Store, to: Store, request: CopyRequest): Copied {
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
        const alike = known.get(workId({ ...run, benchmark: request.as }))?.map((one) => one.id) ?? [];
        copy.run(id, run, { tasks, alike }, copied);
      }
    }),
  );
  return copied;
}

/** How many of its first versions the other store has no use for. It throws if the two have gone separate ways. */
export function versionsKnown(from: Store, to: Store, request: Pick<CopyRequest, "name" | "as" | "version">): number {
  return knownOf(versionsOf(from.sql, request.name).slice(0, request.version), to.sql, request.as);
}

function versionsOf(sql: Sql, name: string): VersionRow[] {
  return sql.rows("SELECT saved_at, value, task_hashes FROM benchmarks WHERE name = ? ORDER BY version", name);
}

function knownOf(versions: VersionRow[], to: Sql, name: string): number {
  const hashOf = ({ value }: VersionRow): string => JSON.parse(value).hash;
  const coming = versions.map(hashOf);
  const there = versionsOf(to, name).map(hashOf);
  if (there.every((hash, at) => hash === coming[at])) return there.length;
  if (there.includes(coming.at(-1) as string)) return coming.length;
  const known = coming.lastIndexOf(there.at(-1) as string) + 1;
  if (known > 0) return known;
  const message = `There is a benchmark "${name}" here already, with other tasks.`;
  throw new UserError("other-benchmark", message, "Give this one another --name.");
}

type Row = Record<string, string | number>;

/** The hash of a stored attempt's submission, if it has one. */
function submissionIn(attempt: string | number | undefined): string[] {
  const work = attempt === undefined ? undefined : JSON.parse(`${attempt}`).work;
  return work ? [hashData([work.submission])] : [];
}

class Copy {
  private readonly seen = new Set<string>();

  constructor(
    private readonly from: Sql,
    private readonly to: Sql,
    private readonly request: CopyRequest,
  ) {}

  /** Gives the hashes of their tasks. */
  versions(): Set<string> {
    const { name, as, version, relocate } = this.request;
    const versions = versionsOf(this.from, name).slice(0, version);
    for (const { saved_at, value, task_hashes } of versions.slice(knownOf(versions, this.to, as))) {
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

  /** `alike` are the runs there that share its work: the same agent, under any judge. */
  run(old: string, run: Run, { tasks, alike }: { tasks: Set<string>; alike: string[] }, copied: Copied): void {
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

    const refused = new Set<string>();
    const query = "SELECT value FROM attempts WHERE run = ? AND task_hash = ? AND number = ?";
    for (const { task_hash, number, value } of this.rows("SELECT * FROM attempts WHERE run = ?", old)) {
      if (!tasks.has(`${task_hash}`)) continue;
      const place = [id, task_hash, number];
      const there = this.to.row<{ value: string }>(query, ...place)?.value;
      if (there === value || (there && JSON.parse(`${value}`).error)) continue;
      const ours = alike.flatMap((one) => submissionIn(this.to.row<Row>(query, one, task_hash, number)?.value));
      const theirs = submissionIn(value);
      if ((there && !JSON.parse(there).error) || ours.some((one) => theirs.some((other) => other !== one))) {
        refused.add(hashData({ task_hash, number }));
        copied.conflicts++;
      } else {
        this.to.write("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?)", ...place, this.withBlobs(value));
        copied.attempts++;
      }
    }
    this.journal(old, id, refused);
  }

  private journal(old: string, id: string, refused: Set<string>): void {
    const spending = "SELECT at, value FROM spending WHERE run = ?";
    const paid = new Set(this.to.rows(spending, id).map(hashData));
    for (const row of this.rows(spending, old))
      if (!paid.has(hashData(row))) this.to.write("INSERT INTO spending VALUES (?, ?, ?)", id, row.at, row.value);

    const begun = new Set(this.to.rows("SELECT task_hash, number FROM starts WHERE run = ?", id).map(hashData));
    const starts = this.rows("SELECT id, task_hash, number FROM starts WHERE run = ? ORDER BY id", old);
    for (const { id: start, ...place } of starts) {
      if (begun.has(hashData(place)) || refused.has(hashData(place))) continue;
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

  /** Copies the blobs that a text names, and those that they name. A key's shape is its kind's, so any hash may be one. */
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
