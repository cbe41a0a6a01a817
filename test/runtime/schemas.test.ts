import { describe, expect, it } from '@jest/globals';
import { type } from 'arktype';
import { createToolProject, defineTool } from 'toolpack-runtime';
import * as v from 'valibot';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';
import { calling, plugin, start, startScripted, tapping, tool } from '../support/runtime.js';

const messages = [{ role: 'user', content: 'Go' }];
const upper = (text) => text.toUpperCase();
const isEven = (number) => number % 2 === 0;
const paying = (parameters) => tool('pay', (args) => args, { parameters });

describe.each([
  ['Zod', z.object({ order: z.string().transform(upper), amount: z.number().refine(isEven), at: z.date().optional() })],
  ['Zod 3', z3.object({ order: z3.string().transform(upper), amount: z3.number().refine(async (n) => isEven(n)) })],
  [
    'Zod Mini',
    mini.object({
      order: mini.pipe(mini.string(), mini.transform(upper)),
      amount: mini.number().check(mini.refine(isEven)),
    }),
  ],
  [
    'Valibot',
    v.object({
      order: v.pipe(v.string(), v.transform(upper)),
      amount: v.pipe(v.number(), v.check(isEven)),
      at: v.optional(v.date()),
    }),
  ],
  ['ArkType', type({ order: type('string').pipe(upper), amount: type('number').narrow(isEven), 'at?': 'Date' })],
])('a schema of %s', (_library, schema) => {
  const shown = { type: 'object', properties: { order: { type: 'string' }, amount: { type: 'number' } } };
  const manifest = {
    key: 'shop',
    name: 'shop',
    displayName: 'Shop',
    version: '1.0.0',
    description: '',
    category: 'shop',
  };
  const setting = (name, value) => ({
    plugins: [tapping('runPrepare', (settings) => ({ ...settings, [name]: value }))],
  });

  it.each([
    ['defineTool', () => ({ customTools: [defineTool(paying(schema))] })],
    ['customTools', () => ({ customTools: [paying(schema)] })],
    ['a project', () => ({ customTools: [createToolProject({ ...manifest, tools: [paying(schema)] })] })],
    ['a plugin', () => ({ plugins: [plugin('shop', (ctx) => ctx.add('tools', paying(schema)))] })],
    ['runTools', () => setting('runTools', [paying(schema)])],
    ['moreTools', () => setting('moreTools', () => [paying(schema)])],
  ])('is shown, checked and applied through %s', async (_way, options) => {
    const script = [calling('pay', { order: 'a', amount: 3 }), calling('pay', { order: 'a', amount: '4' }), 'Done'];
    const { sdk, model } = await startScripted(script, options());
    const { tool_calls } = await sdk.generate('Go');
    expect(JSON.parse(JSON.stringify(model.requests[0].tools[0].parameters))).toMatchObject(shown);
    expect(tool_calls[0].result).toMatch(/^Invalid arguments for "pay". "amount": /);
    expect(JSON.parse(tool_calls[1].result)).toEqual({ order: 'A', amount: 4 });
  });

  it("describes a request's own tool", async () => {
    const { sdk, model } = await startScripted(['Done']);
    await sdk.generate({ messages, tools: [{ type: 'function', function: { name: 'pay', parameters: schema } }] });
    expect(model.requests[0].tools[0].parameters).toMatchObject(shown);
  });

  it('checks and parses an answer', async () => {
    const { sdk, model } = await startScripted(['{"order":"a","amount":3}', '{"order":"a","amount":4}']);
    expect((await sdk.generate({ messages, output: schema })).output).toEqual({ order: 'A', amount: 4 });
    expect(model.requests[0].responseFormat.schema).toMatchObject(shown);
  });
});

it.each([
  ['the fields of a Zod object', { order: z.string() }, /inside a plain object/],
  ['a library inside a JSON Schema', { type: 'object', properties: { order: v.string() } }, /inside a plain object/],
  ['fields without a schema around them', { order: { type: 'string' }, description: { type: 'string' } }, /neither/],
  ['an instance of a class', Object.assign(new (class Joi {})(), { type: 'object' }), /neither/],
  ['a function', () => true, /neither/],
  ['a library that gives no JSON Schema', { '~standard': { vendor: 'acme', validate() {} } }, /acme gives no JSON/],
])('refuses %s as a schema', async (_what, schema, message) => {
  await expect(start({ customTools: [paying(schema)] })).rejects.toThrow(message);
  const { sdk, model } = await startScripted([]);
  expect(() => sdk.getClient().getToolRegistry().register(paying(schema))).toThrow(/"pay" cannot use its "parameters"/);
  await expect(sdk.generate({ messages, output: schema })).rejects.toThrow(message);
  expect(model.requests).toEqual([]);
});

it('refuses parameters that are not an object', () => {
  expect(() => defineTool(paying(z.string()))).toThrow(/must describe an object/);
});

it('takes what z.toJSONSchema gives as a JSON Schema', async () => {
  const parameters = z.toJSONSchema(z.object({ order: z.string().transform(upper) }), { io: 'input' });
  const sdk = await start({ customTools: [paying(parameters)] });
  expect((await sdk.callTool('pay', { order: 'a' })).content).toBe('{"order":"a"}');
});

it("keeps the methods of a tool that is a class's instance", async () => {
  class Pay {
    name = 'pay';
    description = 'Pays';
    parameters = type({ amount: 'number' });
    #fee = 1;
    execute({ amount }) {
      return amount + this.#fee;
    }
  }
  const sdk = await start({ customTools: [new Pay()] });
  expect((await sdk.callTool('pay', { amount: 2 })).content).toBe('3');
});

it('shows a waiting call with the arguments that its schema has yet to parse', async () => {
  const parameters = z.object({ cents: z.string().transform(BigInt) });
  const customTools = [tool('pay', ({ cents }) => typeof cents, { parameters, needsApproval: true })];
  const { sdk } = await startScripted([calling('pay', { cents: '5' }), 'Paid'], { customTools });
  const first = JSON.parse(JSON.stringify(await sdk.generate({ messages, approvals: {} })));
  const [{ id, arguments: args }] = first.pending_approvals;
  expect(args).toEqual({ cents: '5' });
  const second = await sdk.generate({ messages: [...messages, ...first.messages], approvals: { [id]: true } });
  expect(second.tool_calls).toMatchObject([{ result: 'bigint' }]);
});

it("takes a JSON Schema that is a class's instance, and null for a field that is left out", async () => {
  const parameters = new (class {
    type = 'object';
    properties = { cents: { type: 'number' } };
  })();
  const { sdk } = await startScripted([calling('pay', { cents: 5 }), 'Paid'], { customTools: [paying(parameters)] });
  const response = await sdk.generate({ messages, output: null, approvals: null });
  expect(response.tool_calls).toMatchObject([{ result: '{"cents":5}' }]);
});
