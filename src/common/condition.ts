/** Lets callers wait until something has changed, and then look again. */
export class Condition {
  private readonly waiting = new Set<() => void>();

  /** Resolves at the next `notifyAll`, or after `milliseconds`. */
  wait(signal?: AbortSignal, milliseconds?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const wake = () => {
        clearTimeout(timer);
        this.waiting.delete(wake);
        signal?.removeEventListener("abort", wake);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      const timer = milliseconds === undefined ? undefined : setTimeout(wake, milliseconds);
      this.waiting.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }

  notifyAll(): void {
    for (const wake of [...this.waiting]) wake();
  }
}
