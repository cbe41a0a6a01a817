import { type Checkpoints, fault, type Kernel, type Run, type Undone, userEntry } from 'toolpack-runtime/plugin';
import type { QueuedRecord } from '../shared/store.js';

type Way = NonNullable<QueuedRecord['restore']>;

const MOST_NAMED = 50;

export function checkpointsOf(kernel: Kernel): Checkpoints {
  try {
    return kernel.use('checkpoints');
  } catch (error) {
    throw fault('SERVICE_UNKNOWN', 'No changes are kept to undo or show. Add "checkpoints" to plugins.', error);
  }
}

/** Does a turn's undo or redo, and tells the model, which would otherwise go on from files that are no more. */
export async function restore(run: Run, way: Way, turnId: string): Promise<Undone> {
  const undone = await run.use('checkpoints')[way](run.session, turnId);
  const { request, restored, kept, limits } = undone;
  if (request === undefined) return undone;
  const lines = [
    headline(way, JSON.stringify(request), restored.length > 0),
    restored.length > 0 &&
      `These files are now as ${way === 'undo' ? 'they were before that request' : 'you had left them'}: ${named(restored)}`,
    kept.length > 0 && `Left alone, because they have been changed since: ${named(kept)}`,
    ...limits,
  ];
  await run.commit(userEntry(lines.filter(Boolean).join('\n')));
  return undone;
}

function headline(way: Way, request: string, hasRestored: boolean): string {
  if (!hasRestored) return `I asked to ${way} ${request}, but no file was ${way === 'undo' ? 'taken' : 'put'} back.`;
  return way === 'undo'
    ? `I have undone your changes and withdrawn my request ${request}. Do not make them again unless I ask.`
    : `I have put back your changes for ${request}.`;
}

function named(paths: readonly string[]): string {
  const more = paths.length - MOST_NAMED;
  return paths.slice(0, MOST_NAMED).join(', ') + (more > 0 ? `, and ${more} more` : '');
}
