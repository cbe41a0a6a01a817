import { tool } from 'ai';
import { Toolpack } from 'toolpack-runtime';
import { chatHandler, fromTools } from 'toolpack-runtime/ai-sdk';
import { z } from 'zod';

const orders = new Map([
  ['A-100', { item: 'Teapot', status: 'packing' }],
  ['A-101', { item: 'Kettle', status: 'shipped' }],
]);

function orderWith(id: string): { item: string; status: string } {
  const order = orders.get(id);
  if (!order) throw new Error(`There is no order ${id}.`);
  return order;
}

const inputSchema = z.object({ id: z.string().describe('Such as A-100') });
const tools = fromTools({
  find_order: tool({ description: 'Looks up an order', inputSchema, execute: ({ id }) => orderWith(id) }),
  cancel_order: tool({
    description: 'Cancels an order',
    inputSchema,
    needsApproval: true,
    execute: ({ id }) => Object.assign(orderWith(id), { status: 'cancelled' }),
  }),
});

export const POST = chatHandler(Toolpack.init({ provider: 'anthropic', customTools: [tools] }), {
  system: 'You help the customers of a kitchen shop with their orders.',
});
