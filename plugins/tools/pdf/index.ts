import { definePlugin, messageOf, once } from 'toolpack-runtime/plugin';

const TIME_LIMIT_MS = 60_000;

export default definePlugin({
  manifest: {
    name: 'pdf',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Reads the text of a PDF, for the file and web tools and for messages',
    requires: { workers: '*' },
  },
  setup(ctx) {
    const worker = once(() => {
      const opened = ctx.use('workers').open(new URL('./pdf.worker.js', import.meta.url));
      ctx.defer(() => opened.close());
      return opened;
    });

    ctx.provide('pdf', {
      async textOf(bytes, name, signal) {
        const pages = await worker()
          .run<string[]>('pagesOf', bytes, { signal, timeoutMs: TIME_LIMIT_MS })
          .catch((error: unknown) => {
            signal.throwIfAborted();
            throw new Error(`${name} is a PDF that cannot be read: ${messageOf(error)}`);
          });
        if (pages.every((page) => page === '')) return `[${name} is a PDF without text. It may be a scan.]`;
        return pages.map((page, index) => (pages.length > 1 ? `[Page ${index + 1}]\n${page}` : page)).join('\n\n');
      },
    });
  },
});
