import type { ModelRequest, Run } from 'toolpack-runtime/plugin';
import { ContextOverflowError, definePlugin, oncePer, options } from 'toolpack-runtime/plugin';
import { sizeOfEntries, sizeOfFrame } from '../shared/size.js';
import { SHORTENING } from '../shared/stages.js';
import { announce, compact, type History, trimResults } from './compactor.js';
import { applyDigest, covers, recall } from './digests.js';
import { notesIn } from './notes.js';
import { compactionSettings } from './settings.js';

interface State extends History {
  /** Set when compaction was asked for. */
  hint?: string;
  bytesPerToken: number;
  /** Of the last request, in bytes. */
  sent: number;
  /** Learnt from overflow errors, in bytes. */
  ceiling: number;
}

/** Less than this cannot hold a summary and a turn, so compacting would only lose the conversation. */
const SMALLEST_ROOM = 600;
const SHRINK = 0.6;

export default definePlugin({
  manifest: {
    name: 'compaction',
    version: '1.0.0',
    apiVersion: 1,
    description: "Summarises older history before it fills the model's context window",
    configSchema: options(compactionSettings),
  },
  setup(ctx, { threshold }) {
    const stateOf = oncePer(
      (_run: Run): State => ({ given: [], bytesPerToken: 3, sent: 0, ceiling: Number.POSITIVE_INFINITY }),
    );

    ctx.tap(
      'modelRequest',
      (request, run) => {
        if (run.purpose === 'summary') return undefined;
        const [state, { entries }] = [stateOf(run), request];
        const isKnown = state.digest ? covers(state.digest, entries) : state.given.length > 0;
        state.given = entries;
        if (!isKnown) {
          state.digest = recall(run, entries);
          announce(run, state);
        }
        return state.digest && { ...request, entries: applyDigest(entries, state.digest) };
      },
      { stage: SHORTENING.recall },
    );

    async function fit(request: ModelRequest, run: Run): Promise<ModelRequest | undefined> {
      if (run.purpose === 'summary') return undefined;
      const state = stateOf(run);
      const window =
        (await run.items('providers').get(request.provider)?.contextWindow?.(request.model, run.signal)) ??
        Number.POSITIVE_INFINITY;
      const tokens = Math.min(window * threshold, Math.max(window - (request.maxTokens ?? 0), window / 2));
      const frame = sizeOfFrame(request);
      const room = Math.min(tokens * state.bytesPerToken, state.ceiling) - frame;
      if (room === Number.POSITIVE_INFINITY && state.hint === undefined) return undefined;

      let { entries } = request;
      let size = sizeOfEntries(entries, room >= SMALLEST_ROOM ? room : undefined);
      if ((size > room || state.hint !== undefined) && room >= SMALLEST_ROOM) {
        const before = state.digest;
        await compact(run, state, entries, room, state.hint);
        entries = trimResults(state.digest === before ? entries : applyDigest(state.given, state.digest), room);
        size = sizeOfEntries(entries);
        ctx.log(`Compacted ${request.entries.length} entries into ${entries.length}.`);
      }
      state.sent = frame + size;
      return entries === request.entries ? undefined : { ...request, entries };
    }
    ctx.tap('modelRequest', fit, { stage: SHORTENING.summarise });

    ctx.provide('compaction', {
      async perform(run, hint = '') {
        const provider = run.use('models').provider(run, run.settings.provider);
        const model = run.settings.model || (await provider.defaultModel?.(run.signal)) || '';
        const target = { provider: provider.name, model };
        run.configure(target);
        stateOf(run).hint = hint;
        // A request that is never sent, so that the summary is of what the model would be shown.
        const entries = await run.call('history', run.entries);
        const request = await run.call('modelRequest', {
          ...target,
          system: '',
          entries,
          tools: [],
          toolChoice: 'none',
        });
        return { text: notesIn(request.entries).text, finishReason: 'stop' };
      },
    });

    ctx.tap('modelResponse', ({ usage: { inputTokens } }, run) => {
      const state = stateOf(run);
      // Bounded, because some servers leave cached tokens out of their count.
      if (inputTokens > 0 && state.sent > 0) state.bytesPerToken = Math.min(Math.max(state.sent / inputTokens, 1), 4);
    });

    ctx.tap('modelError', ({ error, request, outputShown }, run) => {
      if (!(error instanceof ContextOverflowError) || outputShown || run.purpose === 'summary') return undefined;
      const state = stateOf(run);
      const [frame, history] = [sizeOfFrame(request), sizeOfEntries(request.entries)];
      // A request that is over the ceiling already could not be made smaller last time either.
      if (frame + history > state.ceiling || request.entries.length < 2 || history * SHRINK < SMALLEST_ROOM)
        return undefined;
      state.ceiling = frame + history * SHRINK;
      return { retry: true };
    });
  },
});
