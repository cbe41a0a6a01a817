import type { ApprovalAnswer, ApprovalRequests, Denial, GuardedCall, Run } from 'toolpack-runtime/plugin';
import { lineageOf, refusalIn } from 'toolpack-runtime/plugin';

const CANNOT_WAIT =
  'It needs approval, and this request can wait only for that of a call which the main agent makes itself.';

/** The answer that came with the request. Only the run that was given it has it: a child's call ids are its own. */
export function givenAnswer({ id }: GuardedCall, { settings: { approvals } }: Run): ApprovalAnswer | undefined {
  return approvals && Object.hasOwn(approvals, id) ? approvals[id] : undefined;
}

/** Says no to any question, in a run that must not wait for a person. */
export function refuseToWait(run: Run): ApprovalAnswer | undefined {
  return lineageOf(run).some(({ settings }) => settings.approvals)
    ? { approved: false, reason: CANNOT_WAIT }
    : undefined;
}

export function denialIn(answer: ApprovalAnswer): Denial | undefined {
  const deny = refusalIn(answer);
  return deny ? { deny } : undefined;
}

export async function askPerson(call: ApprovalRequests['tool'], run: Run, why: string): Promise<Denial | undefined> {
  const preview = call.tool.preview && (await run.use('executor').preview?.(run, call));
  const shown = { question: `Run ${call.name}?`, ...(preview && { preview: run.use('secrets').redact(preview) }) };
  if (run.settings.approvals) return { deny: CANNOT_WAIT, ...shown };
  const answer = await run.call('approvalAsk', { ...call, kind: 'tool', ...shown });
  return answer === undefined ? { deny: `${why} ${refusalIn(answer)}` } : denialIn(answer);
}

export async function askIfNeeded(call: GuardedCall, run: Run): Promise<Denial | undefined> {
  const { tool } = call;
  const isNeeded = typeof tool.needsApproval !== 'function' || (await tool.needsApproval(call.arguments, run));
  return isNeeded ? askPerson(call, run, 'The tool has needsApproval.') : undefined;
}
