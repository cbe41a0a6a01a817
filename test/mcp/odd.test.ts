import { describe, expect, it } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { serve } from '../network/server.js';
import { failing, succeeding } from '../network/services.js';
import { start, startScripted } from '../support/runtime.js';
import { logKeeper, toolsOf } from './servers.js';

const plain = { name: 'plain', inputSchema: { type: 'object', properties: { word: { type: 'string' } } } };
const text = (words) => ({ type: 'text', text: words });

/** Written by hand, because the official packages refuse to send most of this. A call gives back its arguments. */
async function oddServer(revision, results) {
  const capabilities = { tools: {}, resources: {}, prompts: {} };
  const isStateless = revision === '2026-07-28';
  const { url } = await serve(({ method: verb, body }, response) => {
    const { id, method, params } = verb === 'POST' ? JSON.parse(body) : {};
    if (id === undefined) return response.writeHead(verb === 'POST' ? 202 : 405).end();
    if (method === 'initialize' && isStateless)
      return { jsonrpc: '2.0', id, error: { code: -32022, message: 'Unsupported protocol version' } };
    const result = {
      initialize: { protocolVersion: revision, capabilities, serverInfo: { name: 'odd', version: '1' } },
      'server/discover': { supportedVersions: [revision], capabilities },
      'tools/list': { tools: [plain] },
      'tools/call': params?.arguments?.result ?? { content: [text('ok')] },
      ...results,
    }[method];
    const stamp = isStateless && { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
    return { jsonrpc: '2.0', id, result: { ...result, ...stamp } };
  });
  return { s: { url } };
}

/** Model APIs hold a tool's schema to the meta-schema of draft 2020-12. */
const ajv = new Ajv2020({ strict: false });
const misfits = (tools) => tools.filter(({ parameters }) => !ajv.validateSchema(parameters)).map(({ name }) => name);

const field = (schema) => ({ inputSchema: { type: 'object', properties: { a: schema } } });
const ODD_TOOLS = {
  anyOf: { inputSchema: { anyOf: [{ required: ['a'] }, { required: ['b'] }] } },
  noSchema: {},
  nullSchema: { inputSchema: null, description: null, annotations: null, title: 7, execution: null },
  emptyLists: { inputSchema: { type: 'object', properties: [], required: null } },
  notAnObject: { inputSchema: { type: 'string' } },
  draft3: field({ type: 'any', required: true, id: 'a' }),
  draft4: field({ minimum: 0, exclusiveMinimum: true }),
  tuple: field({ items: [{ type: 'string' }, { type: 'number' }] }),
  python: field({ type: 'str', pattern: '(?P<word>\\w+)', nullable: true, enum: [] }),
  lostRef: field({ $ref: '#/$defs/Gone' }),
  farRef: field({ $ref: 'other.json' }),
  intoTuple: field({ items: [{}], not: { not: { $ref: '#/properties/a/items/0' } } }),
  bareType: field('string'),
  oddOutput: { ...field(true), outputSchema: { type: 'array', items: { $ref: '#/gone' } } },
  oldPattern: { ...field({}), outputSchema: { type: 'object', properties: { a: { pattern: '^[\\w\\_]+\\-$' } } } },
  oddHints: { ...field({}), annotations: { readOnlyHint: 'yes' }, icons: 'none' },
};

describe.each(['2025-11-25', '2026-07-28'])('one odd thing from a server of MCP %s', (revision) => {
  it('in a tool leaves every tool working', async () => {
    const odd = Object.entries(ODD_TOOLS).map(([name, tool]) => ({ name, ...tool }));
    const tools = [...odd, null, { description: 'No name' }, plain];
    const log = logKeeper();
    const mcpServers = await oddServer(revision, { 'tools/list': { tools } });
    const options = { mcpServers, plugins: [log.plugin], tools: { toolSearch: { enabled: false } } };
    const { sdk, model } = await startScripted(['Done'], options);
    for (const { name } of [plain, ...odd]) expect(await succeeding(sdk, `mcp.s.${name}`, { a: 'x' })).toBe('ok');
    expect(await failing(sdk, 'mcp.s.anyOf', {})).toContain('Invalid arguments');
    expect(log.lines).toContain('The MCP server "s" lists a tool without a name.');

    await sdk.generate('Go');
    const { tools: shown } = model.requests[0];
    expect(shown.find(({ name }) => name === 'mcp.s.plain').parameters).toEqual(plain.inputSchema);
    expect([shown.length, misfits(shown)]).toEqual([toolsOf(sdk).length, []]);
  });

  it('in a result leaves the rest of it', async () => {
    const sdk = await start({ mcpServers: await oddServer(revision) });
    const shown = (result) => succeeding(sdk, 'mcp.s.plain', { result });
    const content = [
      text('Before'),
      { type: 'video', url: 'x://v' },
      null,
      { type: 'text' },
      { type: 'image', data: 'data:image/png;base64,AAAA', mimeType: 'image/png' },
      { type: 'resource', resource: { uri: 'x://r' } },
      { ...text('After'), annotations: { priority: 9 } },
    ];
    expect((await shown({ content })).split('\n')).toEqual([
      'Before',
      '[A block of an unknown form: {"type":"video","url":"x://v"}]',
      '[A block of an unknown form: null]',
      '[A block of an unknown form: {"type":"text"}]',
      '[Data of image/png that is not base64, and cannot be shown]',
      '[Resource: x://r]',
      '[No content]',
      'After',
    ]);
    expect(await shown({ content: 'Bare text', isError: null })).toBe('Bare text');
    expect(await shown({ structuredContent: [1, 2] })).toBe('[1,2]');
  });

  it('among resources and prompts leaves the others', async () => {
    const mcpServers = await oddServer(revision, {
      'resources/list': { resources: [{ uri: 7 }, { uri: 'x://a', name: 'A' }] },
      'resources/templates/list': { resourceTemplates: [{}, { uriTemplate: 'x://{id}', name: 'T' }] },
      'resources/read': { contents: [7, { uri: 'x://a', text: 'Body' }] },
      'prompts/list': { prompts: [{ arguments: 'none' }, { name: 'greet' }] },
      'prompts/get': { messages: [null, { role: 'system', content: [text('Hi')] }] },
    });
    const sdk = await start({ mcpServers });
    expect(await succeeding(sdk, 'mcp.s.list_resources', {})).toMatch(/x:\/\/\{id\}.*x:\/\/a/);
    expect(await succeeding(sdk, 'mcp.s.read_resource', { uri: 'x://a' })).toMatch(/unknown form[\s\S]*\nBody$/);
    expect(await succeeding(sdk, 'mcp.s.list_prompts', {})).toContain('greet');
    expect(await succeeding(sdk, 'mcp.s.get_prompt', { name: 'greet' })).toMatch(/system:\nHi$/);
  });
});

it('gives the model a valid schema, whatever a server writes under a keyword', async () => {
  const vocabularies = ['core', 'applicator', 'unevaluated', 'validation', 'meta-data', 'format-annotation', 'content'];
  const keywords = vocabularies.flatMap((name) =>
    Object.keys(ajv.getSchema(`https://json-schema.org/draft/2020-12/meta/${name}`).schema.properties),
  );
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...keywords, 'definitions', 'dependencies'), tie('value'), { maxKeys: 4 }),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.jsonValue({ maxDepth: 2 }),
      tie('schema'),
      fc.array(tie('schema'), { maxLength: 2 }),
    ),
  }));
  const tools = fc.sample(schema, { seed: 17, numRuns: 500 }).map((a, at) => ({ name: `t${at}`, ...field(a) }));
  const mcpServers = await oddServer('2025-11-25', { 'tools/list': { tools } });
  const { sdk, model } = await startScripted(['Done'], { mcpServers, tools: { toolSearch: { enabled: false } } });
  await sdk.generate('Go');
  expect(model.requests[0].tools.length).toBeGreaterThan(500);
  expect(misfits(model.requests[0].tools)).toEqual([]);
});
