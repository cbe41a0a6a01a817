import { sumUsage, type TokenUsage } from 'toolpack-runtime/plugin';
import type { AgentEvent, StopReason } from '../../plugins/agents/shared/events.js';
import type { PlanOutline } from '../../plugins/agents/shared/records.js';
import { totalUsage } from '../../plugins/agents/shared/totals.js';
import type { Past } from '../conversation.js';
import { describeUsage } from '../progress.js';
import type { Style } from '../terminal.js';
import { type Call, describeDuration, resultRows } from './calls.js';
import type { Layout } from './layout.js';
import type { View } from './view.js';

const SHORTFALLS: Partial<Record<StopReason, string>> = {
  max_tokens: "The reply was cut off at the model's output limit.",
  content_filter: 'The provider withheld the reply.',
};

const STEP_MARKS: Record<PlanOutline['steps'][number]['status'], readonly [string, Style | undefined]> = {
  pending: ['○', undefined],
  in_progress: ['▸', 'bold'],
  completed: ['✓', 'dim'],
  failed: ['✗', 'red'],
  skipped: ['–', 'dim'],
};

/** Follows an agent's events: reports what has ended, and holds what is under way. */
export class Activity {
  readonly calls = new Map<string, Call>();
  plan?: PlanOutline;
  /** While a request waits to be tried again: until when. */
  retryAt?: number;
  /** The tokens of the last request and its reply. Unknown after a summary, until the next reply. */
  contextTokens?: number;
  /** A turn that a crash has left here ends later, and its total then takes the place of its messages'. */
  #past: Past = { messages: [], turns: [] };
  /** Of `#past`. */
  #spent = sumUsage([]);
  #spending = sumUsage([]);
  readonly #asked = new Map<string, { readonly call?: Call; readonly since: number }>();

  constructor(private readonly view: View) {}

  get usage(): TokenUsage {
    return sumUsage([this.#spent, this.#spending]);
  }

  /** Starts counting for another conversation. */
  startFrom({ messages, turns }: Past): void {
    this.#count({ messages, turns });
    const last = messages.findLast((message) =>
      message.role === 'assistant'
        ? message.usage
        : message.role === 'user' && /^\/compact\b/.test(String(message.content)),
    );
    this.contextTokens = last?.role === 'assistant' && last.usage ? tokensIn(last.usage) : undefined;
  }

  hear({ type, data, timestamp }: AgentEvent): void {
    const { view } = this;
    const { layout } = view;
    switch (type) {
      case 'text_delta':
        view.stream(data.text);
        break;
      case 'tool_use_start':
        this.calls.set(data.toolCallId, { name: data.toolName, input: {} });
        break;
      case 'tool_use_stop':
        this.calls.set(data.toolCallId, { name: data.toolName, input: data.input });
        break;
      case 'tool_progress': {
        const call = this.calls.get(data.toolCallId);
        if (call) call.progress = data.message || `${data.progress}${data.total ? ` of ${data.total}` : ''}`;
        break;
      }
      case 'retry_wait':
        this.retryAt = data.until;
        break;
      case 'message_delta':
        this.contextTokens = tokensIn(data.usage);
        this.#spending = sumUsage([this.#spending, data.usage]);
        break;
      case 'assistant_message':
        view.endReply();
        break;
      case 'message_stop': {
        const shortfall = SHORTFALLS[data.stopReason];
        view.endReply();
        if (shortfall) view.report(layout.paragraph(shortfall, 'yellow'));
        break;
      }
      case 'approval_request':
        this.#asked.set(data.approvalId, { call: this.calls.get(data.toolCallId ?? ''), since: timestamp });
        break;
      case 'approval_resolved': {
        const { call, since = timestamp } = this.#asked.get(data.approvalId) ?? {};
        if (call) call.waitedMs = (call.waitedMs ?? 0) + timestamp - since;
        this.#asked.delete(data.approvalId);
        break;
      }
      case 'tool_result_message': {
        const call = this.calls.get(data.toolCallId);
        // Without one, it is the result that a crash left owing.
        if (call) view.report(resultRows(call, data, layout), 'calls');
        this.calls.delete(data.toolCallId);
        break;
      }
      case 'plan_updated':
        this.plan = data.plan;
        break;
      case 'turn_response':
        this.#endTurn(data);
    }
  }

  #count(past: Past): void {
    this.#past = past;
    this.#spent = totalUsage(past.messages, past.turns);
  }

  #endTurn({ turnId, status, duration, usage, limitReached, shortfall }: AgentEvent<'turn_response'>['data']): void {
    const { view, plan } = this;
    const spent = usage ?? this.#spending;
    view.endReply();
    if (plan) view.report(planRows(plan, view.layout));
    if (limitReached) view.report(view.layout.paragraph(`The turn stopped at its ${limitReached} limit.`, 'yellow'));
    if (shortfall === 'empty') view.report(view.layout.paragraph('The reply was empty. /retry asks again.', 'yellow'));
    const facts = [
      ...(status === 'interrupted' ? ['Interrupted'] : []),
      ...(tokensIn(spent) > 0 ? [describeUsage(spent), describeDuration(duration)] : []),
    ];
    const line = facts.join(' · ');
    // With little room each has a row of its own, and the duration is left out.
    const rows = line.length > view.layout.width && facts.length > 1 ? facts.slice(0, -1) : [line];
    if (line) view.report(rows.flatMap((row) => view.layout.paragraph(row, 'dim')));
    this.#count({ ...this.#past, turns: [...this.#past.turns, { turnId, status, usage: spent }] });
    this.#spending = sumUsage([]);
    this.plan = undefined;
    this.retryAt = undefined;
    this.calls.clear();
  }
}

export const tokensIn = ({ inputTokens, outputTokens }: TokenUsage): number => inputTokens + outputTokens;

/** With `most`, only the steps around the current one. */
export function planRows(
  { summary, steps, isInterrupted }: PlanOutline,
  layout: Layout,
  most = steps.length,
): string[] {
  const done = steps.filter(({ status }) => status === 'completed').length;
  const next = steps.findIndex(({ status }) => status === 'in_progress' || status === 'pending');
  const first = Math.max(Math.min(next < 0 ? steps.length : next - 1, steps.length - most), 0);
  const rows = steps.slice(first, first + most).flatMap(({ status, description }) => {
    const [mark, style] = STEP_MARKS[status];
    const marker = `  ${layout.paint(status === 'completed' ? 'green' : style, mark)} `;
    return most < steps.length
      ? marker + layout.line(description, style, layout.width - 4)
      : layout.paragraph(description, style, marker);
  });
  return [
    layout.line(`Plan ${done}/${steps.length}${isInterrupted ? ', interrupted' : ''} · ${summary}`, 'bold'),
    ...rows,
  ];
}
