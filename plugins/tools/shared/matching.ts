import { withinCpuTime } from 'toolpack-runtime/plugin';

const MOST_MS = 30;
const USUAL_MS = 0.5;
/** Three stars in one name, three of `**`, or a repeated group: each multiplies the ways in which a path might match. */
const MAY_BACKTRACK = /(\*[^*/]+){2}\*|(\*\*.+){2}\*\*|(?<!\\)[*+!]\(|\)[*+{]/;

/** A test for paths, which throws rather than hold up every other run. */
export async function matcherOf(globs: readonly string[]): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const isMatch = picomatch([...globs], { dot: true });
  if (!globs.some((glob) => glob.length > 500 || MAY_BACKTRACK.test(glob))) return isMatch;
  const problem = 'The pattern takes too long to match. Use fewer wildcards.';
  let creditMs = MOST_MS;
  return (path) =>
    withinCpuTime(
      MOST_MS,
      () => {
        // Many paths that each take a little less would do the same harm.
        if (creditMs < 0) throw new Error(problem);
        const before = process.cpuUsage();
        const matches = isMatch(path);
        creditMs = Math.min(MOST_MS, creditMs + USUAL_MS - process.cpuUsage(before).user / 1000);
        return matches;
      },
      problem,
    );
}
