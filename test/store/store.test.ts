import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashData } from "../../src/common/hash.ts";
import { hashOfTask } from "../../src/domain/task.ts";
import { DATABASE_FILE, openDatabase } from "../../src/store/database.ts";
import { KeyCache } from "../../src/store/key-cache.ts";
import { migrations } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { folder, writeFiles } from "../support/repo.ts";
import { taskOf } from "../support/scores.ts";

const formatOf = (database) => database.prepare("PRAGMA user_version").get().user_version;

test("blobs and results come back exactly, after closing", async () => {
  const path = join(folder(), "store");
  const first = new Store(path);
  const contents = [Buffer.from([0, 255, 13, 10]), Buffer.alloc(0)];
  const hashes = await Promise.all(contents.map(first.blobs.put));
  first.saveResult("key", "job", { text: "\0é\ud800" });
  first.close();
  const second = new Store(path);
  expect(await Promise.all(hashes.map(second.blobs.get))).toEqual(contents);
  expect([second.result("key"), second.result("other")]).toEqual([{ text: "\0é\ud800" }, undefined]);
  expect(readFileSync(join(path, ".gitignore"), "utf8")).toBe("*\n");
});

test("a folder with the user's own files is not made to ignore them", () => {
  const path = writeFiles(folder(), { "notes.txt": "" });
  new Store(path).close();
  expect(readdirSync(path)).not.toContain(".gitignore");
});

test("an older store is migrated and keeps its rows", () => {
  const path = folder();
  new Store(path).saveResult("key", "job", 1);
  const database = openDatabase(path, [...migrations, "ALTER TABLE results ADD COLUMN note TEXT DEFAULT 'new'"]);
  expect(formatOf(database)).toBe(migrations.length + 1);
  expect(database.prepare("SELECT key, note FROM results").all()).toEqual([{ key: "key", note: "new" }]);
});

test("a migration that fails leaves the store as it was", () => {
  const path = folder();
  new Store(path).saveResult("key", "job", 1);
  expect(() => openDatabase(path, [...migrations, "DELETE FROM results; NOT SQL"])).toThrow(/Cannot open the store/);
  expect(new Store(path).result("key")).toBe(1);
});

test("a store from a newer version is refused, untouched", () => {
  const path = folder();
  const newer = openDatabase(path, [...migrations, "CREATE TABLE future (x)"]);
  newer.close();
  const before = readFileSync(join(path, DATABASE_FILE));
  expect(() => new Store(path)).toThrow(expect.objectContaining({ code: "newer-store" }));
  expect(readFileSync(join(path, DATABASE_FILE)).equals(before)).toBe(true);
});

test("a file that is no store is named as the cause", () => {
  const path = writeFiles(folder(), { [DATABASE_FILE]: "not a database, but long enough to be looked at".repeat(9) });
  expect(() => new Store(path)).toThrow(expect.objectContaining({ code: "unreadable-store" }));
});

test("a task whose key is packed away reads and hashes the same", () => {
  const shelf = new KeyCache(100);
  const tasks = [0, 1, 2].map((at) => taskOf(at, { key: { passToPass: [`é\ud800 ${at}`] } }));
  const kept = tasks.map((task) => shelf.keep(task, 60));
  expect(kept.map((task) => "get" in Object.getOwnPropertyDescriptor(task, "key"))).toEqual([false, true, true]);
  expect(kept).toEqual(tasks);
  expect([kept.map((task) => hashOfTask(task)), kept.map(hashData)]).toEqual([
    tasks.map(hashData),
    tasks.map(hashData),
  ]);
});

test("a store that has read one row sees what another process writes next", async () => {
  const path = folder();
  const reader = new Store(path);
  const writer = new Store(path);
  await reader.blobs.get(await writer.blobs.put("first"));
  writer.saveResult("key", "job", 1);
  expect(reader.result("key")).toBe(1);
  for (const store of [reader, writer]) store.close();
});
