import { addAbortListener } from "node:events";

/** Waits for cleanup work for a limited time, and ignores its failure. */
export function waitAtMost(milliseconds: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    const done = () => resolve(clearTimeout(timer));
    work.then(done, done);
  });
}

/** Rejects as soon as the signal is aborted, for work that cannot be stopped. */
export function untilAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const listening = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listening[Symbol.dispose]());
  });
}
