import type { TokenUsage } from 'toolpack-runtime/plugin';
import type { Span, TurnSummary } from '../../sdk/agents/portable.js';

export function duration(ms: number): string {
  if (ms < 0.995) return `${ms.toFixed(2)} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function tokens({ inputTokens, outputTokens, cachedTokens, cost }: TokenUsage): string {
  const cached = cachedTokens ? ` (${Math.floor((100 * cachedTokens) / inputTokens)}% cached)` : '';
  const price = cost ? ` · $${cost.toFixed(cost < 1 ? 4 : 2)}` : '';
  return `${inputTokens.toLocaleString()} in${cached} · ${outputTokens.toLocaleString()} out${price}`;
}

const SHORTFALLS = {
  max_tokens: "The reply was cut off at the model's output limit",
  content_filter: 'The provider withheld the reply',
  empty: 'The model gave an empty reply',
};

/** Why a turn ended early. A failure is left out, because it has a message of its own. */
export function shortfallOf({ status, limitReached, shortfall }: Partial<TurnSummary>): string | undefined {
  if (status === 'interrupted') return 'Interrupted';
  return limitReached ? `Stopped at its ${limitReached} limit` : shortfall && SHORTFALLS[shortfall];
}

const ENDINGS: Record<NonNullable<Span['ending']>, string | undefined> = {
  stop: undefined,
  tool_calls: undefined,
  length: 'cut off',
  content_filter: 'withheld',
  error: 'failed',
  failed: 'failed',
  unknown_tool: 'failed',
  invalid_arguments: 'failed',
  denied: 'denied',
  timeout: 'timed out',
  aborted: 'interrupted',
};

/** What went wrong with a call or an attempt, if anything did. */
export function troubleOf(ending: Span['ending'], exitCode?: number): string | undefined {
  return (ending && ENDINGS[ending]) ?? (exitCode ? `exit code ${exitCode}` : undefined);
}

export function moment(timestamp: number): string {
  const date = new Date(timestamp);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

/** Spells out the characters that do not show, or that reorder others. A command must read as it will run. */
export const spelledOut = (text: string): string =>
  text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
