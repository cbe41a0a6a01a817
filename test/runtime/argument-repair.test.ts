import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { z } from 'zod/v4';
import { calling, folder, start, startScripted, tapping, tool } from '../support/runtime.js';

const parameters = {
  type: 'object',
  additionalProperties: false,
  $defs: { edit: { type: 'object', properties: { line: { type: 'integer' }, note: { type: 'string' } } } },
  required: ['path'],
  properties: {
    path: { type: 'string' },
    max_results: { type: 'integer' },
    ratio: { type: 'number' },
    deep: { type: 'boolean' },
    order: { enum: ['asc', 'desc'] },
    tags: { type: 'array', items: { type: 'string' } },
    edits: { type: 'array', items: { $ref: '#/$defs/edit' } },
    parent: { type: ['string', 'null'] },
    id: { anyOf: [{ type: 'string' }, { type: 'integer' }] },
    size: { anyOf: [{ type: 'integer' }, { type: 'array', items: { type: 'integer' } }] },
  },
};
const echoing = (more) => start({ customTools: [tool('t', (args) => args, { parameters })], ...more });

it.each([
  [{ tags: '["a", "b"]' }, { tags: ['a', 'b'] }],
  [{ tags: 'a' }, { tags: ['a'] }],
  [{ max_results: null, ratio: '', parent: null }, { parent: null }],
  [
    { max_results: '5', ratio: ' -0.5', deep: 'False' },
    { max_results: 5, ratio: -0.5, deep: false },
  ],
  [
    { order: 'DESC', id: '7' },
    { order: 'desc', id: '7' },
  ],
  [{ maxResults: 5 }, { max_results: 5 }],
  [{ edits: '[{"line": "3", "note": null}]' }, { edits: [{ line: 3 }] }],
  [{ edits: { line: 3 } }, { edits: [{ line: 3 }] }],
  [{ edits: ['{"line": 3}'] }, { edits: [{ line: 3 }] }],
])('takes %j for %j', async (given, meant) => {
  const { content } = await (await echoing()).callTool('t', { path: '[1]', ...given });
  expect(JSON.parse(content)).toEqual({ path: '[1]', ...meant });
});

it.each([[{ file_path: 'a' }], [{ arguments: { path: 'a' } }], [{ input: '{"path": "a"}' }]])(
  'finds the path in %j',
  async (given) => {
    expect((await (await echoing()).callTool('t', given)).content).toBe('{"path":"a"}');
  },
);

it.each([
  [{ path: null }, 'path'],
  [{ path: 1.1 }, 'path'],
  [{ tags: 'a,b' }, 'tags'],
  [{ tags: '["a"' }, 'tags'],
  [{ max_results: '1.5' }, 'max_results'],
  [{ max_results: '007' }, 'max_results'],
  [{ max_results: '9007199254740993' }, 'max_results'],
  [{ deep: 'yes' }, 'deep'],
  [{ size: '3' }, 'size'],
  [{ file: 'b' }, 'file'],
])('refuses %j, which has no single meaning', async (given, field) => {
  expect(await (await echoing()).callTool('t', { path: 'a', ...given })).toEqual({
    isError: true,
    content: expect.stringContaining(`"${field}"`),
  });
});

it('never changes a valid call, and gives the same for one whose values came as JSON text', async () => {
  const tricky = fc.oneof(fc.string(), fc.constantFrom('', '5', 'true', 'null', '[]', '{"a":1}', 'ASC'));
  const typed = {
    max_results: fc.integer(),
    deep: fc.boolean(),
    tags: fc.array(tricky),
    edits: fc.array(fc.record({ line: fc.integer(), note: tricky }, { requiredKeys: [] })),
  };
  const fields = { ...typed, path: tricky, parent: fc.option(tricky), id: fc.oneof(tricky, fc.integer()) };
  const sdk = await echoing();
  const received = async (args) => JSON.parse((await sdk.callTool('t', args)).content);
  const isKept = fc.asyncProperty(fc.record(fields, { requiredKeys: ['path'] }), async (args) => {
    const asText = Object.entries(args).map(([name, value]) => [name, name in typed ? JSON.stringify(value) : value]);
    expect(await received(args)).toEqual(args);
    expect(await received(Object.fromEntries(asText))).toEqual(args);
  });
  await fc.assert(isKept, { seed: 16, numRuns: 200 });
});

it('shows guards and people the repaired call', async () => {
  const seen = [];
  const sdk = await echoing({
    plugins: [tapping('toolGuard', (call) => void seen.push(call.arguments))],
    policy: { effects: { undeclared: 'ask' } },
    approve: (request) => seen.push(request.arguments) > 0,
  });
  await sdk.callTool('t', { path: 'a', tags: '["x"]' });
  expect(seen).toEqual(Array(2).fill({ path: 'a', tags: ['x'] }));
});

it('repairs the calls of built-in and Zod tools, and arguments that were encoded twice', async () => {
  const zodTool = { name: 'z', description: 'Z', schema: z.object({ n: z.number() }), execute: async ({ n }) => n + 1 };
  const calls = [
    calling('fs.batch_read', { paths: '["a"]' }),
    calling('exec.run_shell', { command: 'echo hi', cwd: null, timeout: null }),
    calling('fs.replace_in_file', { file_path: 'a', old_string: 'A', new_string: 'B', replace_all: true }),
    calling('z', { n: '1' }),
    calling('z', JSON.stringify('{"n": 2}')),
  ];
  const { sdk } = await startScripted([...calls, 'ok'], {
    cwd: await folder({ a: 'A' }),
    tools: true,
    customTools: [zodTool],
  });
  const results = (await sdk.generate('Go')).tool_calls.map(({ result }) => result);
  expect(results).toEqual(['==> a <==\nA', 'Exit code 0\nstdout:\nhi', 'Replaced 1 occurrence in a', '2', '3']);
});
