import { describe, expect, it } from '@jest/globals';
import * as ai7 from 'ai';
import * as ai6 from 'ai6';
import { fromTools } from 'toolpack-runtime/ai-sdk';
import { z } from 'zod';
import { PNG, user } from '../providers/support.js';
import { calling, startScripted } from '../support/runtime.js';

describe.each([
  [7, ai7],
  [6, ai6],
])('fromTools with AI SDK %i', (version, { tool, jsonSchema, zodSchema }) => {
  const withTools = (tools, script = []) => startScripted(script, { customTools: [fromTools(tools)] });
  const shape = z.object({ amount: z.number().max(500), note: z.string().default('none') });

  it.each([
    ['a Zod schema', shape],
    ['zodSchema()', zodSchema(shape)],
  ])('shows %s to the model, checks with it, and passes on what it has parsed', async (_, inputSchema) => {
    const { sdk, model } = await withTools({ refund: tool({ inputSchema, execute: (input) => input }) }, ['Hi']);
    await sdk.generate('Hi');
    expect(model.requests[0].tools).toMatchObject([{ name: 'refund', parameters: { required: ['amount'] } }]);
    expect(JSON.parse((await sdk.callTool('refund', { amount: 5 })).content)).toEqual({ amount: 5, note: 'none' });
    expect(await sdk.callTool('refund', { amount: 501 })).toMatchObject({
      isError: true,
      content: expect.stringContaining('amount'),
    });
  });

  it('checks a plain jsonSchema() too', async () => {
    const inputSchema = jsonSchema({ type: 'object', required: ['order'] });
    const { sdk } = await withTools({ find: tool({ inputSchema, execute: () => 'found' }) });
    expect((await sdk.callTool('find', {})).isError).toBe(true);
    expect((await sdk.callTool('find', { order: 1 })).content).toBe('found');
  });

  it("honours needsApproval, and gives a tool its call's id, the messages and the context", async () => {
    const seen = [];
    const refund = tool({
      inputSchema: shape,
      needsApproval: async ({ amount }) => amount > 100,
      execute: ({ amount }, options) => seen.push({ amount, ...options }),
    });
    const script = [calling('refund', { amount: 5 }), calling('refund', { amount: 200 }), 'Done.'];
    const { sdk } = await withTools({ refund }, script);
    const request = { messages: [user('Refund')], context: { userId: 7 } };
    const first = await sdk.generate({ ...request, approvals: {} });
    expect(seen.map(({ amount }) => amount)).toEqual([5]);
    const [{ id }] = first.pending_approvals;
    await sdk.generate({ ...request, messages: [...request.messages, ...first.messages], approvals: { [id]: true } });
    const context = { [version === 6 ? 'experimental_context' : 'context']: { userId: 7 } };
    expect(seen[1]).toMatchObject({ amount: 200, toolCallId: id, ...context });
    expect(seen[1].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
  });

  it('takes the last of what a tool yields, and shows the model its toModelOutput', async () => {
    const image =
      version === 6
        ? { type: 'image-data', data: PNG, mediaType: 'image/png' }
        : { type: 'file', data: { type: 'data', data: PNG }, mediaType: 'image/png' };
    const photo = tool({
      inputSchema: z.object({}),
      async *execute() {
        yield 'focusing';
        yield 'taken';
      },
      toModelOutput: ({ output }) => ({ type: 'content', value: [{ type: 'text', text: `It is ${output}` }, image] }),
    });
    const { sdk } = await withTools({ photo });
    const images = [{ source: { data: PNG } }];
    expect(await sdk.callTool('photo', {})).toMatchObject({ content: 'It is taken', images });
  });

  it('refuses a tool that nothing here can run', () => {
    expect(() => fromTools({ ask: tool({ inputSchema: shape }) })).toThrow('The tool "ask" has no "execute"');
  });
});
