import stringWidth from 'string-width';
import type { TokenUsage } from 'toolpack-runtime/plugin';
import { type Activity, callRow, planRows } from './activity.js';
import type { Layout } from './layout.js';

export const SPINNER_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MOST_CALLS = 5;
const MOST_STEPS = 7;

/** The calls under way, the plan, and a row that shows that the turn is alive. */
export function progressRows(
  { calls, plan }: Activity,
  elapsedMs: number,
  isStopping: boolean,
  layout: Layout,
): string[] {
  const spinner = layout.paint('cyan', SPINNER.charAt(Math.floor(elapsedMs / SPINNER_MS) % SPINNER.length));
  const running = [...calls.values()]
    .slice(0, MOST_CALLS)
    .map((call) => callRow(call, layout.paint('dim', '○'), layout));
  const status = isStopping ? 'Stopping' : `Working ${Math.floor(elapsedMs / 1000)} s · Esc interrupts`;
  const blocks = [
    running,
    plan ? planRows(plan, layout, MOST_STEPS) : [],
    [`${spinner} ${layout.line(status, 'dim', layout.width - 2)}`],
  ];
  return blocks.flatMap((rows) => (rows.length > 0 ? ['', ...rows] : []));
}

/** `label` on the left, and what the conversation has cost on the right. */
export function statusRow(label: string, { inputTokens, outputTokens, cost }: TokenUsage, layout: Layout): string {
  const tokens = inputTokens + outputTokens;
  const count = tokens.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
  const price = cost ? ` · $${cost.toFixed(cost < 1 ? 4 : 2)}` : '';
  const right = tokens > 0 ? layout.line(`${count} tokens${price}`, 'dim', layout.width - 2) : '';
  const left = layout.line(label, 'dim', layout.width - stringWidth(right) - 2);
  return right ? left + ' '.repeat(layout.width - stringWidth(left + right)) + right : left;
}
