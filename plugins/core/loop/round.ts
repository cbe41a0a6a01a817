import pLimit from 'p-limit';
import type { Infer, PendingApproval, Run, RunOutcome, ToolCall, ToolResult } from 'toolpack-runtime/plugin';
import { portableName } from 'toolpack-runtime/plugin';
import type { loopSettings } from './settings.js';

type Config = Infer<{ properties: typeof loopSettings }>;

/** Answers the calls of one round. Resolves to how the run ends if some are left open for its caller. */
export async function playRound(
  run: Run,
  calls: readonly ToolCall[],
  config: Config,
): Promise<Omit<RunOutcome, 'text'> | undefined> {
  const { autoExecute = config.autoExecute, callerTools = [] } = run.settings;
  const isCallers = ({ name }: ToolCall): boolean =>
    callerTools.some((tool) => tool.name === name) && !run.tools.some((tool) => tool.name === name);
  // A malformed call is never handed on: its empty arguments would pass for real ones.
  const ours = calls.filter((call) => call.malformed || (autoExecute && !isCallers(call)));
  const pending: PendingApproval[] = [];
  const [first] = ours;
  if (first && ours.length === 1) await answer(run, first, pending, false);
  else await answerInOrder(run, ours, pending, config);

  if (pending.length === 0) return ours.length < calls.length ? { finishReason: 'tool_calls' } : undefined;
  const pendingApprovals = ours.flatMap((call) => pending.find(({ id }) => id === call.id) ?? []);
  return { finishReason: 'tool_calls', pendingApprovals };
}

/**
 * Reads run side by side. A call that may change something keeps its place in the order: models send "write the file,
 * run it" or "add, commit" as one round, and mean one after the other. So it does not pass a call that waits, and
 * nothing passes it.
 */
async function answerInOrder(
  run: Run,
  calls: readonly ToolCall[],
  pending: PendingApproval[],
  config: Config,
): Promise<void> {
  const limit = pLimit(config.maxConcurrentCalls);
  let sideBySide: Promise<void>[] = [];
  let isHeld = false;
  for (const call of calls) {
    if (keepsItsPlace(run, call, config)) {
      await Promise.all(sideBySide);
      sideBySide = [];
      await answer(run, call, pending, pending.length > 0);
      isHeld = pending.length > 0;
    } else sideBySide.push(limit(answer, run, call, pending, isHeld));
  }
  await Promise.all(sideBySide);
}

function keepsItsPlace({ tools }: Run, { name }: ToolCall, { undeclaredInOrder }: Config): boolean {
  // A call to a tool that was not shown still has the name that it had on the wire.
  const tool = tools.find((known) => known.name === name) ?? tools.find((known) => portableName(known.name) === name);
  // A `toolInput` tap may yet turn an unknown name into a write.
  if (!tool || tool.inOrder) return true;
  return tool.effects?.some((effect) => effect === 'write' || effect === 'shell') ?? undeclaredInOrder;
}

/** Commits the call's result, or leaves it open. A held call is still checked, so that all questions come at once. */
async function answer(run: Run, call: ToolCall, pending: PendingApproval[], isHeld: boolean): Promise<void> {
  const { approvals } = run.settings;
  let result: ToolResult;
  if (approvals && !call.malformed) {
    const checked = await run.use('executor').check(run, call);
    if (checked.pending) return void pending.push(checked.pending);
    // An answer is acted on at once, since the next request will not bring it again.
    if (isHeld && !Object.hasOwn(approvals, call.id)) return;
    result = await checked.execute();
  } else result = await run.use('executor').execute(run, call);
  const { content, images, isError } = result;
  await run.commit({ role: 'tool', callId: call.id, name: call.name, content, isError, ...(images && { images }) });
}
