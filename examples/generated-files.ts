// Keeps the file tools from changing generated code, whichever tool it is and however the path is spelt.
import { relative, sep } from 'node:path';
import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: { name: 'generated-files', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    ctx.tap('pathGuard', ({ path, real, forWriting, workspace }) => {
      if (forWriting && relative(workspace.root, real).split(sep).includes('generated'))
        throw new Error(`${path} is generated. Change its source instead.`);
    });
  },
});
