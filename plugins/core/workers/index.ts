import { rm } from 'node:fs/promises';
import { definePlugin, type Workers } from 'toolpack-runtime/plugin';
import { openThreads } from './threads.js';

export default definePlugin({
  manifest: { name: 'workers', version: '1.0.0', apiVersion: 1, description: 'Runs work off the main thread' },
  setup(ctx) {
    const compile: Workers['compile'] = async (module) => {
      const { file, folder } = await (await import('./compile.js')).compile(module);
      if (folder) ctx.defer(() => rm(folder, { recursive: true, force: true }));
      return file;
    };
    ctx.provide('workers', {
      compile,
      open: (module, options) => openThreads(() => compile(module), options?.maxThreads),
    });
  },
});
