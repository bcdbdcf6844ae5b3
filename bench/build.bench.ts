import { readdirSync, symlinkSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import PQueue from "p-queue";
import { expect, test } from "vitest";
import { Repotrial } from "../src/index.ts";
import { diskUse } from "../src/system/disk-use.ts";
import { folder } from "../test/support/repo.ts";
import { candidates, printRatio, repositories, secondsOf, succeed } from "./measure.ts";

const jobs = Math.min(8, availableParallelism());
const settings = { forge: { type: "none" } };

/** `proving` is the time of the proofs alone. */
async function build(repository, places, options) {
  const marks = {};
  const progress = ({ type }) => (marks[type] = performance.now());
  using library = new Repotrial({ store: folder(), ...places, settings, progress });
  const result = {};
  const seconds = await secondsOf(async () =>
    Object.assign(result, await library.build(repository, { jobs, candidates, ...options })),
  );
  return { ...result, seconds, proving: (marks["stage-end"] - marks.stage) / 1000 };
}

/** A cache that has the clone and the toolchains of another, and none of its installs. */
function withoutInstalls(cache) {
  const other = folder();
  for (const name of readdirSync(cache).filter((one) => !/^(environments|plans|sizes|workspaces)$/.test(one)))
    symlinkSync(join(cache, name), join(other, name));
  return other;
}

test.each(repositories)("build of %s", async (repository) => {
  const cache = folder();
  const store = folder();
  const cold = await build(repository, { cache, store });
  expect(cold.tasks.length).toBeGreaterThan(0);
  console.log(`${cold.tasks.length} tasks take ${((diskUse(cache) + diskUse(store)) / 1e6).toFixed(0)} MB`);
  const again = ["build", repository, "--candidates", `${candidates}`, "--forge", "none", "--store", store];
  const rebuild = await secondsOf(() => succeed(folder(), again, { REPOTRIAL_CACHE: cache }));
  printRatio("again with nothing new, and the first build", rebuild, cold.seconds);

  const { base } = cold.tasks[0];
  const later = folder();
  await build(repository, { cache, store: later }, { rev: base, candidates: candidates - 1 });
  const next = await build(repository, { cache, store: later }, { rev: cold.tasks[0].change });
  printRatio("after one new commit, and that commit's proof", next.seconds, next.proving);

  const alone = await new PQueue({ concurrency: jobs }).addAll(
    [...cold.tasks, ...cold.dropped].map(
      ({ change }) =>
        () =>
          build(repository, { cache: withoutInstalls(cache) }, { rev: change, candidates: 1, jobs: 1 }),
    ),
  );
  const naive = alone.reduce((sum, { proving }) => sum + proving, 0) / jobs;
  printRatio("cold, and an install for each candidate", cold.seconds, naive);
});
