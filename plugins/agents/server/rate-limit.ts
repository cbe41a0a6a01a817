import { SDKError } from 'toolpack-runtime/plugin';

const BURST_SECONDS = 10;

export class RateLimit {
  #credit = Number.POSITIVE_INFINITY;
  #countedAt = performance.now();

  constructor(private readonly perSecond: number) {}

  /** Counts one request, or throws. */
  spend(): void {
    const { perSecond } = this;
    const now = performance.now();
    this.#credit = Math.min(this.#credit + ((now - this.#countedAt) * perSecond) / 1000, perSecond * BURST_SECONDS);
    this.#countedAt = now;
    if (this.#credit < 1)
      throw new SDKError(
        `More than ${perSecond} requests a second (server.maxRequestsPerSecond).`,
        'LIMIT_EXCEEDED',
        429,
      );
    this.#credit--;
  }
}
