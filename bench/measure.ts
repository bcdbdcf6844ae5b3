import { expect } from "vitest";
import { cli } from "../test/support/product.ts";

export const { repositories, candidates } = JSON.parse(process.env.REPOTRIAL_TEST_BENCH);

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median seconds of each piece of work. They take turns, so that a slow spell of the machine hits all alike. */
export async function medians(works, repeats = 5) {
  const times = works.map(() => []);
  for (let repeat = 0; repeat < repeats; repeat++)
    for (const [at, work] of works.entries()) times[at].push(await secondsOf(() => work(repeat)));
  return times.map(median);
}

export async function succeed(cwd, args, env) {
  const { status, stdout, stderr } = await cli(cwd, args, env);
  expect(status, stderr).toBe(0);
  return stdout;
}

/** A command's seconds, its own seconds of processor time, and its most memory. */
export async function useOf(cwd, args) {
  const start = performance.now();
  const env = { NODE_OPTIONS: `--import ${new URL("own-use.mjs", import.meta.url)}` };
  const { status, stderr } = await cli(cwd, args, env);
  expect(status, stderr).toBe(0);
  return { seconds: (performance.now() - start) / 1000, ...JSON.parse(/^used (.*)$/m.exec(stderr)[1]) };
}

export function printRatio(what, ours, theirs) {
  console.log(`${what}: ${ours.toFixed(2)} s against ${theirs.toFixed(2)} s, ${(ours / theirs).toFixed(3)}×`);
}
