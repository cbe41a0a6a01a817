import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import type { Plugin as BuildPlugin } from 'esbuild';
import { configSchema } from '../../schemas/config/index.js';
import type { JsonSchema } from '../../schemas/json-schema.js';
import { pluginEntrySchema } from '../../schemas/kernel.js';
import { modeSchema } from '../../schemas/modes.js';
import { manifestSchema, type Plugin } from '../../schemas/plugin.js';
import { AJV_OPTIONS, schemaKey } from '../../schemas/support/validation.js';
import { toolProjectManifestSchema, toolSchema } from '../../schemas/tools.js';
import { catalogue } from '../../sdk/built-ins/index.js';

/** Replaces schemas/support/precompiled.ts with ajv's generated code for every schema that start-up checks. */
export const precompiledValidators: BuildPlugin = {
  name: 'precompiled-validators',
  setup(builder) {
    builder.onLoad({ filter: /schemas[\\/]support[\\/]precompiled\.ts$/ }, async () => {
      const contracts = [
        configSchema,
        manifestSchema,
        pluginEntrySchema,
        modeSchema,
        toolSchema,
        toolProjectManifestSchema,
      ];
      const entries = new Set(contracts.map((schema) => entryFor(schema, false)));
      for (const load of Object.values(catalogue)) {
        const schema = ((await load()) as { default?: Plugin }).default?.manifest?.configSchema;
        if (schema) entries.add(entryFor(schema, true));
      }
      return { contents: `export const precompiled = {\n${[...entries].join(',\n')}\n};` };
    });
  },
};

function entryFor(schema: JsonSchema, useDefaults: boolean): string {
  const ajv = new Ajv({ ...AJV_OPTIONS, useDefaults, code: { source: true } });
  const code = standalone
    .default(ajv, ajv.compile(schema))
    .replace('"use strict";', '')
    .replaceAll('module.exports', 'out.validate');
  return `"${schemaKey(schema, useDefaults)}": () => { const out = {}; ${code}; return out.validate; }`;
}
