import { execFile } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratch } from "../../src/system/scratch.ts";
import { ROOT } from "../support/product.ts";
import { writtenQuestions } from "../support/written-store.ts";

/** Root may write anywhere, so the reader gives up being root once it has loaded the library. */
const READER = `
  const { Repotrial } = await import(${JSON.stringify(pathToFileURL(join(ROOT, "dist/index.js")))});
  if (process.getuid() === 0) process.setuid(65534);
  const results = [];
  for (const store of process.argv.slice(1)) {
    const trial = new Repotrial({ store });
    const { report } = await trial.render();
    const label = { task: "t0", sort: "task", value: "reject", person: "me", reason: "So" };
    const refusal = await trial.label("qa", label).catch(({ code }) => code);
    results.push([report.benchmarks[0].runs[0].metrics.score.value, refusal]);
  }
  console.log(JSON.stringify(results));`;

test("a read-only store is reported on, with or without its log and in an older format, and is left as it was", async () => {
  using it = writtenQuestions(2);
  it.answer("direct:one", [1, 0]);
  await using top = await scratch();
  chmodSync(top.path, 0o755);
  const readOnlyCopy = (name, suffixes) => {
    const copy = join(top.path, name);
    mkdirSync(copy);
    for (const file of suffixes.map((suffix) => `store.db${suffix}`)) {
      copyFileSync(join(it.store.folder, file), join(copy, file));
      chmodSync(join(copy, file), 0o444);
    }
    chmodSync(copy, 0o555);
    return copy;
  };
  const stores = [readOnlyCopy("open", ["", "-wal", "-shm"]), readOnlyCopy("with-log", ["", "-wal"])];
  it.store.sql.rows("PRAGMA wal_checkpoint(TRUNCATE)");
  stores.push(readOnlyCopy("closed", [""]));
  it.store.sql.write("DROP TABLE fresh_items");
  it.store.sql.write("PRAGMA user_version = 3");
  stores.push(readOnlyCopy("older", ["", "-wal", "-shm"]));

  const temporary = join(top.path, "tmp");
  mkdirSync(temporary);
  chmodSync(temporary, 0o777);
  const contents = () =>
    stores.flatMap((store) => readdirSync(store).map((name) => readFileSync(join(store, name), "base64")));
  const before = contents();
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", READER, ...stores], {
    cwd: top.path,
    env: { ...process.env, TMPDIR: temporary },
  });
  expect(JSON.parse(stdout)).toEqual(stores.map(() => [0.5, "read-only-store"]));
  expect([contents(), readdirSync(temporary)]).toEqual([before, []]);
});
