import { createHash } from 'node:crypto';
import { lstat, rename, rm, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, ifMissing } from './places.js';

/** A lock that nobody has refreshed for this long was left by a crash. */
const STALE_MS = 15_000;

/**
 * As in git, the lock on a file is the draft of its next version: an exclusively created sibling.
 * So it holds between sessions, runtimes and processes, and one rename both publishes and unlocks.
 */
export class Lock {
  readonly draft: string;
  #isHeld = false;

  constructor(readonly target: string) {
    const hash = createHash('sha256').update(basename(target)).digest('hex').slice(0, 16);
    this.draft = join(dirname(target), `.toolpack-${hash}.tmp`);
  }

  async acquire(signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      try {
        await writeFile(this.draft, '', { flag: 'wx' });
        this.#isHeld = true;
        return;
      } catch (error) {
        if (errorCode(error) !== 'EEXIST')
          throw new Error(`Cannot write in ${dirname(this.target)} (${errorCode(error)}).`);
      }
      const held = await lstat(this.draft).catch(ifMissing);
      if (held && Date.now() - held.mtimeMs > STALE_MS) await rm(this.draft, { force: true });
      else await sleep(Math.random() * Math.min(attempt * 4, 100));
    }
  }

  async refresh(): Promise<void> {
    if (this.#isHeld) await utimes(this.draft, new Date(), new Date()).catch(() => {});
  }

  async publish(): Promise<void> {
    await rename(this.draft, this.target);
    this.#isHeld = false;
  }

  async release(): Promise<void> {
    if (!this.#isHeld) return;
    this.#isHeld = false;
    await rm(this.draft, { force: true });
  }
}

/** Runs `work` while no other tool changes `paths`, whose folders must exist. */
export async function whileLocked<Value>(
  paths: readonly string[],
  signal: AbortSignal,
  work: (locks: readonly Lock[]) => Promise<Value>,
): Promise<Value> {
  // Everyone locks in the same order, so two batches cannot wait for each other.
  const locks = [...new Set(paths)].sort().map((path) => new Lock(path));
  const heartbeat = setInterval(() => locks.map((lock) => lock.refresh()), STALE_MS / 5);
  try {
    for (const lock of locks) await lock.acquire(signal);
    return await work(locks);
  } finally {
    clearInterval(heartbeat);
    await Promise.all(locks.map((lock) => lock.release()));
  }
}
