import { test } from "vitest";
import { percent } from "../src/common/words.ts";
import { sharedFile } from "../test/support/needs.ts";
import {
  isEverCalled,
  medianOf,
  pairsApart,
  readResults,
  shareOf,
  swapped,
  tasksUntilDecided,
} from "../test/support/replay.ts";

const PAIRS = 400;
const agents = readResults(sharedFile("swe-bench/results-matrix.json"));

for (const isUntilDecided of [true, false]) {
  const run = isUntilDecided ? "--until-decided" : "a watched run of all tasks";

  test(`equal agents, ${run}`, () => {
    const pairs = pairsApart(agents, 0, 1, PAIRS).map(swapped);
    const named = shareOf(pairs, (pair) => isEverCalled(pair, ["ahead"], { isUntilDecided }));
    console.log(`Equal agents, ${run}: a winner is named in ${percent(named)} of ${PAIRS} pairs.`);
  });

  test(`5 points apart with a margin of 5, ${run}`, () => {
    const pairs = pairsApart(agents, 0.05, 0.05, PAIRS / 2);
    const terms = { isUntilDecided, margin: 0.05 };
    const called = shareOf(pairs, (pair) => isEverCalled(pair, ["no-worse", "equivalent"], terms));
    console.log(`5 points apart, ${run}: "no worse" in ${percent(called)} of ${pairs.length} pairs.`);
  });
}

for (const { least, most } of [
  { least: 15, most: 25 },
  { least: 8, most: 12 },
]) {
  test(`${least} to ${most} points apart`, () => {
    const pairs = pairsApart(agents, least / 100, most / 100, PAIRS);
    const atRandom = medianOf(pairs.map((pair) => tasksUntilDecided(pair)));
    const ordered = medianOf(pairs.map((pair) => tasksUntilDecided(pair, pair.earlier)));
    console.log(
      `${least} to ${most} points apart: a median of ${atRandom} tasks, and ${ordered} with three earlier runs.`,
    );
  });
}
