import type { OutputChunk, Plugin } from 'rolldown';
import { minifySync } from 'rolldown/utils';

/** Replaces plugins/core/workers/embedded.ts with the text of these files. */
export function embedding(chunks: readonly OutputChunk[]): Plugin {
  const files = chunks.map(({ fileName, code }) => [fileName, minifySync(fileName, code, { module: true }).code]);
  return {
    name: 'embedding',
    load: {
      filter: { id: /workers[\\/]embedded\.ts$/ },
      handler: () => `export const embedded = ${JSON.stringify(Object.fromEntries(files))};`,
    },
  };
}
