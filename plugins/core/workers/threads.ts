import type { Piscina } from 'piscina';
import {
  AbortError,
  messageOf,
  onAbort,
  TimeoutError,
  untilAborted,
  type WorkerCall,
  type WorkerModule,
} from 'toolpack-runtime/plugin';

/** A warm thread can hold hundreds of megabytes, so it does not stay for ever. */
const IDLE_MS = 600_000;

export function openThreads(compile: () => Promise<string>): WorkerModule {
  let pool: Promise<Piscina> | undefined;
  let isClosed = false;

  async function createPool(): Promise<Piscina> {
    const [filename, { Piscina }] = await Promise.all([compile(), import('piscina')]);
    // The host's own flags, such as a loader or --input-type, are not meant for these threads.
    const created = new Piscina({ filename, minThreads: 0, idleTimeout: IDLE_MS, execArgv: [], atomics: 'disabled' });
    // A thread that fails while it is idle is replaced by the next call.
    return created.on('error', () => {});
  }

  return {
    async run<Result>(name: string, input?: unknown, { timeoutMs, signal }: WorkerCall = {}): Promise<Result> {
      if (isClosed) throw new Error(`"${name}" cannot run, because its module was closed.`);
      const stop = new AbortController();
      const stopListening = onAbort(signal, () => stop.abort(new AbortError(signal?.reason)));
      const timeOut = (): void => stop.abort(new TimeoutError(`"${name}" did not finish in ${timeoutMs} ms.`));
      const timer = timeoutMs ? setTimeout(timeOut, timeoutMs) : undefined;
      pool ??= createPool();
      try {
        return await (await untilAborted(pool, stop.signal)).run(input, { name, signal: stop.signal });
      } catch (error) {
        if (stop.signal.aborted) throw stop.signal.reason;
        // piscina's words name only the file, which may be a temporary one.
        throw /^No handler function/.test(messageOf(error)) ? new Error(`The module exports no "${name}".`) : error;
      } finally {
        clearTimeout(timer);
        stopListening();
      }
    },
    async close() {
      isClosed = true;
      await (await pool?.catch(() => undefined))?.destroy();
    },
  };
}
