/** Runs jobs one at a time. A job that is aborted while it waits is rejected at once, and never starts. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(signal: AbortSignal | undefined, job: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const leave = (): void => reject(signal?.reason);
      signal?.addEventListener("abort", leave, { once: true });
      this.last = this.last
        .then(() => {
          signal?.removeEventListener("abort", leave);
          signal?.throwIfAborted();
          return job();
        })
        .then(resolve, reject);
    });
  }
}
