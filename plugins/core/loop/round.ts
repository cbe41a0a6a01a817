import pLimit from 'p-limit';
import { type Infer, portableName, type Run, type ToolCall } from 'toolpack-runtime/plugin';
import type { loopSettings } from './settings.js';

type Config = Infer<{ properties: typeof loopSettings }>;

/**
 * Runs the calls of one round, and commits each result. Reads run side by side. A call that may change something keeps
 * its place in the order: models send "write the file, run it" or "add, commit" as one round, and mean one after the other.
 */
export async function answerCalls(run: Run, calls: readonly ToolCall[], config: Config): Promise<void> {
  const [first] = calls;
  if (first && calls.length === 1) return answer(run, first);

  const limit = pLimit(config.maxConcurrentCalls);
  let sideBySide: Promise<void>[] = [];
  for (const call of calls) {
    if (keepsItsPlace(run, call, config)) {
      await Promise.all(sideBySide);
      sideBySide = [];
      await answer(run, call);
    } else sideBySide.push(limit(answer, run, call));
  }
  await Promise.all(sideBySide);
}

function keepsItsPlace({ tools }: Run, { name }: ToolCall, { undeclaredInOrder }: Config): boolean {
  // A call to a tool that was not shown still has the name that it had on the wire.
  const tool = tools.find((known) => known.name === name) ?? tools.find((known) => portableName(known.name) === name);
  // A `toolInput` tap may yet turn an unknown name into a write.
  if (!tool) return true;
  return tool.effects?.some((effect) => effect === 'write' || effect === 'shell') ?? undeclaredInOrder;
}

async function answer(run: Run, call: ToolCall): Promise<void> {
  const { content, images, isError } = await run.use('executor').execute(run, call);
  await run.commit({ role: 'tool', callId: call.id, name: call.name, content, isError, ...(images && { images }) });
}
