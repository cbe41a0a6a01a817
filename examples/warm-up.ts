// Loads a large package on first use, except in a server, where that would stall every other caller.
import { definePlugin, defineTool, object, once, text } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'warm-up', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    const cheerio = once(() => {
      ctx.log('Loading cheerio');
      return import('cheerio');
    });
    ctx.tap('serverStart', cheerio);
    const title = defineTool({
      name: 'html.title',
      description: 'Get the title of an HTML page.',
      effects: [],
      parameters: object({ html: text('The page') }),
      execute: async ({ html }) => (await cheerio()).load(html)('title').text(),
    });
    ctx.add('tools', title);
  },
});
