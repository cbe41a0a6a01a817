import type { Readable } from 'node:stream';
import { cutText, type ToolContext } from 'toolpack-runtime/plugin';
import { withoutTerminalCodes } from './terminal-text.js';

const EVERY_MS = 400;
const MOST_LINES = 5;
const LONGEST_SHOWN = 200;
/** Far more than is shown, so that a secret in a long line is still whole when it is redacted. */
const LONGEST_KEPT = 16_000;

/**
 * Emits the last lines of the streams as `tool_progress`, until the returned function is called. A line waits for its
 * end, since half a secret would not be recognised.
 */
export function showLiveOutput({ run, callId: id }: ToolContext, streams: readonly Readable[]): () => void {
  let last: string[] = [];
  let [count, shown] = [0, 0];
  for (const stream of streams) {
    let unfinished = '';
    stream.on('data', (text: string) => {
      const lines = (unfinished + text).split('\n');
      unfinished = (lines.pop() ?? '').slice(0, LONGEST_KEPT);
      count += lines.length;
      last = [...last, ...lines.slice(-MOST_LINES)].slice(-MOST_LINES);
    });
  }
  const timer = setInterval(() => {
    if (count === shown) return;
    shown = count;
    const text = withoutTerminalCodes(last.map((line) => `${line.slice(0, LONGEST_KEPT)}\n`).join(''));
    const lines = run.use('secrets').redact(text).split('\n').slice(0, -1);
    const message = lines.map((line) => cutText(line, LONGEST_SHOWN).trimEnd()).join('\n');
    run.emit({ type: 'tool_progress', id, progress: count, message });
  }, EVERY_MS);
  return () => clearInterval(timer);
}
