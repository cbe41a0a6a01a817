import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import type { MockReply } from 'toolpack-runtime/testing';
import { mockServer } from '../../sdk/testing/mock-servers/index.js';

export const WINDOW = 128_000;
const CACHED_PRICE = 0.1;
const SUMMARY = 'The work goes on file by file, and one test still fails after the last edit. '.repeat(40);

export interface Bill {
  calls: number;
  sent: number;
  uncached: number;
  hasOverflowed: boolean;
  /** The tokens of the first request. */
  first: number;
  /** When the last request came, by `performance.now()`. */
  askedAt: number;
}

/** A scripted model. It is given the results of its last calls. */
export type Play = Generator<string | MockReply, string, string[]>;

interface Message {
  readonly role: string;
  readonly content?: unknown;
}

export const costOf = ({ sent, uncached }: Bill): number => uncached + (sent - uncached) * CACHED_PRICE;

/** Remembers every request for ever, and covers the longest start that one has in common with any before it. */
class PrefixCache {
  readonly #next = new Map<string, { readonly tokens: number[]; readonly rest: PrefixCache }>();

  /** `parts` are the request's tools and then its messages. */
  add([part, ...others]: readonly string[]): Pick<Bill, 'sent' | 'uncached'> {
    if (part === undefined) return { sent: 0, uncached: 0 };
    const known = this.#next.get(part);
    const { tokens, rest } = known ?? { tokens: encode(part), rest: new PrefixCache() };
    const covered = known
      ? tokens.length
      : Math.max(0, ...[...this.#next.values()].map((one) => inCommon(one.tokens, tokens)));
    this.#next.set(part, { tokens, rest });
    const later = rest.add(others);
    return { sent: tokens.length + later.sent, uncached: tokens.length - covered + later.uncached };
  }
}

function inCommon(a: readonly number[], b: readonly number[]): number {
  const differing = a.findIndex((token, at) => token !== b[at]);
  return differing < 0 ? a.length : differing;
}

/** The values in a message, as a chat template lays them out: without JSON's quotes and escapes. */
const textOf = (value: unknown): string =>
  typeof value === 'object' && value !== null ? Object.values(value).map(textOf).join('\n') : String(value ?? '');

/** A Chat Completions server on loopback that plays `play`, answers any request without tools with a summary, and counts. */
export async function startModel(play: Play): Promise<{ baseUrl: string; bill: Bill; close(): Promise<void> }> {
  const cache = new PrefixCache();
  const bill: Bill = { calls: 0, sent: 0, uncached: 0, hasOverflowed: false, first: 0, askedAt: Number.NaN };
  const server = await mockServer('openai-chat', ({ body }): MockReply => {
    bill.askedAt = performance.now();
    const { tools = [], messages } = body as { tools?: unknown[]; messages: Message[] };
    const { sent, uncached } = cache.add([JSON.stringify(tools), ...messages.map(textOf)]);
    if (sent > WINDOW) {
      bill.hasOverflowed = true;
      return {
        failure: { status: 400, code: 'context_length_exceeded', message: 'The input exceeds the context window.' },
      };
    }
    bill.first ||= sent;
    bill.calls++;
    bill.sent += sent;
    bill.uncached += uncached;

    const results = messages.slice(messages.findLastIndex(({ role }) => role !== 'tool') + 1);
    const reply = tools.length > 0 ? play.next(results.map(({ content }) => textOf(content))).value : SUMMARY;
    const usage = { inputTokens: sent, outputTokens: encode(textOf(reply)).length };
    return { ...(typeof reply === 'string' ? { text: reply } : reply), usage };
  });
  return { baseUrl: server.provider.baseUrl, bill, close: () => server.close() };
}
