import { describe, expect, it } from '@jest/globals';
import { defineTool, InvalidOutputError } from 'toolpack-runtime';
import { textOf, userEntry } from 'toolpack-runtime/plugin';
import { z } from 'zod';
import { calling, failureOf, startScripted, tapping, tool } from '../support/runtime.js';

const messages = [{ role: 'user', content: 'Go' }];
const output = z.object({ reply: z.string() });
const FINE = '{"reply":"Fine"}';
const asksForJson = ({ system }) => system.includes('JSON Schema');

async function outputsOf(stream) {
  const outputs = [];
  for await (const chunk of stream) if ('output' in chunk) outputs.push(chunk.output);
  return outputs;
}

describe('output', () => {
  it.each([FINE, `\uFEFF${FINE}\n`, `Here:\r\n\`\`\`json\r\n${FINE}\r\n\`\`\`\r\n`])(
    'is read from %j',
    async (text) => {
      const { sdk } = await startScripted([text]);
      expect(await sdk.generate({ messages, output })).toMatchObject({ output: { reply: 'Fine' }, content: text });
    },
  );

  it('may be a JSON Schema of any type, whose defaults are filled in', async () => {
    const { sdk, model } = await startScripted(['[{"n":"1"}]', '[{}]']);
    const list = { type: 'array', items: { type: 'object', properties: { n: { type: 'number', default: 7 } } } };
    expect((await sdk.generate({ messages, output: list })).output).toEqual([{ n: 7 }]);
    expect(model.requests.map(({ responseFormat }) => responseFormat)).toEqual([undefined, undefined]);
  });

  it('leaves the model free to call tools, and has the API enforce a correction', async () => {
    const script = [calling('look'), '{"reply":7}', FINE];
    const { sdk, model } = await startScripted(script, { customTools: [tool('look')] });
    const response = await sdk.generate({ messages, output });
    expect(response).toMatchObject({ output: { reply: 'Fine' }, usage: { prompt_tokens: 30 } });
    expect(
      model.requests.map((request) => [asksForJson(request), request.tools.length, request.responseFormat?.type]),
    ).toEqual([
      [true, 1, undefined],
      [true, 1, undefined],
      [true, 0, 'json_schema'],
    ]);
    expect(textOf(model.requests[2].entries.at(-1))).toMatch(/"reply": .*expected string/);
  });

  it('is an error that holds the text after two corrections', async () => {
    const { sdk } = await startScripted(['One', 'Two', '{"reply":3}', FINE]);
    const error = await failureOf(sdk.generate({ messages, output }));
    expect(error).toBeInstanceOf(InvalidOutputError);
    expect(error).toMatchObject({
      code: 'OUTPUT_INVALID',
      text: '{"reply":3}',
      message: expect.stringContaining('"reply"'),
    });
    expect(error.messages).toHaveLength(5);
  });

  it('is an error at once when the answer was cut off, and absent when it was withheld', async () => {
    const { sdk } = await startScripted([{ text: '{"re', finishReason: 'length' }, { finishReason: 'content_filter' }]);
    await expect(sdk.generate({ messages, output })).rejects.toMatchObject({ code: 'OUTPUT_INVALID', text: '{"re' });
    expect(await sdk.generate({ messages, output })).not.toHaveProperty('output');
  });

  it('is given at the round limit, which the response still names', async () => {
    const { sdk } = await startScripted([calling('look'), 'Out of rounds', FINE], { customTools: [tool('look')] });
    const response = await sdk.generate({ messages, output, maxToolRounds: 1 });
    expect(response).toMatchObject({ output: { reply: 'Fine' }, limit_reached: 'maxToolRounds' });
  });

  it("is asked of a plan's last step alone, and corrected without a new plan", async () => {
    const plan = calling('submit_plan', { summary: 'Do', steps: [{ description: 'One' }, { description: 'Two' }] });
    const { sdk, model } = await startScripted([plan, 'Did one', 'Did two', FINE], { defaultMode: 'agent' });
    expect((await sdk.generate({ messages, output })).output).toEqual({ reply: 'Fine' });
    expect(model.requests.map(asksForJson)).toEqual([false, false, true, true]);
  });

  it('is not asked of a sub-agent, and holds after a handoff', async () => {
    const customModes = [{ name: 'first', displayName: 'First', systemPrompt: '', handoffs: ['chat'] }];
    const script = [
      calling('Task', { description: 'A', prompt: 'B' }),
      'Report',
      calling('handoff', { to: 'chat' }),
      FINE,
    ];
    const { sdk, model } = await startScripted(script, { customModes, defaultMode: 'first', plugins: ['task-tools'] });
    expect(await sdk.generate({ messages, output })).toMatchObject({ output: { reply: 'Fine' }, mode: 'chat' });
    expect(model.requests.map(asksForJson)).toEqual([true, false, true, true]);
  });

  it('comes once an approval has been answered, in another runtime', async () => {
    const refund = defineTool({
      name: 'refund',
      description: 'Refunds an order',
      parameters: z.object({ order: z.string(), amount: z.number() }),
      needsApproval: ({ amount }) => amount > 100,
      execute: ({ order, amount }, { context }) => context.shop.refund(context.userId, order, amount),
    });
    const paid = [];
    const context = { shop: { refund: (...args) => paid.push(args) }, userId: 'ada' };
    const one = await startScripted([calling('refund', { order: 'A2', amount: 250 })], { customTools: [refund] });
    const first = JSON.parse(JSON.stringify(await one.sdk.generate({ messages, context, output, approvals: {} })));
    expect([first.output, paid]).toEqual([undefined, []]);

    const { sdk } = await startScripted([FINE], { customTools: [refund] });
    const approvals = { [first.pending_approvals[0].id]: true };
    const second = await sdk.generate({ messages: [...messages, ...first.messages], context, output, approvals });
    expect([second.output.reply, paid]).toEqual(['Fine', [['ada', 'A2', 250]]]);
  });

  it('is the answer to a message that steered the run', async () => {
    const steer = tapping(
      'modelResponse',
      (_response, run) => void (run.entries.length === 1 && run.steer(userEntry('More'))),
    );
    const { sdk } = await startScripted(['{"reply":"Early"}', FINE], { plugins: [steer] });
    expect((await sdk.generate({ messages, output })).output).toEqual({ reply: 'Fine' });
  });

  it('streams as partial objects, from the start again after a correction', async () => {
    const script = [{ text: ['{"n":1', '2}'] }, { text: ['```json\n', '{"re', 'ply":"F', 'ine"', '}\n```'] }];
    const { sdk } = await startScripted(script);
    const upper = z.object({ reply: z.string().toUpperCase() });
    expect(await outputsOf(sdk.stream({ messages, output: upper }))).toEqual([
      ...[{}, { n: 12 }],
      ...[{}, { reply: 'F' }, { reply: 'Fine' }],
      { reply: 'FINE' },
    ]);
  });

  it('reads a long stream again only now and then', async () => {
    const { sdk } = await startScripted([{ text: ['{"reply":"', ...Array(20_000).fill('word '), '"}'] }]);
    const outputs = await outputsOf(sdk.stream({ messages, output }));
    expect(outputs.length).toBeLessThan(1500);
    expect(outputs.at(-1).reply).toHaveLength(100_000);
  });
});

describe('response_format', () => {
  const schema = { type: 'object' };

  it("may have OpenAI's own shape", async () => {
    const { sdk, model } = await startScripted(['{}']);
    await sdk.generate({
      messages,
      response_format: { type: 'json_schema', json_schema: { name: 'a', schema, strict: true } },
    });
    expect(model.requests[0].responseFormat).toEqual({ type: 'json_schema', name: 'a', schema });
  });

  it.each(['json', 'json_schema', schema, { type: 'json_schema' }, { type: 'json_schema', json_schema: schema }, 7])(
    'cannot be %j',
    async (response_format) => {
      const { sdk } = await startScripted([]);
      await expect(sdk.generate({ messages, response_format })).rejects.toThrow(/^"response_format" must be/);
    },
  );
});

describe('a reply that the provider withheld', () => {
  const withheld = (name, args) => ({ ...calling(name, args), finishReason: 'content_filter' });
  const plan = { summary: 'Do', steps: [{ description: 'One' }] };

  it.each([
    ['the loop', [withheld('pay')], {}],
    ['a run that returns its calls', [withheld('pay')], { tools: { autoExecute: false } }],
    ['a plan', [withheld('submit_plan', plan)], { defaultMode: 'agent' }],
    ['a step', [calling('submit_plan', plan), withheld('pay')], { defaultMode: 'agent' }],
  ])('has none of its calls run in %s', async (_where, script, options) => {
    const ran = [];
    const { sdk, model } = await startScripted(script, { customTools: [tool('pay', () => ran.push(1))], ...options });
    const response = await sdk.generate('Go');
    expect([ran, response.finish_reason, model.requests.length]).toEqual([[], 'content_filter', script.length]);
    expect(response.messages.at(-1).content).toContain('The provider withheld the reply.');
  });
});
