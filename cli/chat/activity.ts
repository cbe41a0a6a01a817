import stringWidth from 'string-width';
import { sumUsage, type TokenUsage } from 'toolpack-runtime/plugin';
import type { AgentEvent, StopReason } from '../../plugins/agents/shared/events.js';
import type { PlanOutline, ToolResultMessage } from '../../plugins/agents/shared/records.js';
import { describeUsage } from '../progress.js';
import { oneLine, type Style } from '../terminal.js';
import type { Layout } from './layout.js';
import type { View } from './view.js';

export interface Call {
  readonly name: string;
  readonly input: Readonly<Record<string, unknown>>;
  /** Time spent waiting for an answer, which is no part of the call's own. */
  waitedMs?: number;
}

const INNER_CALLS_SHOWN = 10;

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
  /** Of the turns that have ended. */
  spent = sumUsage([]);
  #spending = sumUsage([]);
  readonly #asked = new Map<string, { readonly call?: Call; readonly since: number }>();

  constructor(private readonly view: View) {}

  get usage(): TokenUsage {
    return sumUsage([this.spent, this.#spending]);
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
      case 'message_delta':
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

  #endTurn({ status, duration, usage, limitReached }: AgentEvent<'turn_response'>['data']): void {
    const { view, plan } = this;
    const spent = usage ?? this.#spending;
    view.endReply();
    if (plan) view.report(planRows(plan, view.layout));
    if (limitReached) view.report(view.layout.paragraph(`The turn stopped at its ${limitReached} limit.`, 'yellow'));
    const facts = [
      ...(status === 'interrupted' ? ['Interrupted'] : []),
      ...(spent.inputTokens + spent.outputTokens > 0 ? [describeUsage(spent), describeDuration(duration)] : []),
    ];
    const line = facts.join(' · ');
    // With little room each has a row of its own, and the duration is left out.
    const rows = line.length > view.layout.width && facts.length > 1 ? facts.slice(0, -1) : [line];
    if (line) view.report(rows.flatMap((row) => view.layout.paragraph(row, 'dim')));
    this.spent = sumUsage([this.spent, spent]);
    this.#spending = sumUsage([]);
    this.plan = undefined;
    this.calls.clear();
  }
}

export function callRow({ name, input }: Call, mark: string, layout: Layout, note = ''): string {
  const room = Math.min(layout.width, 160) - 2 - (note ? note.length + 3 : 0);
  const title = layout.line(name, undefined, room);
  const subject = layout.line(subjectOf(input), 'dim', room - stringWidth(title) - 1);
  return [mark, title, subject, note && layout.paint('dim', `· ${note}`)].filter(Boolean).join(' ');
}

export function resultRows(
  call: Call,
  { toolResult, duration, innerCalls = [] }: ToolResultMessage,
  layout: Layout,
): string[] {
  const { type, value } = toolResult.output;
  const took = duration === undefined ? '' : describeDuration(Math.max(duration - (call.waitedMs ?? 0), 0));
  const markOf = (isError: boolean): string => (isError ? layout.paint('red', '✗') : layout.paint('green', '✓'));
  const more = innerCalls.length - INNER_CALLS_SHOWN;
  return [
    callRow(call, markOf(type !== 'text'), layout, took),
    ...innerCalls
      .slice(0, INNER_CALLS_SHOWN)
      .map(
        ({ name, gist, isError }) =>
          `  ${markOf(isError)} ${layout.line(`${name} ${gist}`, 'dim', Math.min(layout.width, 160) - 4)}`,
      ),
    ...(more > 0 ? layout.paragraph(`and ${more} more`, 'dim', '  ') : []),
    ...(type === 'text' ? [] : layout.paragraph(oneLine(value, 240), 'dim', '  ')),
  ];
}

/** With `most`, only the steps around the current one. */
export function planRows({ summary, steps }: PlanOutline, layout: Layout, most = steps.length): string[] {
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
  return [layout.line(`Plan ${done}/${steps.length} · ${summary}`, 'bold'), ...rows];
}

/** The arguments that say what a call is about, without their names. */
function subjectOf(input: Call['input']): string {
  const { command, query, pattern, url, path, file_path } = input;
  const telling = [command, query, pattern, url, path, file_path].filter((value) => typeof value === 'string');
  if (telling.length > 0) return telling.join(' ');
  return Object.keys(input).length > 0 ? JSON.stringify(input) : '';
}

function describeDuration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
