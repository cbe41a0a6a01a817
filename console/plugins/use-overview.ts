import { useEffect } from 'preact/hooks';
import type { Overview } from '../../plugins/agents/shared/admin.js';
import type { Server } from '../connection.js';
import { type Loaded, useLoaded } from '../shared/use-async.js';

const REFRESH_MS = 2000;

/** The server tells of changes to its plugins. The times of their taps are asked for while they are `onScreen`. */
export function useOverview({ admin, isOnline }: Server, onScreen: boolean): Loaded<Overview> {
  const overview = useLoaded(
    () => (isOnline ? admin?.request('admin.watch', {}) : undefined),
    [admin, isOnline, onScreen],
  );
  const { value, problem, reload } = overview;
  useEffect(() => admin?.on('admin.changed', reload), [admin, reload]);
  // Counted from the last answer, so that a slow one is not overtaken.
  useEffect(() => {
    const timer = onScreen && (value || problem) ? setTimeout(reload, REFRESH_MS) : undefined;
    return () => clearTimeout(timer);
  }, [onScreen, value, problem, reload]);
  return overview;
}
