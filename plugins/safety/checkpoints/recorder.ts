import { utimes } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from 'toolpack-runtime/plugin';
import type * as worker from './checkpoints.worker.js';
import { type Activity, HEARTBEAT_MS } from './format.js';
import { type Place, Store } from './store.js';

type Work = typeof worker;

/** What the recorders of a runtime share. */
export interface Surroundings {
  run<Name extends keyof Work>(
    name: Name,
    input: Parameters<Work[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Work[Name]>>>;
  /** Why the workspace has no checkpoints for now. */
  troubleIn(root: string): string | undefined;
  report(root: string, trouble: string): void;
}

/** From the start of a call that may write until no such call runs. Only what changes meanwhile counts as the turn's. */
interface Watch {
  activity: Activity;
  readonly written: Set<string>;
  readonly calls: Set<object>;
  hasCheckpoint?: boolean;
  trouble?: string;
  heartbeat?: NodeJS.Timeout;
}

/** For a command that was stopped to finish its last write. */
const WIND_DOWN_MS = 100;

/** Takes the checkpoints of one session, one step at a time. A failure to take one is reported, and never thrown. */
export class Recorder {
  #watch?: Watch;
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(
    readonly place: Place,
    private readonly around: Surroundings,
    private readonly onIdle: () => void,
  ) {}

  /** Resolves when the call may start. */
  enter(call: object, activity: Activity, signal: AbortSignal): Promise<void> {
    this.#watch ??= { activity, written: new Set(), calls: new Set() };
    const watch = this.#watch;
    watch.calls.add(call);
    const { limits, ranCommands } = watch.activity;
    watch.activity = {
      ...watch.activity,
      limits: [...new Set([...limits, ...activity.limits])],
      ranCommands: ranCommands || activity.ranCommands,
    };
    return this.inOrder(() => this.#begin(watch, signal));
  }

  noteWrite(file: string): void {
    this.#watch?.written.add(file);
  }

  /** Resolves when what the call did is recorded, unless others still run. It may be called again. */
  async leave(call: object, wasStopped: boolean): Promise<void> {
    const watch = this.#watch;
    if (watch?.calls.delete(call) && watch.calls.size === 0) {
      this.#watch = undefined;
      void this.inOrder(async () => {
        if (wasStopped) await sleep(WIND_DOWN_MS);
        await this.#end(watch);
      });
    }
    await this.settled();
  }

  settled(): Promise<unknown> {
    return this.#queue;
  }

  inOrder<Value>(work: () => Promise<Value>): Promise<Value> {
    this.#waiting++;
    const result = this.#queue.then(work).finally(() => {
      if (--this.#waiting === 0 && !this.#watch) this.onIdle();
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async #begin(watch: Watch, signal: AbortSignal): Promise<void> {
    const { place, around } = this;
    if (watch.hasCheckpoint) return;
    watch.trouble ??= around.troubleIn(place.root);
    if (watch.trouble) return;
    try {
      await around.run('begin', { place, activity: watch.activity }, signal);
      watch.hasCheckpoint = true;
      const { checkpointFile } = new Store(place);
      const beat = (): unknown => utimes(checkpointFile, new Date(), new Date()).catch(() => {});
      watch.heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    } catch (error) {
      if (!signal.aborted) this.#fail(watch, error);
    }
  }

  async #end(watch: Watch): Promise<void> {
    const { place, around } = this;
    const { activity, hasCheckpoint, heartbeat, written } = watch;
    clearInterval(heartbeat);
    if (hasCheckpoint)
      await around.run('end', { place, activity, written: [...written] }).catch((error) => this.#fail(watch, error));
    const { trouble } = watch;
    // The trouble has been reported, and may well stop this too.
    if (trouble) await around.run('giveUp', { place, activity, trouble }).catch(() => {});
  }

  #fail(watch: Watch, error: unknown): void {
    watch.trouble = messageOf(error);
    this.around.report(this.place.root, watch.trouble);
  }
}
