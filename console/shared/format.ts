import type { TokenUsage } from 'toolpack-runtime/plugin';
import type { TurnSummary } from '../../plugins/agents/shared/records.js';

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

/** Why a turn ended early. A failure is left out, because it has a message of its own. */
export function shortfallOf(turn: TurnSummary | undefined): string | undefined {
  if (turn?.status === 'interrupted') return 'Interrupted';
  return turn?.limitReached && `Stopped at its ${turn.limitReached} limit`;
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
