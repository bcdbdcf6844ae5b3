import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf } from "../src/execution/sandboxes/processes.ts";

const TICKS_A_SECOND = 100;
/** Time for `adopt.py` to collect the processes that have just ended. */
const SETTLING_MS = 200;

/** The process above the benchmark, which gets the times of the sandbox's processes. Only Linux has one. */
export const ADOPTER = Number(process.env.REPOTRIAL_TEST_ADOPTER);

/** The processor time of a process and of its children that have ended. */
function ticksOf(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
  } catch {
    return 0;
  }
}

async function usedSoFar() {
  await sleep(SETTLING_MS);
  const { user, system } = process.cpuUsage();
  const all = descendantsOf(ADOPTER).reduce((sum, pid) => sum + ticksOf(pid), 0) / TICKS_A_SECOND;
  return { all, own: (user + system) / 1e6 };
}

/** The seconds of processor time that the work takes: in `all` processes, and in the `commands` that it starts. */
export async function processorSecondsOf(work) {
  const before = await usedSoFar();
  await work();
  const after = await usedSoFar();
  const all = after.all - before.all;
  return { all, commands: all - (after.own - before.own) };
}
