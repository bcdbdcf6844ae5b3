/**
 * Each entry takes a store from the format of its index to the next. The format is SQLite's `user_version`.
 * An entry that was released never changes.
 */
export const migrations: string[] = [
  `
  CREATE TABLE blobs (hash TEXT PRIMARY KEY, deflated BLOB NOT NULL) STRICT;
  CREATE TABLE results (key TEXT PRIMARY KEY, job TEXT NOT NULL, value TEXT NOT NULL) STRICT;
  CREATE TABLE tasks (hash TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE benchmarks (
    version INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    value TEXT NOT NULL,
    task_hashes TEXT NOT NULL
  ) STRICT;
  CREATE INDEX benchmarks_by_name ON benchmarks (name, version);
  CREATE TABLE runs (id TEXT PRIMARY KEY, benchmark TEXT NOT NULL, turn INTEGER NOT NULL, value TEXT NOT NULL) STRICT;
  CREATE TABLE attempts (
    run TEXT NOT NULL REFERENCES runs (id),
    task_hash TEXT NOT NULL REFERENCES tasks (hash),
    number INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run, task_hash, number)
  ) STRICT;
  CREATE TABLE starts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL REFERENCES runs (id),
    task_hash TEXT NOT NULL,
    number INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE events (start INTEGER NOT NULL REFERENCES starts (id), value TEXT NOT NULL) STRICT;
  CREATE INDEX events_by_start ON events (start);
  CREATE TABLE spending (run TEXT NOT NULL REFERENCES runs (id), at TEXT NOT NULL, value TEXT NOT NULL) STRICT;
  CREATE INDEX spending_by_run ON spending (run);
  `,
  `
  CREATE TABLE audits (
    task_hash TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (task_hash, name)
  ) STRICT;
  CREATE TABLE labels (
    benchmark TEXT NOT NULL,
    hash TEXT NOT NULL,
    at INTEGER NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (benchmark, hash)
  ) STRICT;
  `,
  `
  CREATE TABLE uses (
    benchmark TEXT NOT NULL,
    part TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (benchmark, part, key)
  ) STRICT, WITHOUT ROWID;
  `,
  `
  CREATE TABLE fresh_items (
    subject TEXT NOT NULL,
    item TEXT NOT NULL,
    round TEXT NOT NULL,
    salt TEXT NOT NULL,
    replaces INTEGER NOT NULL,
    is_settled INTEGER NOT NULL,
    value TEXT,
    PRIMARY KEY (subject, item)
  ) STRICT;
  CREATE INDEX fresh_items_by_round ON fresh_items (round, is_settled, subject, replaces);
  `,
];
