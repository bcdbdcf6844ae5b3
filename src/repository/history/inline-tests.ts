import type { Change } from "../../domain/change.ts";
import { firstTestAt } from "../code/rust-items.ts";
import { splitRust } from "../code/rust-tests.ts";
import { git } from "../git.ts";
import type { Repository } from "../repository.ts";
import { readBlobs } from "../trees/read-blobs.ts";
import type { Tree } from "../trees/tree.ts";
import { isConventionalTest } from "./test-files.ts";

type Mixed = NonNullable<Change["mixed"]>;

const BATCH = 400;

const mayHoldTests = (path: string) => path.endsWith(".rs") && !isConventionalTest(path) && !path.includes("\n");

/** Separates a file's code from the tests inside it. Only Rust has such files. */
export function splitFile(path: string, text: string): { source: string; tests: string } {
  return mayHoldTests(path) ? splitRust(text) : { source: text, tests: "" };
}

/** Finds the changed source files that gained or changed a test. */
export async function mixedFiles(base: Tree, fixed: Tree, paths: string[]): Promise<Mixed> {
  const mixed: Mixed = {};
  for (const path of paths.filter(mayHoldTests)) {
    const parts = changedParts(await base.text(path), await fixed.text(path));
    if (parts) mixed[path] = parts;
  }
  return mixed;
}

/** Sets `mixed` on each change of a history that has such files. */
export async function markMixedFiles(repository: Repository, changes: Change[]): Promise<void> {
  const files = changes.flatMap((change) =>
    (change.base ? change.paths.filter(mayHoldTests) : []).map((path) => ({ change, path })),
  );
  for (let start = 0; start < files.length; start += BATCH) {
    const batch = files.slice(start, start + BATCH);
    const input = batch.map(({ change, path }) => `${change.base}:${path}\n${change.commit}:${path}\n`).join("");
    const lines = `${await git(["cat-file", "--batch-check"], { ...repository.options, input })}`.split("\n");
    const ids = lines.map((line) => /^(\w+) blob \d+$/.exec(line)?.[1]);
    const distinct = [...new Set(ids.filter((id) => id !== undefined))];
    const blobs = new Map((await readBlobs(repository.options, distinct)).map((blob, at) => [distinct[at], `${blob}`]));
    for (const [at, { change, path }] of batch.entries()) {
      const parts = changedParts(blobs.get(ids[2 * at]) ?? "", blobs.get(ids[2 * at + 1]) ?? "");
      if (parts) change.mixed = { ...change.mixed, [path]: parts };
    }
  }
}

function changedParts(before: string, after: string): Mixed[string] | undefined {
  const tailOf = (text: string, at = firstTestAt(text)) => (at < 0 ? "" : text.slice(at));
  if (tailOf(after) === "" || tailOf(before) === tailOf(after)) return undefined;
  const old = splitRust(before);
  const now = splitRust(after);
  if (now.tests === "" || old.tests === now.tests) return undefined;
  return old.source.trim() === now.source.trim() ? "tests" : "both";
}
