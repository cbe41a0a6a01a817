import { constants } from 'node:os';
import type { ToolContext } from 'toolpack-runtime/plugin';
import type { Captured } from './captured.js';
import type { Exit, Finished } from './command.js';
import { roomForOutput } from './results.js';
import { withoutTerminalCodes } from './terminal-text.js';

export const OUTPUT_ADVICE = 'To see everything, send the output to a file and read that.';

/** As a shell gives it, so that a command which a signal has ended does not pass for one that succeeded. */
export function exitCodeOf({ exitCode, signal, timedOutAfter }: Finished): number | undefined {
  return signal && !timedOutAfter ? 128 + constants.signals[signal] : (exitCode ?? undefined);
}

export function describeExit({ exitCode, signal, timedOutAfter }: Exit & Pick<Finished, 'timedOutAfter'>): string {
  if (timedOutAfter)
    return `Timed out after ${timedOutAfter} ms and was ended. Pass a larger timeout if it needs longer.`;
  return signal ? `Ended by ${signal}` : `Exit code ${exitCode}`;
}

/** Both streams below a headline. Each may use the room that the other leaves. */
export function report(
  context: ToolContext,
  headline: string,
  { stdout, stderr }: Pick<Finished, 'stdout' | 'stderr'>,
): string {
  const section = (name: string, own: Captured, other: Captured): string[] => {
    const room = roomForOutput(context) - Math.min(other.length, roomForOutput(context) / 2);
    return own.length > 0
      ? [`${name}:`, withoutTerminalCodes(own.text(room, OUTPUT_ADVICE)).replace(/\r?\n$/, '')]
      : [];
  };
  return [headline, ...section('stdout', stdout, stderr), ...section('stderr', stderr, stdout)].join('\n');
}
