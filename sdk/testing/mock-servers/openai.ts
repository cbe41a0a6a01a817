// What OpenAI's two protocols share.
import {
  demand,
  demandDistinctNames,
  demandObjectRoot,
  nodesOf,
  type Schema,
  STRING_FORMAT,
  vectorOf,
} from './protocol.js';
import type { MockFailure, MockRequest } from './types.js';

export interface FunctionTool {
  name: string;
  parameters?: Schema;
}

export const REASONING_MODEL = /^(o\d|gpt-[5-9])/;

/** The efforts that these models refuse. */
const REFUSED_EFFORTS: readonly (readonly [model: RegExp, effort: RegExp])[] = [
  [/^gpt-6(\.[23]-sol|(\.\d)?-astra)/, /none|minimal/],
  [/^gpt-(5\.\d|6)/, /minimal/],
  [/^(grok-4\.[67]|mistral-large)/, /none|minimal|max/],
];

export function checkEffort(model: string, effort: unknown): void {
  const isRefused = REFUSED_EFFORTS.some(([models, efforts]) => models.test(model) && efforts.test(String(effort)));
  demand(!isRefused, `Unsupported value: the effort '${effort}' is not supported with ${model}.`);
}

export function checkCacheKey({ prompt_cache_key: key = '' }: MockRequest['body']): void {
  demand(String(key).length <= 64, 'prompt_cache_key is longer than 64 characters.');
}

export function checkTools(tools: readonly FunctionTool[], most: number): void {
  demand(tools.length <= most, `There are ${tools.length} tools, and at most ${most} are allowed.`);
  demandDistinctNames(tools, 'Tool');
  for (const { name, parameters } of tools) {
    checkName(name);
    demandObjectRoot(parameters);
    for (const { type, items } of nodesOf(parameters)) {
      demand(type !== 'array' || (items && !Array.isArray(items)), `An array in the schema of ${name} has no items.`);
    }
  }
}

export function checkName(name: string): void {
  demand(/^[\w-]{1,64}$/.test(name), `The name "${name}" does not match ^[a-zA-Z0-9_-]{1,64}$.`);
}

export function checkStrict({ strict, schema = {} }: { strict?: boolean; schema?: Schema }): void {
  for (const node of strict ? nodesOf(schema) : []) {
    const { type, properties = {}, required = [], additionalProperties, format = 'date', pattern } = node;
    demand(STRING_FORMAT.test(String(format)), `'${format}' is not a valid format.`);
    demand(
      !node.propertyNames && !/\(\?<?[=!]/.test(String(pattern)),
      'propertyNames and lookaround are not supported.',
    );
    const isClosed = additionalProperties === false && Object.keys(properties).every((name) => required.includes(name));
    demand(type !== 'object' || isClosed, 'A strict schema needs closed objects whose properties are all required.');
  }
}

export function errorBody({ status, message, code }: MockFailure): object {
  const type = status === 429 ? 'rate_limit_error' : status < 500 ? 'invalid_request_error' : 'server_error';
  return { error: { message, type, code: code ?? null } };
}

export function answer({ path, body }: MockRequest): object | undefined {
  if (path === '/v1/models') return { object: 'list', data: [{ id: 'mock', object: 'model' }] };
  if (path !== '/v1/embeddings') return undefined;
  const input = [body.input as string[]].flat();
  demand(input.length > 0 && input.length <= 2048 && input.every(Boolean), 'input takes 1 to 2048 texts, none empty.');
  const data = input.map((text, index) => ({ object: 'embedding', index, embedding: vectorOf(text) }));
  return { object: 'list', data, usage: { prompt_tokens: input.length, total_tokens: input.length } };
}
