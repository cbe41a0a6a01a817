import type { ToolOutput } from '../../../schemas/tools.js';

/** Leaves room for a note below the executor's default limit, so that a tool's own advice is never cut off. */
export const RESULT_CHARS = 19_000;

export function output(content: string, value: unknown, more?: Pick<ToolOutput, 'images' | 'isError'>): ToolOutput {
  return { type: 'tool_output', content, value, ...more };
}

/** As many of `lines` as a result holds. If some are left out, a note ends with `advice`. */
export function listing(lines: readonly string[], advice: string): string {
  let room = RESULT_CHARS;
  const firstLeftOut = lines.findIndex((line) => {
    room -= line.length + 1;
    return room < 0;
  });
  if (firstLeftOut < 0) return lines.join('\n');
  const note = `[Cut: ${firstLeftOut} of ${lines.length} lines are shown. ${advice}]`;
  return [...lines.slice(0, firstLeftOut), note].join('\n');
}

export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}
