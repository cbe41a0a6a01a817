import type { GuardedCall } from 'toolpack-runtime/plugin';
import type { Activity, Turn } from './format.js';

const MOST_NAMED = 10;
const GIT_STAYS = 'Commits, branches and what is staged in git are not taken back.';

/** What a call may do that no copy of a file takes back. Nothing at all for a call that only reads. */
export function reachOf({
  tool,
  effects = tool.effects,
}: GuardedCall): Pick<Activity, 'limits' | 'ranCommands'> | undefined {
  if (effects && !effects.includes('write') && !effects.includes('shell')) return undefined;
  const isDatabase = tool.category === 'database';
  const limits = [
    isDatabase && 'Changes to databases are not taken back.',
    !isDatabase && effects?.includes('network') && 'What was sent over the network is not taken back.',
    tool.category === 'version-control' && GIT_STAYS,
    tool.name === 'exec.run_background' && 'A background process is not stopped, and what it writes is not taken back.',
  ];
  return {
    limits: limits.filter((limit) => typeof limit === 'string'),
    ranCommands: effects?.includes('shell') ?? true,
  };
}

/** The sentences on what cannot be taken back of this turn. */
export function limitsOf({ limits, missed, ranCommands }: Turn, maxFileBytes: number): string[] {
  const sentences = [
    ...naming('Ignored files are not taken back', missed.ignored),
    ...naming(`Files over ${maxFileBytes} bytes are not taken back`, missed.large),
    ...naming('Databases are not taken back', missed.database),
    ...naming('Files outside the workspace are not taken back', missed.outside),
    ...naming('These were moved in from a place without copies, and stay', missed.movedIn),
    ...naming('These have no copy, and are not taken back', missed.other),
    ...(missed.git ? [GIT_STAYS] : []),
    ...limits,
    ...(ranCommands
      ? ['Anything that a command did in ignored folders or outside the workspace is not taken back.']
      : []),
  ];
  return [...new Set(sentences)];
}

export function naming(sentence: string, paths: readonly string[] = []): string[] {
  const more = paths.length > MOST_NAMED ? `, and ${paths.length - MOST_NAMED} more` : '';
  return paths.length > 0 ? [`${sentence}: ${paths.slice(0, MOST_NAMED).join(', ')}${more}.`] : [];
}
