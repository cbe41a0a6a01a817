import { setImmediate as nextTurn } from 'node:timers/promises';
import { withinCpuTime } from 'toolpack-runtime/plugin';

const MOST_MS = 30;
const BREAK_EVERY_MS = 5;
/** For the number of globs and the length of each, since compiling them cannot be stopped. */
const MOST = 2000;
const TOO_SLOW = 'The pattern takes too long to match. Use fewer wildcards.';

/** The paths that match one of the globs. It takes breaks, and throws rather than let one path hold up every other run. */
export async function pathsMatching(
  globs: readonly string[],
  paths: readonly string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const found = new Set<string>();
  if (globs.length === 0 || paths.length === 0) return found;
  if (globs.length > MOST || globs.some((glob) => glob.length > MOST))
    throw new Error(`There are too many patterns, or one has more than ${MOST} characters.`);
  const { default: picomatch } = await import('picomatch');
  const isMatch = picomatch([...globs], { dot: true });
  for (let next = 0; ; await nextTurn()) {
    signal.throwIfAborted();
    const until = performance.now() + BREAK_EVERY_MS;
    // If it is stopped and begun again, it has only the path that it was at to finish.
    const matchSome = (): void => {
      for (let path = paths[next]; path !== undefined; path = paths[next]) {
        if (isMatch(path)) found.add(path);
        next++;
        if (performance.now() > until) return;
      }
    };
    withinCpuTime(MOST_MS, matchSome, TOO_SLOW);
    if (next === paths.length) return found;
  }
}

/** The globs that patterns stand for. As in an ignore file, a pattern without a slash applies at any depth, and to what a folder holds. */
export function atAnyDepth(patterns: readonly string[]): string[] {
  const globs = patterns.map((pattern) => pattern.replace(/\/$/, '')).filter(Boolean);
  const anchored = [...globs, ...globs.map(withPlainBrackets)].map((glob) =>
    glob.includes('/') ? glob : `**/${glob}`,
  );
  return [...new Set(anchored)].flatMap((glob) => [glob, `${glob}/**`]);
}

/** Web frameworks name folders `[id]` and `(group)`, which a glob would read as a class and a group. */
export const withPlainBrackets = (glob: string): string => glob.replace(/(?<!\\)[[\]()]/g, '\\$&');
