import { setMaxListeners } from 'node:events';
import type { Piscina } from 'piscina';
import type { WorkerCall, WorkerModule } from 'toolpack-runtime/plugin';
import { AbortError, messageOf, onAbort, TimeoutError, untilAborted } from 'toolpack-runtime/plugin';

/** A warm thread can hold hundreds of megabytes, so it does not stay for ever. */
const IDLE_MS = 600_000;

interface Pool {
  readonly threads: Piscina;
  /** Aborts when a thread fails outside a call, as when the module cannot load. Waiting calls would otherwise hang. */
  readonly broken: AbortSignal;
}

async function createPool(compile: () => Promise<string>, maxThreads?: number): Promise<Pool> {
  const [filename, { Piscina }] = await Promise.all([compile(), import('piscina')]);
  // The host's own flags, such as a loader or --input-type, are not meant for these threads.
  const threads = new Piscina({
    filename,
    minThreads: 0,
    ...(maxThreads && { maxThreads }),
    idleTimeout: IDLE_MS,
    execArgv: [],
    atomics: 'disabled',
  });
  const broken = new AbortController();
  setMaxListeners(0, broken.signal);
  threads.on('error', (error) => broken.abort(error));
  return { threads, broken: broken.signal };
}

export function openThreads(compile: () => Promise<string>, maxThreads?: number): WorkerModule {
  let pool: Promise<Pool> | undefined;
  let isClosed = false;

  /** One that fails is forgotten, so that the next call tries the module as it is then. */
  async function open(): Promise<Pool> {
    const opened = await createPool(compile, maxThreads).catch((error: unknown) => {
      pool = undefined;
      throw error;
    });
    onAbort(opened.broken, () => {
      pool = undefined;
      setImmediate(() => opened.threads.destroy());
    });
    return opened;
  }

  return {
    async run<Result>(
      name: string,
      input?: unknown,
      { timeoutMs, signal, transfer = [] }: WorkerCall = {},
    ): Promise<Result> {
      if (isClosed) throw new Error(`"${name}" cannot run, because its module was closed.`);
      const stop = new AbortController();
      const stopListening = onAbort(signal, () => stop.abort(new AbortError(signal?.reason)));
      const timeOut = (): void => stop.abort(new TimeoutError(`"${name}" did not finish in ${timeoutMs} ms.`));
      const timer = timeoutMs ? setTimeout(timeOut, timeoutMs) : undefined;
      pool ??= open();
      try {
        const { threads, broken } = await untilAborted(pool, stop.signal);
        // With the DOM's types loaded, piscina's type for the list is another.
        const running = threads.run(input, { name, signal: stop.signal, transferList: transfer as never });
        return await untilAborted(running, broken).catch((error: unknown) => Promise.reject(broken.reason ?? error));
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
      await (await pool?.catch(() => undefined))?.threads.destroy();
    },
  };
}
