import stringWidth from 'string-width';
import { type Activity, planRows, tokensIn } from './activity.js';
import { callRow, outputRows } from './calls.js';
import type { Layout } from './layout.js';

export const SPINNER_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MOST_CALLS = 5;
const MOST_STEPS = 7;
const GAUGE_CELLS = 5;
/** What the figures leave for the model's name. */
const LEAST_LABEL = 14;

/** The calls under way, the plan, and a row that shows that the turn is alive. */
export function progressRows(
  { calls, plan, retryAt = 0 }: Activity,
  elapsedMs: number,
  isStopping: boolean,
  layout: Layout,
): string[] {
  const spinner = layout.paint('cyan', SPINNER.charAt(Math.floor(elapsedMs / SPINNER_MS) % SPINNER.length));
  const running = [...calls.values()]
    .slice(0, MOST_CALLS)
    .flatMap((call) => [callRow(call, layout.paint('dim', '○'), layout), ...outputRows(call.progress ?? '', layout)]);
  const waitMs = retryAt - Date.now();
  const doing =
    waitMs > 0 ? `Trying again in ${Math.ceil(waitMs / 1000)} s` : `Working ${Math.floor(elapsedMs / 1000)} s`;
  const status = isStopping ? 'Stopping' : `${doing} · Esc interrupts`;
  const blocks = [
    running,
    plan ? planRows(plan, layout, MOST_STEPS) : [],
    [`${spinner} ${layout.line(status, 'dim', layout.width - 2)}`],
  ];
  return blocks.flatMap((rows) => (rows.length > 0 ? ['', ...rows] : []));
}

/** `label` on the left. On the right, as far as there is room, how full the context is and what the conversation has cost. */
export function statusRow(
  label: string,
  { usage, contextTokens }: Activity,
  contextWindow: number | undefined,
  layout: Layout,
): string {
  const { cost } = usage;
  const count = tokensIn(usage).toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
  const tokens = tokensIn(usage) > 0 && layout.paint('dim', `${count} tokens`);
  const price = cost && layout.paint('dim', `$${cost.toFixed(cost < 1 ? 4 : 2)}`);
  const gauge = contextTokens && contextWindow && gaugeOf(contextTokens / contextWindow, layout);
  const right =
    [[gauge, tokens, price], [gauge, price], [gauge]]
      .map((figures) => figures.filter(Boolean).join(layout.paint('dim', ' · ')))
      .find((row) => stringWidth(row) <= layout.width - LEAST_LABEL) ?? '';
  const left = layout.line(label, 'dim', layout.width - stringWidth(right) - 2);
  return right ? left + ' '.repeat(layout.width - stringWidth(left + right)) + right : left;
}

function gaugeOf(share: number, layout: Layout): string {
  const bar = '▰'.repeat(Math.round(Math.min(share, 1) * GAUGE_CELLS)).padEnd(GAUGE_CELLS, '▱');
  return layout.paint(share < 0.7 ? 'dim' : 'yellow', `context ${bar} ${Math.ceil(share * 100)}%`);
}
