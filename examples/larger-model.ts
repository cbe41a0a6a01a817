// Moves a run to a model with a larger window when the conversation no longer fits, instead of summarising it.
import { ContextOverflowError, definePlugin, object, STAGE, text } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'larger-model',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: object({ model: text('A model of the same provider') }),
  },
  setup(ctx, { model }) {
    ctx.tap(
      'modelError',
      ({ error, request }) =>
        error instanceof ContextOverflowError && request.model !== model && { retry: true, model },
      // Compaction answers the same error, and the first answer wins.
      { stage: STAGE.first },
    );
  },
});
