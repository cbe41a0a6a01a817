import type { ModelRequest, Run } from 'toolpack-runtime/plugin';
import { ContextOverflowError, definePlugin, oncePer, options, STAGE } from 'toolpack-runtime/plugin';
import { applyDigest, compact, covers, type Digest, trimResults } from './compactor.js';
import { compactionSettings } from './settings.js';
import { sizeOfEntries, sizeOfFrame } from './size.js';

interface State {
  digest?: Digest;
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
    const stateOf = oncePer((_run: Run): State => ({ bytesPerToken: 3, sent: 0, ceiling: Number.POSITIVE_INFINITY }));

    async function fit(request: ModelRequest, run: Run): Promise<ModelRequest | undefined> {
      if (run.purpose === 'summary') return undefined;
      const state = stateOf(run);
      const window =
        (await run.items('providers').get(request.provider)?.contextWindow?.(request.model, run.signal)) ??
        Number.POSITIVE_INFINITY;
      const tokens = Math.min(window * threshold, Math.max(window - (request.maxTokens ?? 0), window / 2));
      const frame = sizeOfFrame(request);
      const room = Math.min(tokens * state.bytesPerToken, state.ceiling) - frame;
      if (room === Number.POSITIVE_INFINITY) return undefined;

      if (state.digest && !covers(state.digest, request.entries)) state.digest = undefined;
      let entries = applyDigest(request.entries, state.digest);
      let size = sizeOfEntries(entries, room >= SMALLEST_ROOM ? room : undefined);
      if (size > room && room >= SMALLEST_ROOM) {
        state.digest = await compact(run, request.entries, room, state.digest);
        entries = trimResults(applyDigest(request.entries, state.digest), room);
        size = sizeOfEntries(entries);
        ctx.log(`Compacted ${request.entries.length} entries into ${entries.length}.`);
      }
      state.sent = frame + size;
      return entries === request.entries ? undefined : { ...request, entries };
    }
    // After every tap that adds to the request, since it has to know the whole size.
    ctx.tap('modelRequest', fit, { stage: STAGE.last });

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
