import pLimit from 'p-limit';
import type { Run, ToolCall } from 'toolpack-runtime/plugin';

/**
 * Runs the calls of one round side by side, and commits each result. A plain write keeps its place in the order:
 * models send "write the file, run it" or "add, commit" as one round, and mean one after the other.
 */
export async function answerCalls(run: Run, calls: readonly ToolCall[], concurrency: number): Promise<void> {
  const [first] = calls;
  if (first && calls.length === 1) return answer(run, first);

  const limit = pLimit(concurrency);
  let sideBySide: Promise<void>[] = [];
  for (const call of calls) {
    if (isPlainWrite(run, call)) {
      await Promise.all(sideBySide);
      sideBySide = [];
      await answer(run, call);
    } else sideBySide.push(limit(answer, run, call));
  }
  await Promise.all(sideBySide);
}

/** Commands and downloads are slow, and are sent together in order to overlap. */
function isPlainWrite(run: Run, { name }: ToolCall): boolean {
  const effects = run.tools.find((tool) => tool.name === name)?.effects ?? [];
  return effects.includes('write') && !effects.includes('shell') && !effects.includes('network');
}

async function answer(run: Run, call: ToolCall): Promise<void> {
  const { content, images, isError } = await run.use('executor').execute(run, call);
  await run.commit({ role: 'tool', callId: call.id, name: call.name, content, isError, ...(images && { images }) });
}
