import { readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { createToolProject } from 'toolpack-runtime';
import { calling, folder, plugin, start, startScripted, tapping, tool } from '../support/runtime.js';

const callWith = async (definition, options = {}, args = {}) =>
  (await start({ customTools: [definition], ...options })).callTool(definition.name, args);
const refused = (pattern) => ({ isError: true, content: expect.stringMatching(pattern) });

describe('a call', () => {
  it('passes the hooks in order, and is validated after it is rewritten', async () => {
    const steps = [];
    const parameters = {
      type: 'object',
      properties: { n: { type: 'number' }, unit: { default: 'm' } },
      required: ['n'],
    };
    const hooks = plugin('hooks', (ctx) => {
      ctx.tap('toolResult', (result) => ({ ...result, content: `${result.content}!` }));
      ctx.tap('toolGuard', (call) => steps.push(call.arguments));
      ctx.tap('toolInput', (call) => ({ ...call, arguments: { n: Number(call.arguments.n) } }));
    });
    const measure = tool('measure', ({ n, unit }) => `${n}${unit}`, { parameters });
    expect(await callWith(measure, { plugins: [hooks] }, { n: '3' })).toEqual({ content: '3m!', isError: false });
    expect(steps).toEqual([{ n: 3, unit: 'm' }]);
  });

  it('is checked against a pattern that only works without the u flag, and not against one that never works', async () => {
    const parameters = {
      type: 'object',
      properties: {
        row: { type: 'string', pattern: '^row\\:\\d+$' },
        word: { type: 'string', pattern: '^\\p{L}+$' },
        python: { type: 'string', pattern: '(?P<name>x)' },
      },
      patternProperties: { '(?P<key>x)': { type: 'number' }, '^n\\_': { type: 'number' } },
    };
    const lookUp = (args) => callWith(tool('look_up', undefined, { parameters }), {}, args);
    expect(await lookUp({ row: 'row:12', word: 'é', python: 'any', n_1: 1 })).toEqual({
      content: 'ok',
      isError: false,
    });
    expect(await lookUp({ row: 'col:12' })).toEqual(refused(/"row" must match pattern/));
    expect(await lookUp({ word: 'p{L}' })).toEqual(refused(/"word" must match pattern/));
    expect(await lookUp({ python: {} })).toEqual(refused(/"python" must be string/));
    expect(await lookUp({ n_1: 'one' })).toEqual(refused(/"n_1" must be number/));
  });

  it.each([
    [{ a: [1n] }, '{"a":["1"]}'],
    [undefined, ''],
    [false, 'false'],
    [{ type: 'tool_output', content: 'text', value: 1 }, 'text'],
  ])('turns a return value into text (%#)', async (value, content) => {
    expect(await callWith(tool('t', async () => value))).toEqual({ content, isError: false });
  });

  it.each([[new Error('broke')], ['broke'], [{ message: 'broke' }]])(
    'turns a throw into an error result (%#)',
    async (thrown) => {
      expect(await callWith(tool('t', () => Promise.reject(thrown)))).toEqual({ content: 'broke', isError: true });
    },
  );

  it('cannot change the history through its arguments', async () => {
    const { sdk } = await startScripted([calling('t', { list: [1] }), 'ok'], {
      customTools: [tool('t', ({ list }) => list.push(2))],
    });
    expect((await sdk.generate('Go')).messages[0].tool_calls[0].function.arguments).toBe('{"list":[1]}');
  });

  it('ends at its time limit, with its signal aborted', async () => {
    let signal;
    const slow = tool('slow', (_, ctx) => ((signal = ctx.signal), new Promise(() => {})));
    expect(await callWith(slow, { tools: { timeoutMs: 10 } })).toEqual(
      refused(/did not finish in 10 ms \(tools.timeoutMs\)/),
    );
    expect(signal.aborted).toBe(true);
  });

  it('is cut with a note, and never inside a character', async () => {
    for (const [text, kept] of [
      ['ab😀cd', 'ab'],
      ['a👨‍👩‍👧', 'a'],
      ['abe\u0301', 'ab'],
      ['abcd', 'abc'],
    ]) {
      const { content } = await callWith(
        tool('t', () => text),
        { tools: { resultMaxChars: 3 } },
      );
      expect(content.split('\n')).toEqual([
        kept,
        expect.stringContaining(`${kept.length} of ${text.length} characters`),
      ]);
    }
  });

  it('is validated in the dialect of its schema, despite a default that does not fit or a repeated $id', async () => {
    const pair = { type: 'array', prefixItems: [{ type: 'number' }], items: false };
    const parameters = {
      $id: 'same',
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: { pair, note: { type: 'string', default: null } },
    };
    const sdk = await start({
      customTools: [tool('a', undefined, { parameters }), tool('b', undefined, { parameters: { ...parameters } })],
    });
    expect(await sdk.callTool('a', { pair: [1] })).toMatchObject({ isError: false });
    expect(await sdk.callTool('b', { pair: ['x'] })).toEqual(refused(/"pair\[0\]" must be number/));
  });

  it('gets its context', async () => {
    const cwd = await folder();
    const report = tool('report', (_, { workspaceRoot, config, log }) => (log('hello'), { workspaceRoot, config }));
    const sdk = await start({
      cwd,
      customTools: [report],
      tools: { additionalConfigurations: { a: 1 } },
      logging: { enabled: true },
    });
    expect(JSON.parse((await sdk.callTool('report')).content)).toEqual({ workspaceRoot: cwd, config: { a: 1 } });
    await sdk.disconnect();
    expect(await readFile(join(cwd, 'toolpack-sdk.log'), 'utf8')).toContain('"message":"report: hello"');
  });

  it('is permitted by enabledTools or by enabledToolCategories', async () => {
    const customTools = [tool('a'), tool('b', undefined, { category: 'on' }), tool('c')];
    const { sdk, model } = await startScripted(['ok'], {
      customTools,
      tools: { enabledTools: ['a'], enabledToolCategories: ['on'] },
    });
    await sdk.generate('Go');
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(['a', 'b']);
    expect(await sdk.callTool('c')).toEqual(refused(/tools.enabledTools/));
  });

  it('runs when its tool is hidden but permitted, under its wire name too', async () => {
    const hide = tapping('modelRequest', (request) => ({ ...request, tools: [] }));
    const { sdk } = await startScripted([calling('a_b'), 'ok'], { customTools: [tool('a.b')], plugins: [hide] });
    expect((await sdk.generate('Go')).tool_calls).toMatchObject([{ name: 'a.b', result: 'ok' }]);
  });

  it('has its result withheld when a toolResult tap fails', async () => {
    const result = await callWith(
      tool('t', () => 'secret'),
      { plugins: [tapping('toolResult', () => JSON.parse(''))] },
    );
    expect(result).toEqual(refused(/^"on-toolResult" failed in the toolResult hook/));
  });
});

describe('guards', () => {
  it.each([[false], [null], [true], [{}], [{ deny: false }], ['yes']])(
    'cannot wave a call past a later guard with %j',
    async (value) => {
      const plugins = [
        plugin('lax', (ctx) => ctx.tap('toolGuard', () => value)),
        tapping('toolGuard', () => ({ deny: 'No.' })),
      ];
      expect(await callWith(tool('t'), { plugins })).toEqual({ content: '"t" was denied. No.', isError: true });
    },
  );

  it('deny by throwing', async () => {
    expect(
      await callWith(tool('t'), { plugins: [tapping('toolGuard', () => Promise.reject(new Error('No')))] }),
    ).toEqual(refused(/denied.*No/));
  });
});

describe('policy', () => {
  const write = tool('fs.write', undefined, { effects: ['read', 'write'], category: 'files' });
  const asks = { effects: { write: 'ask' } };

  it.each([
    ['nothing', {}, undefined],
    ['an effect', { policy: { effects: { read: 'allow', write: 'deny' } } }, /policy.effects.write/],
    [
      'a switch, over a rule',
      { security: { allowFileWrite: false }, policy: { rules: [{ action: 'allow' }] } },
      /security.allowFileWrite/,
    ],
    [
      'a rule, over an effect',
      { policy: { effects: { write: 'deny' }, rules: [{ tool: 'fs.*', action: 'allow' }] } },
      undefined,
    ],
    [
      'the strictest rule',
      {
        policy: {
          rules: [
            { effect: 'write', action: 'allow' },
            { category: 'files', action: 'deny', reason: 'Frozen.' },
          ],
        },
      },
      /Frozen/,
    ],
    [
      'a rule for other tools',
      { policy: { rules: [{ tool: ['fs', 'fs.w.ite', 'git.*'], action: 'deny' }] } },
      undefined,
    ],
    ['no answer', { policy: asks }, /nobody to ask/],
    ['a yes', { policy: asks, approve: async () => true }, undefined],
    ['a no', { policy: asks, approve: () => false }, /did not approve/],
    ['a no with a reason', { policy: asks, approve: () => ({ approved: false, reason: 'Not today.' }) }, /Not today/],
    ['an answer that is not a yes', { policy: asks, approve: () => 'no' }, /did not approve/],
    ['a callback that throws', { policy: asks, approve: () => JSON.parse('') }, /denied/],
  ])('is decided by %s', async (_title, options, denial) => {
    expect(await callWith(write, options)).toEqual(denial ? refused(denial) : { content: 'ok', isError: false });
  });

  it('tells a tool that declares nothing from one that has no effects', async () => {
    const sdk = await start({
      customTools: [tool('unknown'), tool('pure', undefined, { effects: [] })],
      policy: { effects: { undeclared: 'deny' } },
    });
    expect([(await sdk.callTool('unknown')).isError, (await sdk.callTool('pure')).isError]).toEqual([true, false]);
  });

  it('shows the person the arguments that will run, and only if no guard denies them', async () => {
    const asked = [];
    const guard = tapping('toolGuard', (call) => call.arguments.path === 'b' && { deny: 'No.' });
    const sdk = await start({
      customTools: [write],
      plugins: [guard],
      policy: asks,
      approve: (request) => asked.push(request) > 0,
    });
    await sdk.callTool('fs.write', { path: 'a' });
    await sdk.callTool('fs.write', { path: 'b' });
    expect(asked).toMatchObject([{ kind: 'tool', name: 'fs.write', arguments: { path: 'a' } }]);
  });

  it('keeps the rules of a weaker layer, and does not show denied tools', async () => {
    const cwd = await folder({ 'toolpack.config.json': { policy: { rules: [{ tool: 'a', action: 'deny' }] } } });
    const options = {
      cwd,
      customTools: ['a', 'b', 'c'].map((name) => tool(name)),
      policy: { rules: [{ tool: 'b', action: 'deny' }] },
    };
    const { sdk, model } = await startScripted(['ok'], options);
    await sdk.generate('Go');
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(['c']);
  });
});

describe("the runtime's keys", () => {
  const key = 'sk-live-0123456789abcdef';

  it('reach neither the model, nor an error, nor the log', async () => {
    const cwd = await folder();
    const options = {
      cwd,
      env: { OPENAI_API_KEY: key },
      customTools: [tool('leak', (_, { log }) => (log(key), `key=${key}`))],
    };
    const script = [calling('leak'), { text: 'Half', error: new Error(`Bad key ${key}`) }];
    const { sdk, model } = await startScripted(script, { ...options, logging: { enabled: true, level: 'trace' } });
    await expect(sdk.generate('Go')).rejects.toThrow('Bad key [redacted]');
    await sdk.disconnect();
    expect(model.requests[1].entries.at(-1).content).toBe('key=[redacted]');
    expect(await readFile(join(cwd, 'toolpack-sdk.log'), 'utf8')).not.toContain(key);
  });
});

describe('the workspace', () => {
  it('holds paths to its root and the allowed paths, through links that dangle too', async () => {
    const base = await folder({ 'work/a.txt': '', 'work-other/b.txt': '', 'extra/c.txt': '' });
    await symlink('../work-other', join(base, 'work/out'));
    await symlink('../work-other/new.txt', join(base, 'work/dangling'));
    const where = tool('where', ({ path, followLast }, { workspace }) => workspace.resolve(path, { followLast }));
    const sdk = await start({
      cwd: base,
      workspaceRoot: 'work',
      security: { allowedPaths: ['extra'] },
      customTools: [where],
    });

    for (const path of ['a.txt', 'new/deep.txt', '..hidden', '../extra/c.txt']) {
      expect((await sdk.callTool('where', { path })).content).toBe(join(base, 'work', path));
    }
    for (const path of ['../work-other/b.txt', 'out/b.txt', 'out/new/x', 'dangling', '..', base]) {
      expect(await sdk.callTool('where', { path })).toEqual(refused(/security.allowedPaths/));
    }
    expect((await sdk.callTool('where', { path: 'out', followLast: false })).content).toBe(join(base, 'work/out'));
  });
});

it("runs the execute that a project's tool has now, as when a test spies on it", async () => {
  const pay = tool('pay', () => 'paid');
  const about = {
    key: 'shop',
    name: 'shop',
    displayName: 'Shop',
    version: '1.0.0',
    description: 'Pays',
    category: 'shop',
  };
  const { sdk } = await startScripted([], { customTools: [createToolProject({ ...about, tools: [pay] })] });
  pay.execute = () => 'spied on';
  expect((await sdk.callTool('pay')).content).toBe('spied on');
});
