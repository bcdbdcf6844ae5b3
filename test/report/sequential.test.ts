import { expect, test } from "vitest";
import { seeded } from "../../src/common/random.ts";
import { informativeOrder } from "../../src/report/informative-order.ts";
import { bettingInterval, bettingP, countDifferences } from "../../src/report/statistics/betting.ts";
import { disagreementP } from "../../src/report/statistics/disagreement.ts";
import { tangoInterval } from "../../src/report/statistics/tango.ts";
import { tasksToDecide } from "../../src/report/statistics/tasks-to-decide.ts";
import { sharedFile, suite } from "../support/needs.ts";
import {
  isEverCalled,
  medianOf,
  pairsApart,
  readResults,
  shareOf,
  swapped,
  tasksUntilDecided,
} from "../support/replay.ts";
import { taskOf, times } from "../support/scores.ts";

const differences = (wins, losses, ties) => [...times(wins, 1), ...times(losses, -1), ...times(ties, 0)];

test("the betting test rejects a true mean in at most 5% of runs that are looked at after every task", () => {
  const random = seeded("looks");
  const isEverRejected = (chanceOfWin, chanceOfLoss) => {
    const counts = [1, -1, 0].map((difference) => [difference, 0]);
    for (let task = 0; task < 200; task++) {
      const draw = random();
      counts[Number(draw >= chanceOfWin) + Number(draw >= chanceOfWin + chanceOfLoss)][1]++;
      const { low, high } = bettingInterval(counts, 0.05);
      if (low > chanceOfWin - chanceOfLoss || high < chanceOfWin - chanceOfLoss) return true;
    }
    return false;
  };
  expect(shareOf(times(200, 0), () => isEverRejected(0.1, 0.1))).toBeLessThanOrEqual(0.05);
  expect(shareOf(times(100, 0), () => isEverRejected(0, 0.05))).toBeLessThanOrEqual(0.05);
});

test("the betting test decides on eight straight wins, and its interval agrees with it", () => {
  const after = (...counts) => countDifferences(differences(...counts));
  expect(bettingP(after(6, 0, 20))).toBeGreaterThan(0.05);
  expect(bettingInterval(after(6, 0, 20), 0.05).low).toBeLessThan(0);
  expect(bettingP(after(8, 0, 20))).toBeLessThan(0.05);
  expect(bettingInterval(after(8, 0, 20), 0.05).low).toBeGreaterThan(0);
  expect(bettingP(after(0, 30, 0))).toBe(1);
});

test("Tango's interval stays wide where no task differs, and is Wilson's where only one side wins", () => {
  const allTies = tangoInterval(differences(0, 0, 50), 0.05);
  expect(allTies.low).toBeCloseTo(-3.8415 / 53.8415, 4);
  expect(allTies.high).toBeCloseTo(3.8415 / 53.8415, 4);
  // Wilson's upper bound for 10 of 100.
  expect(tangoInterval(differences(10, 0, 90), 0.05).high).toBeCloseTo(0.1744, 3);
});

test("repositories are said to disagree only if their gaps really differ", () => {
  expect(disagreementP([differences(10, 0, 10), differences(0, 8, 12)])).toBeLessThan(0.01);
  expect(disagreementP([differences(7, 0, 13), differences(5, 0, 15)])).toBeGreaterThan(0.5);
});

test("the tasks on which earlier runs disagreed come first, led by those that the better run won", () => {
  const tasks = times(6, 0).map((_, at) => taskOf(at));
  const scores = (results) => new Map(results.map((result, at) => [tasks[at], result]));
  const order = informativeOrder(tasks, [scores([1, 0, 0, 1, 1, 1]), scores([1, 0, 1, 0, 0, 1])]);
  const ids = order.tasks.map(({ id }) => id);
  expect([ids.slice(0, 2).sort(), ids[2], order.isInformed]).toEqual([["t3", "t4"], "t2", true]);
  expect(informativeOrder(tasks, [scores([1, 0, 0, 1, 1, 1])]).isInformed).toBe(false);
});

test("the estimate of a dry run grows as the gap shrinks, and says when the tasks will not do", () => {
  expect(tasksToDecide(500, 0.2, 1)).toBeLessThan(tasksToDecide(500, 0.1, 1));
  expect(tasksToDecide(500, 0.1, 1)).toBeLessThan(tasksToDecide(500, 0.1, 3));
  expect([tasksToDecide(500, 0, 1), tasksToDecide(20, 0.2, 1)]).toEqual([null, null]);
  expect(tasksToDecide(500, 0, 1, 0.1)).toBeLessThan(200);
});

suite("replays of SWE-bench Verified's leaderboard", ["../shared/data"], () => {
  const agents = () => readResults(sharedFile("swe-bench/results-matrix.json"));

  test("agents 15 to 25 points apart are told apart within 50 tasks, and within 30 after three earlier runs", () => {
    const pairs = pairsApart(agents(), 0.15, 0.25, 201);
    expect(medianOf(pairs.map((pair) => tasksUntilDecided(pair)))).toBeLessThanOrEqual(50);
    expect(medianOf(pairs.map((pair) => tasksUntilDecided(pair, pair.earlier)))).toBeLessThanOrEqual(30);
  });

  test("watching two equal agents seldom names a winner", () => {
    const first200 = ({ seed, better, worse }) => ({ seed, better: better.slice(0, 200), worse: worse.slice(0, 200) });
    const pairs = pairsApart(agents(), 0, 0.25, 100).map(swapped).map(first200);
    expect(shareOf(pairs, (pair) => isEverCalled(pair, ["ahead"], { isUntilDecided: false }))).toBeLessThanOrEqual(
      0.05,
    );
  });
});
