import stringWidth from 'string-width';
import type { ToolResultMessage } from '../../plugins/agents/shared/records.js';
import { isCommand, verdictOn } from '../progress.js';
import { oneLine } from '../terminal.js';
import { fold, type Layout } from './layout.js';

export interface Call {
  readonly name: string;
  readonly input: Readonly<Record<string, unknown>>;
  /** Time spent waiting for an answer, which is no part of the call's own. */
  waitedMs?: number;
  /** What it last said of how far it has come. */
  progress?: string;
}

const INNER_CALLS_SHOWN = 10;
const OUTPUT_LINES_SHOWN = 5;

export function callRow({ name, input }: Call, mark: string, layout: Layout, note = ''): string {
  const room = Math.min(layout.width, 160) - 2 - (note ? note.length + 3 : 0);
  const title = layout.line(name, undefined, room);
  const subject = layout.line(subjectOf(input), 'dim', room - stringWidth(title) - 1);
  return [mark, title, subject, note && layout.paint('dim', `· ${note}`)].filter(Boolean).join(' ');
}

export function resultRows(call: Call, result: ToolResultMessage, layout: Layout): string[] {
  const { toolResult, duration, innerCalls = [] } = result;
  const { type, value } = toolResult.output;
  const verdict = verdictOn(result);
  const took = duration === undefined ? '' : describeDuration(Math.max(duration - (call.waitedMs ?? 0), 0));
  const markOf = (isError: boolean): string => (isError ? layout.paint('red', '✗') : layout.paint('green', '✓'));
  const more = innerCalls.length - INNER_CALLS_SHOWN;
  return [
    callRow(
      call,
      markOf(type !== 'text' || verdict !== undefined),
      layout,
      verdict === 'denied' ? verdict : [verdict, took].filter(Boolean).join(' · '),
    ),
    ...innerCalls
      .slice(0, INNER_CALLS_SHOWN)
      .map(
        ({ name, gist, isError, exitCode }) =>
          `  ${markOf(isError || Boolean(exitCode))} ${layout.line(`${name} ${gist}`, 'dim', Math.min(layout.width, 160) - 4)}`,
      ),
    ...(more > 0 ? layout.paragraph(`and ${more} more`, 'dim', '  ') : []),
    ...(type === 'text'
      ? outputRows(isCommand(call.input) ? outputIn(value) : '', layout)
      : layout.paragraph(oneLine(value, 240), 'dim', '  ')),
  ];
}

/** The last lines of a call's output, in one row each. */
export function outputRows(output: string, layout: Layout): string[] {
  const lines = output.trimEnd().split(/\r?\n/).slice(-OUTPUT_LINES_SHOWN);
  const room = layout.width - 5;
  return (output.trim() ? lines : []).map((line) => {
    const [start, more] = fold(layout.text(line.slice(0, 4 * room)), room);
    return layout.paint('dim', `  │ ${start}${more ? '…' : ''}`);
  });
}

/** What a command has written, without the headline and the names of the streams, which its result has for the model. */
export const outputIn = (result: string): string =>
  result.replace(/^(Failed\. )?(Exit code \d+|Ended by \w+)(\n|$)/, '').replace(/^std(out|err):\n/gm, '');

/** The arguments that say what a call is about, without their names. */
function subjectOf(input: Call['input']): string {
  const { command, query, pattern, url, path, file_path } = input;
  const telling = [command, query, pattern, url, path, file_path].filter((value) => typeof value === 'string');
  if (telling.length > 0) return telling.join(' ');
  return Object.keys(input).length > 0 ? JSON.stringify(input) : '';
}

export function describeDuration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
