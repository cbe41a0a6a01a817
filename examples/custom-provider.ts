// A provider for a server that takes { prompt } and streams plain text back.
import { ConnectionError, definePlugin, type Entry, ProviderError } from 'toolpack-runtime';

function transcribe({ role, content }: Entry): string {
  if (typeof content === 'string') return `${role}: ${content}`;
  return `${role}: ${content.map((part) => (part.type === 'text' ? part.text : '')).join('')}`;
}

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
        const body = JSON.stringify({ prompt: [system, ...entries.map(transcribe)].join('\n') });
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
