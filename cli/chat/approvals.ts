import type { AgentEvent } from '../../plugins/agents/shared/events.js';
import type { Approval, Decision } from '../../plugins/agents/shared/records.js';
import type { AgentX } from '../../sdk/agents/types.js';
import { Allowances, chosenIn } from '../allowances.js';
import { noTerminalFor } from '../approver.js';
import type { Terminal } from '../terminal.js';
import { planRows } from './activity.js';
import { diffRows, patchRows, quoted } from './diff.js';
import type { Layout } from './layout.js';
import type { View } from './view.js';

type Answer = Omit<Decision, 'approvalId'>;

/** Puts the agent's questions to the person, one at a time. */
export function answerApprovals(agentx: AgentX, view: View, terminal: Terminal): void {
  const { layout } = view;
  const allowances = new Allowances();
  const open = new Map<string, AbortController>();

  async function ask(approval: Approval, signal: AbortSignal): Promise<Answer> {
    if (await allowances.cover(approval)) return { approved: true };
    if (!terminal.canAsk) return { approved: false, reason: noTerminalFor(approval.toolName) };
    const details = detailsOf(approval, layout);
    if (signal.aborted) return { approved: false };
    view.report(details);

    const key = (letter: string, meaning: string): string => `${layout.paint('bold', `[${letter}]`)} ${meaning}`;
    const offers = allowances.offersFor(approval);
    const length = details.length > 20 ? ` (${details.length} lines above)` : '';
    const question = [
      ...layout.paragraph(approval.question + length, ['bold', 'yellow']),
      [key('y', 'once'), ...(offers.length > 0 ? [key('a', 'always')] : []), key('n', 'no')].join('  '),
      ...offers.flatMap(({ word, meaning }) => layout.verbatim(`[${word[0]}] ${meaning}`, 'dim')),
    ];
    const typed = (await view.ask(question, signal)).trim();
    const chosen = chosenIn(offers, typed);
    if (chosen) view.report(layout.verbatim(await chosen.take(), 'dim'));
    if (chosen || /^(y(es)?|o(nce)?|a(lways)?)$/i.test(typed)) return { approved: true };
    return { approved: false, reason: /^(no?)?$/i.test(typed) ? undefined : `The user refused, and said: ${typed}` };
  }

  agentx.on('approval_request', async ({ data, context }: AgentEvent<'approval_request'>) => {
    const withdrawn = new AbortController();
    open.set(data.approvalId, withdrawn);
    const { approved, reason } = await terminal.exclusively(() => ask(data, withdrawn.signal));
    // It fails only if the question has just been closed, as by an interrupt.
    if (!withdrawn.signal.aborted)
      await agentx.approvals.answer(context.agentId, data.approvalId, approved, reason).catch(() => {});
  });
  agentx.on('approval_resolved', ({ data }) => {
    open.get(data.approvalId)?.abort();
    open.delete(data.approvalId);
  });
}

/** Never shortened: the dangerous part could be at the end. */
function detailsOf({ plan, toolName, input = {}, preview = '' }: Approval, layout: Layout): string[] {
  if (plan) return planRows(plan, layout);
  if (!toolName) return [];
  const diff = diffRows(preview, layout);
  if (diff) return diff;
  const rows = Object.entries(input).flatMap(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
    if (name === 'patch') return patchRows(text.split('\n'), layout);
    if (name === 'command') return quoted(`$ ${text}`, 'cyan', layout);
    return quoted(`${name}: ${text.replaceAll('\n', '\n  ')}`, undefined, layout);
  });
  return [...layout.verbatim(toolName, 'bold'), ...rows, ...(preview ? quoted(preview, 'yellow', layout) : [])];
}
