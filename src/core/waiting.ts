/** Waits for work that only tidies up: not for ever, and not minding if it fails. */
export function atMost(milliseconds: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    const done = () => resolve(clearTimeout(timer));
    work.then(done, done);
  });
}
