import { deflateRawSync } from 'node:zlib';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import type { Plugin as BuildPlugin } from 'rolldown';
import { minifySync } from 'rolldown/utils';
import { type JsonSchema, modeSchema, type Plugin } from 'toolpack-runtime/plugin';
import { AJV_OPTIONS, schemaKey } from '../../kit/validation.js';
import { pluginEntrySchema } from '../../schemas/kernel.js';
import { manifestSchema } from '../../schemas/manifest.js';
import { toolProjectManifestSchema, toolSchema } from '../../schemas/tool-project.js';
import { catalogue } from '../../sdk/built-ins/index.js';
import { FIELD_SCHEMAS } from '../../sdk/engine/layers.js';

const CONTRACTS = [manifestSchema, pluginEntrySchema, modeSchema, toolSchema, toolProjectManifestSchema];

// The validators are kept as compressed text, a sixth of their size. Only those in use are ever unpacked and parsed.
const EVALUATE = `
import { inflateRawSync } from 'node:zlib';
import equal from 'ajv/dist/runtime/equal.js';
import ucs2length from 'ajv/dist/runtime/ucs2length.js';
const runtime = { 'ajv/dist/runtime/equal': equal, 'ajv/dist/runtime/ucs2length': ucs2length };
function evaluate(packed) {
  const code = inflateRawSync(Buffer.from(packed, 'base64')).toString();
  const module = {};
  new Function('module', 'require', code)(module, (name) => runtime[name]);
  return module.exports;
}
function sparingEmpty(defaults, load) {
  let full;
  return function check(config) {
    if (Object.keys(config).length === 0) return Object.assign(config, defaults());
    const fits = (full ??= load())(config);
    check.errors = full.errors;
    return fits;
  };
}`;

/** Replaces kit/precompiled.ts with ajv's generated code for every schema that start-up checks. */
export const precompiledValidators: BuildPlugin = {
  name: 'precompiled-validators',
  load: {
    filter: { id: /kit[\\/]precompiled\.ts$/ },
    async handler() {
      const entries = new Set([...CONTRACTS, ...FIELD_SCHEMAS.values()].map((schema) => entryFor(schema, false)));
      for (const load of Object.values(catalogue)) {
        const schema = ((await load()) as { default?: Plugin }).default?.manifest?.configSchema;
        if (schema) entries.add(entryFor(schema, true));
      }
      return `${EVALUATE}\nexport const precompiled = {\n${[...entries].join(',\n')}\n};`;
    },
  },
};

function entryFor(schema: JsonSchema, useDefaults: boolean): string {
  const ajv = new Ajv({ ...AJV_OPTIONS, useDefaults, code: { source: true } });
  const validate = ajv.compile(schema);
  const source = eagerly(standalone.default(ajv, validate));
  const { code, errors } = minifySync('validator.js', source, { module: true });
  if (errors.length > 0) throw new Error(`A validator could not be precompiled: ${errors[0]?.message}`);
  const key = schemaKey(schema, useDefaults);
  const load = `() => evaluate("${deflateRawSync(code).toString('base64')}")`;
  // Most plugins are given no config, and what an empty one comes to is known now.
  const defaults = {};
  if (!useDefaults || !validate(defaults)) return `"${key}": ${load}`;
  return `"${key}": () => sparingEmpty(() => (${JSON.stringify(defaults)}), ${load})`;
}

/** V8 compiles a function in parentheses at once, instead of parsing it twice. A schema with `$ref` has several. */
function eagerly(source: string): string {
  const [head = '', validator, ...others] = source.split(/(?=function validate\d+\()/);
  return others.length > 0 ? source : `${head.replace(/module\.exports.*?;/g, '')}module.exports = (${validator});`;
}
