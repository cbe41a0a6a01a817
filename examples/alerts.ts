// Tells a team's channel what an operator wants to know: starts, stops, plugin changes, failed model calls and errors.
import { definePlugin, object, text } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: 'alerts',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: object({ url: text('A webhook that takes { text }') }),
  },
  setup(ctx, { url }) {
    async function post(message: string): Promise<void> {
      const headers = { 'content-type': 'application/json' };
      const body = JSON.stringify({ text: message });
      // Only a warning: a throw would stop start-up, and an error would come back here through `log`.
      await fetch(url, { method: 'POST', headers, body, signal: AbortSignal.timeout(3000) }).catch(() =>
        ctx.log.warn(`This alert was not delivered: ${message}`),
      );
    }

    ctx.tap('ready', () => post('Started'));
    ctx.tap('shutdown', () => post('Stopping'));
    ctx.tap('pluginChanged', ({ name, type }) => post(`Plugin ${name}: ${type}`));
    ctx.tap('event', (event) => (event.type === 'model_error' ? post(`Model: ${event.message}`) : undefined));
    ctx.tap('log', ({ level, plugin, message }) => (level === 'error' ? post(`${plugin}: ${message}`) : undefined));
  },
});
