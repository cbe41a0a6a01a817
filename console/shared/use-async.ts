import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from 'toolpack-runtime/plugin';

export interface Loaded<Value> {
  /** Stays while a newer one is loading. */
  readonly value?: Value;
  readonly problem?: string;
  reload(): void;
}

/** Loads when `inputs` change, unless `load` gives nothing. The signal aborts when its result is no longer wanted. */
export function useLoaded<Value>(
  load: (signal: AbortSignal) => Promise<Value> | undefined,
  inputs: readonly unknown[],
): Loaded<Value> {
  const [state, setState] = useState<Omit<Loaded<Value>, 'reload'>>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const wanted = new AbortController();
    const { signal } = wanted;
    load(signal)?.then(
      (value) => signal.aborted || setState({ value }),
      (error: unknown) => signal.aborted || setState(({ value }) => ({ value, problem: messageOf(error) })),
    );
    return () => wanted.abort();
  }, [...inputs, round]);
  return { ...state, reload: useCallback(() => setRound((last) => last + 1), []) };
}

export interface Action {
  readonly isRunning: boolean;
  readonly problem?: string;
  /** Does nothing while earlier work is running, so that a button need not be disabled and lose the focus. */
  run(work: () => Promise<unknown>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isRunning: false });
  // The state is only seen after the next render.
  const isRunning = useRef(false);
  const change = (next: typeof state): void => {
    isRunning.current = next.isRunning;
    setState(next);
  };
  return {
    ...state,
    run(work) {
      if (isRunning.current) return;
      change({ isRunning: true });
      work().then(
        () => change({ isRunning: false }),
        (error: unknown) => change({ isRunning: false, problem: messageOf(error) }),
      );
    },
  };
}
