// While a file named FREEZE exists, as during a release, tools may only read and edits of the config are not applied.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin } from 'toolpack-runtime/plugin';

const REASON = 'Changes are frozen for a release.';

export default definePlugin({
  manifest: { name: 'change-freeze', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    const marker = join(ctx.use('host').cwd, 'FREEZE');
    ctx.tap('toolGuard', (call) => {
      const onlyReads = (call.effects ?? call.tool.effects)?.every((effect) => effect === 'read');
      return !onlyReads && existsSync(marker) && { deny: REASON };
    });
    ctx.tap('configRead', () => {
      if (existsSync(marker)) throw new Error(REASON);
    });
  },
});
