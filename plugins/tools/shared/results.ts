import type { ToolContext, ToolOutput } from 'toolpack-runtime/plugin';

/** The characters that a tool may fill, so that the executor never cuts off the note after them. */
export function roomIn({ maxChars }: Pick<ToolContext, 'maxChars'>): number {
  return Math.max(Math.ceil(maxChars / 2), maxChars - 1000);
}

export const LONGEST_OUTPUT = 1_000_000;

/** The same for output that cannot be had a page at a time, and would otherwise be lost. */
export function roomForOutput(context: ToolContext): number {
  return Math.max(roomIn(context), context.run.settings.keepsWholeResults ? LONGEST_OUTPUT : 0);
}

export function output(
  content: string,
  value: unknown,
  more?: Pick<ToolOutput, 'images' | 'isError' | 'exitCode'>,
): ToolOutput {
  return { type: 'tool_output', content, value, ...more };
}

/** As many of `lines` as a result holds. If some are left out, a note ends with `advice`. */
export function listing(context: ToolContext, lines: readonly string[], advice: string): string {
  let room = roomForOutput(context);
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
