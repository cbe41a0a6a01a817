import { hash } from 'node:crypto';
import { type ModelRequest, type ProviderCall, textOf } from 'toolpack-runtime/plugin';

/**
 * The same for every request of a conversation, so that they reach the server that has its start cached.
 * Where no session tells conversations apart, their first messages do.
 */
export function cacheKey({ entries: [first] }: ModelRequest, { sessionId = '' }: ProviderCall): string {
  return hash('sha1', sessionId + (first ? textOf(first).slice(0, 1000) : ''));
}
