// Takes tokens and private keys out of tool results before the model reads them.
import { definePlugin } from 'toolpack-runtime/plugin';

const WELL_KNOWN = [
  /\bgh[pousr]_\w{36,}/g,
  /\bAKIA[A-Z0-9]{16}\b/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*PRIVATE KEY-----/g,
];

export default definePlugin({
  manifest: {
    name: 'secret-redactor',
    version: '1.0.0',
    apiVersion: 1,
    configSchema: {
      type: 'object',
      properties: { patterns: { type: 'array', items: { type: 'string' }, default: [] } },
    },
  },
  setup(ctx, config) {
    const patterns = [...WELL_KNOWN, ...config.patterns.map((source) => new RegExp(source, 'g'))];
    ctx.tap('toolResult', (result) => ({
      ...result,
      content: patterns.reduce((text, pattern) => text.replace(pattern, '[redacted]'), result.content),
    }));
  },
});
