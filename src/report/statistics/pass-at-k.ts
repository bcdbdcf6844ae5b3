/** The chance that `k` of `attempts`, drawn without replacement, are all among `some` of them. */
function allAmong(some: number, attempts: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, some - drawn) / (attempts - drawn);
  return chance;
}

/** For one task: the chance that any of `k` attempts passes (pass@k), and that all do (pass^k). Null with fewer attempts. */
export function passChances(attempts: number, passes: number, k: number): { any: number; all: number } | null {
  return k > attempts
    ? null
    : { any: 1 - allAmong(attempts - passes, attempts, k), all: allAmong(passes, attempts, k) };
}
