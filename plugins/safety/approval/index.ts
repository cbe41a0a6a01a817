import { definePlugin, object } from 'toolpack-runtime/plugin';
import { approvalSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'approval',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Puts questions for a person to the "approve" callback',
    configSchema: object(approvalSettings),
  },
  setup(ctx, { approve }) {
    if (typeof approve !== 'function') throw new TypeError('"approve" must be a function.');
    ctx.tap('approvalAsk', approve);
  },
});
