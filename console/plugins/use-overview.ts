import { useEffect } from 'preact/hooks';
import type { Overview } from '../../plugins/agents/shared/admin.js';
import type { Server } from '../connection.js';
import { type Loaded, useLoaded } from '../shared/use-async.js';

const REFRESH_MS = 2000;

/**
 * The server tells of changes to its plugins. It is asked again while the times of their taps are `onScreen`, and
 * while something is broken, since a config that is mended may change no plugin.
 */
export function useOverview({ admin, isOnline }: Server, onScreen: boolean): Loaded<Overview> {
  const overview = useLoaded(
    () => (isOnline ? admin?.request('admin.watch', {}) : undefined),
    [admin, isOnline, onScreen],
  );
  const { value, problem, reload } = overview;
  useEffect(() => admin?.on('admin.changed', reload), [admin, reload]);
  const isPolled = onScreen || Boolean(value?.failures.length);
  // Counted from the last answer, so that a slow one is not overtaken.
  useEffect(() => {
    const timer = isPolled && (value || problem) ? setTimeout(reload, REFRESH_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isPolled, value, problem, reload]);
  return overview;
}
