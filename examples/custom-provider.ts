// A provider for a server that takes { prompt } and streams plain text back.
import { ConnectionError, definePlugin, ProviderError, textOf } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'plain-text',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: { type: 'object', properties: { url: { type: 'string' } }, required: ['url'] },
  },
  setup(ctx, { url }) {
    ctx.add('providers', {
      name: ctx.name,
      defaultModel: () => 'default',
      async stream({ system, entries }, reply, { signal }) {
        const lines = entries.map((entry) => `${entry.role}: ${textOf(entry)}`);
        const body = JSON.stringify({ prompt: [system, ...lines].join('\n') });
        const response = await fetch(url, { method: 'POST', body, signal }).catch((cause: unknown) => {
          throw new ConnectionError(`${url} cannot be reached.`, cause);
        });
        if (!response.ok || !response.body) throw new ProviderError(await response.text(), undefined, response.status);

        for await (const delta of response.body.pipeThrough(new TextDecoderStream())) reply.text(delta);
        return { finishReason: 'stop' };
      },
    });
  },
});
