// The converters of schema libraries load without a promise, so they are a CommonJS file of their own.
import { build, type OutputChunk, type Plugin } from 'rolldown';

const FILE = './schema-converters.cjs';
const CONVERTERS = `export { toJsonSchema } from '@valibot/to-json-schema';
export { zodToJsonSchema } from 'zod-to-json-schema';
export { toJSONSchema } from 'zod/v4/core';`;

// A program's bundler takes the file in when it sees the plain `require`, which rolldown would rename.
const LOADER = `export function loadConverter() {
  try {
    return process.getBuiltinModule('node:module').createRequire(import.meta.url)('${FILE}');
  } catch {
    return PLAIN_REQUIRE('${FILE}');
  }
}`;

const LOADER_FILE = /kit[\\/]load-converter\.ts$/;

export async function buildConverters(): Promise<OutputChunk> {
  const { output } = await build({
    input: 'kit/load-converter.ts',
    plugins: [{ name: 'converters', load: { filter: { id: LOADER_FILE }, handler: () => CONVERTERS } }],
    output: { file: `dist/${FILE}`, format: 'cjs', comments: false },
  });
  return output[0];
}

export const builtConverters: Plugin = {
  name: 'built-converters',
  load: { filter: { id: LOADER_FILE }, handler: () => LOADER },
  renderChunk: (code) => code.replace('PLAIN_REQUIRE', 'require'),
};
